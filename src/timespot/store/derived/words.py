"""The word index: SQLite's full-text search over one channel's passages.

It is given only terms, each in quotes, so no text is ever read as its syntax.
"""

import logging
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise, starmap
from pathlib import Path
from typing import NamedTuple, TypeVar

from rapidfuzz import fuzz, process

from timespot.core.errors import TimespotError
from timespot.core.terms import COMMON, is_unspaced, stem, terms_of
from timespot.core.words import Utterance
from timespot.store.database import Database
from timespot.store.tracks import discard, is_writable

log = logging.getLogger(__name__)
T = TypeVar("T")

_SCHEMA = """
CREATE TABLE tracks (id INTEGER PRIMARY KEY, content TEXT UNIQUE, stamp TEXT, lines INTEGER);
CREATE TABLE lines (id INTEGER PRIMARY KEY, start REAL, end REAL, text TEXT);
CREATE VIRTUAL TABLE passages USING fts5(stems, tokenize = ascii);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(passages, row)
"""
_LINE_BITS = 24  # a passage's rowid is its track's id, and then the number of its first line
_MOST_TERMS = 40  # of a query
_MISSPELT = 72  # the percentage of letters that a word shares with one that is looked up for it
_MOST_RANKED = 3000  # passages; once a query's rarer words give so many, its commoner ones are not looked up
_FEWEST_WAYS = 2  # are looked up all the same
_AT_ONCE = 100  # tracks to a transaction

Source = Callable[[str], tuple[Sequence[Utterance], Sequence[str]]]
"""Gives a video's lines, and the passage that begins at each."""


class _Track(NamedTuple):
    id: int
    stamp: str
    lines: int


class WordIndex:
    """A copy in memory is searched, so the file may be missing, behind or being written.

    The calls take `stamps`: one for each track, which changes with it.
    """

    def __init__(self, path: Path) -> None:
        self._database, self._lock = Database(path, _SCHEMA), threading.Lock()
        self._memory: sqlite3.Connection | None = None
        self._stamps: Mapping[str, str] = {}
        self._source: Source = lambda content: ((), ())
        self._tracks: dict[str, _Track] = {}
        self._vocabulary: tuple[list[str], dict[str, int]] | None = None

    def build(self, stamps: Mapping[str, str], source: Source) -> None:
        """Bring the file up to date. One that is damaged is made again."""
        self.prune(stamps)
        try:
            with self._database.reading() as connection:
                missing = sorted(stamps.keys() - _tracks(connection).keys())
            for first in range(0, len(missing), _AT_ONCE):
                with self._database.transaction() as connection:
                    _add(
                        connection, {content: stamps[content] for content in missing[first : first + _AT_ONCE]}, source
                    )
        except TimespotError as error:
            log.warning("Words are searched more slowly, since their index cannot be stored. %s", error)

    def prune(self, stamps: Mapping[str, str]) -> None:
        """Remove from the file every trace of the tracks that are gone or changed, and add nothing."""
        try:
            if self._database.path.exists() and is_writable(self._database.path.parent):
                with self._database.transaction() as connection:
                    if _remove_stale(connection, stamps):  # FTS5 has only marked their words as deleted
                        connection.execute("INSERT INTO passages (passages) VALUES ('optimize')")
        except TimespotError:
            self._database.path.unlink(missing_ok=True)

    def update(self, stamps: Mapping[str, str], source: Source) -> None:
        """Get ready to search these tracks. Nothing is written."""
        if stamps != self._stamps:
            self._asked(lambda memory: self._follow(memory, stamps, source))

    def _follow(self, memory: sqlite3.Connection, stamps: Mapping[str, str], source: Source) -> None:
        with memory:
            _remove_stale(memory, stamps)
            _add(memory, stamps, source)
        self._tracks, self._vocabulary, self._stamps, self._source = _tracks(memory), None, stamps, source

    def _asked(self, query: Callable[[sqlite3.Connection], T]) -> T:
        """Damage may show only when a query meets it. The file is then deleted, so that `build` makes it again."""
        with self._lock:
            try:
                if self._memory is None:
                    with self._database.reading() as stored:
                        stored.backup(copy := self._database.in_memory())
                    self._memory = copy
                return query(self._memory)
            except (TimespotError, sqlite3.DatabaseError):
                discard(self._database.path)
                self._memory = self._database.in_memory()
                self._follow(self._memory, self._stamps, self._source)
                return query(self._memory)

    def lines(self, content: str) -> int:
        """How many a video had at the last `update`."""
        return track.lines if (track := self._tracks.get(content)) else 0

    def nearest(self, words: str, contents: Collection[str], count: int) -> list[tuple[str, int]]:
        """The video and first line of up to `count` passages with all the words in order, and as many with some."""
        terms = terms_of(words)[:_MOST_TERMS]

        def found(connection: sqlite3.Connection) -> Iterator[tuple[str, int]]:
            by_id = {track.id: content for content, track in self._tracks.items() if content in contents}
            within = f"AND rowid >> {_LINE_BITS} IN ({','.join(map(str, by_id))})"
            statement = f"SELECT rowid FROM passages WHERE passages MATCH ? {within} ORDER BY rank LIMIT ?"
            for ways in [terms], self._parts(connection, terms):
                query = " OR ".join(f'"{" ".join(map(stem, way))}"' for way in ways)
                for (number,) in connection.execute(statement, (query, count)).fetchall():
                    yield by_id[number >> _LINE_BITS], number % (1 << _LINE_BITS)

        return self._asked(lambda connection: list(found(connection))) if terms else []

    def lines_from(self, firsts: Collection[tuple[str, int]], count: int) -> dict[tuple[str, int], list[Utterance]]:
        """For each video and line, that line and those after it, up to `count` in all."""

        def lines(connection: sqlite3.Connection, content: str, first: int) -> list[Utterance]:
            number = (track.id << _LINE_BITS) + first if (track := self._tracks.get(content)) else -count
            statement = "SELECT start, end, text FROM lines WHERE id >= ? AND id < ?"
            return list(starmap(Utterance, connection.execute(statement, (number, number + count))))

        return self._asked(lambda connection: {first: lines(connection, *first) for first in firsts})

    def _parts(self, connection: sqlite3.Connection, terms: Sequence[str]) -> list[Sequence[str]]:
        """The telling words, those spelled nearly like them, and pairs of words, also written as one."""
        if (known := self._vocabulary) is None:
            counts = dict(connection.execute("SELECT term, doc FROM vocabulary"))
            known = self._vocabulary = list(counts), counts
        vocabulary, counts = known
        telling = [term for term in terms if term not in COMMON and not is_unspaced(term)]
        pairs = [pair for pair in pairwise(terms) if not telling or not COMMON.issuperset(pair)]
        ways: list[Sequence[str]] = [*([term] for term in telling), *pairs, *(["".join(pair)] for pair in pairs)]
        for term in (term for term in telling if len(term) >= 5 and term.isalpha()):
            alike = process.extract(stem(term), vocabulary, scorer=fuzz.ratio, score_cutoff=_MISSPELT, limit=4)
            ways += [[other] for other, *_ in alike]
            ways += [[term[:cut], term[cut:]] for cut in range(2, len(term) - 1)]
        sizes = {tuple(way): min(counts.get(stem(term), 0) for term in way) for way in ways}
        rarest = sorted(filter(sizes.get, sizes), key=lambda way: (sizes[way], len(way)))
        affordable = sum(total <= _MOST_RANKED for total in accumulate(sizes[way] for way in rarest))
        return [*rarest[: max(affordable, _FEWEST_WAYS)]] or [terms]


def _tracks(connection: sqlite3.Connection) -> dict[str, _Track]:
    return {row[0]: _Track(*row[1:]) for row in connection.execute("SELECT content, id, stamp, lines FROM tracks")}


def _add(connection: sqlite3.Connection, stamps: Mapping[str, str], source: Source) -> None:
    """Those of the tracks that it lacks."""
    for content in sorted(stamps.keys() - _tracks(connection).keys()):
        lines, texts = source(content)
        track = connection.execute("INSERT INTO tracks VALUES (NULL, ?, ?, ?)", (content, stamps[content], len(texts)))
        first = (track.lastrowid or 0) << _LINE_BITS
        passages = enumerate((" ".join(map(stem, terms_of(text))) for text in texts), first)
        connection.executemany("INSERT INTO passages (rowid, stems) VALUES (?, ?)", passages)
        rows = ((number, line.start, line.end, line.text) for number, line in enumerate(lines, first))
        connection.executemany("INSERT INTO lines VALUES (?, ?, ?, ?)", rows)


def _remove_stale(connection: sqlite3.Connection, stamps: Mapping[str, str]) -> bool:
    """Whether there were any."""
    stale = [track.id for content, track in _tracks(connection).items() if stamps.get(content) != track.stamp]
    for number in stale:
        rowids = number << _LINE_BITS, (number + 1) << _LINE_BITS
        connection.execute("DELETE FROM tracks WHERE id = ?", (number,))
        connection.execute("DELETE FROM passages WHERE rowid >= ? AND rowid < ?", rowids)
        connection.execute("DELETE FROM lines WHERE id >= ? AND id < ?", rowids)
    return bool(stale)
