"""The word index: SQLite's full-text search over one channel's passages. It is derived, and made again if damaged.

It is given only terms, each in quotes, so no text is ever read as its syntax.
"""

import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import accumulate, pairwise, starmap
from pathlib import Path

from rapidfuzz import fuzz, process

from timespot.core.terms import COMMON, is_unspaced, stem, terms_of
from timespot.core.words import Utterance

_SCHEMA = """
CREATE TABLE IF NOT EXISTS tracks (id INTEGER PRIMARY KEY, content TEXT UNIQUE, stamp TEXT, lines INTEGER);
CREATE TABLE IF NOT EXISTS lines (id INTEGER PRIMARY KEY, start REAL, end REAL, text TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(stems, tokenize = ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(passages, row);
"""
_LINE_BITS = 24  # a passage's rowid is its track's id, and then the number of its first line
_MOST_TERMS = 40  # of a query
_MISSPELT = 72  # the percentage of letters that a word shares with one that is looked up for it
_MOST_RANKED = 3000  # passages; once a query's rarer words give so many, its commoner ones are not looked up
_FEWEST_WAYS = 2  # are looked up all the same

Source = Callable[[str], tuple[Sequence[Utterance], Sequence[str]]]
"""Gives a video's lines, and the passage that begins at each."""


class WordIndex:
    """In a library that cannot be written, it is brought up to date in memory."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()
        self._memory: sqlite3.Connection | None = None
        self._tracks: dict[str, tuple[int, str, int]] = {}
        self._vocabulary: tuple[list[str], dict[str, int]] | None = None
        self._seen: tuple[object, object] | None = None

    def lines(self, content: str) -> int:
        """How many a video had at the last `update`."""
        return self._tracks.get(content, (0, "", 0))[2]

    def update(self, stamps: dict[str, str], source: Source) -> None:
        """`stamps` has one for each track, which changes with it."""
        if not stamps and not self._tracks and not self._path.exists():
            return
        with self._lock:
            if self._seen == (stamps, self._file_version()):
                return
            for remedy in (self._delete, self._go_to_memory, None):
                try:
                    with self._connected() as connection:
                        self._update(connection, stamps, source)
                    self._seen = stamps, self._file_version()
                    break
                except (sqlite3.DatabaseError, OSError):
                    if remedy is None:
                        raise
                    remedy()

    def prune(self, stamps: dict[str, str]) -> None:
        """Remove every trace of the tracks that are gone, and add nothing."""
        try:
            if self._path.exists():
                with self._connected() as connection, connection:
                    _remove_stale(connection, stamps)
        except sqlite3.DatabaseError:
            self._delete()

    def discard(self) -> None:
        """After a query has met damage. The next `update` makes it again."""
        with self._lock:
            self._delete()
            if self._path.exists():
                self._go_to_memory()
            self._seen = None

    def _file_version(self) -> tuple[int, ...] | None:
        with suppress(OSError):
            return (status := self._path.stat()).st_ino, status.st_size, status.st_mtime_ns
        return None

    def _delete(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _go_to_memory(self) -> None:
        self._memory = sqlite3.connect(":memory:", check_same_thread=False)

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        if self._memory:
            with self._lock:
                yield self._memory
        else:
            self._path.parent.mkdir(exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=600)) as connection:
                yield connection

    def _update(self, connection: sqlite3.Connection, stamps: dict[str, str], source: Source) -> None:
        def held() -> dict[str, tuple[int, str, int]]:
            return {row[0]: row[1:] for row in connection.execute("SELECT content, id, stamp, lines FROM tracks")}

        connection.executescript(_SCHEMA)
        if {content: stamp for content, (_, stamp, _) in held().items()} != stamps:
            with connection:
                _remove_stale(connection, stamps)
                for content in stamps.keys() - held().keys():
                    _insert(connection, content, stamps[content], *source(content))
        if (tracks := held()) != self._tracks:
            self._tracks, self._vocabulary = tracks, None

    def nearest(self, words: str, contents: Collection[str], count: int) -> Iterator[tuple[str, int]]:
        """The video and first line of up to `count` passages with all the words in order, and as many with some."""
        terms, by_id = terms_of(words)[:_MOST_TERMS], {self._tracks[content][0]: content for content in contents}
        within = f"AND rowid >> {_LINE_BITS} IN ({','.join(map(str, by_id))})"
        with self._connected() as connection:
            for ways in ([terms], self._parts(connection, terms)) if terms else ():
                query = " OR ".join(f'"{" ".join(map(stem, way))}"' for way in ways)
                statement = f"SELECT rowid FROM passages WHERE passages MATCH ? {within} ORDER BY rank LIMIT ?"
                for (number,) in connection.execute(statement, (query, count)).fetchall():
                    yield by_id[number >> _LINE_BITS], number % (1 << _LINE_BITS)

    def lines_from(self, firsts: Collection[tuple[str, int]], count: int) -> dict[tuple[str, int], list[Utterance]]:
        """For each video and line, that line and those after it, up to `count` in all."""
        statement, found = "SELECT start, end, text FROM lines WHERE id >= ? AND id < ?", {}
        with self._connected() as connection:
            for content, first in firsts:
                number = (self._tracks[content][0] << _LINE_BITS) + first
                found[content, first] = list(
                    starmap(Utterance, connection.execute(statement, (number, number + count)))
                )
        return found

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


def _insert(
    connection: sqlite3.Connection, content: str, stamp: str, lines: Sequence[Utterance], texts: Sequence[str]
) -> None:
    number = connection.execute("INSERT INTO tracks VALUES (NULL, ?, ?, ?)", (content, stamp, len(texts))).lastrowid
    rows = enumerate((" ".join(map(stem, terms_of(text))) for text in texts), start=(number or 0) << _LINE_BITS)
    connection.executemany("INSERT INTO passages (rowid, stems) VALUES (?, ?)", rows)
    numbered = enumerate(lines, start=(number or 0) << _LINE_BITS)
    connection.executemany("INSERT INTO lines VALUES (?, ?, ?, ?)", ((n, u.start, u.end, u.text) for n, u in numbered))


def _remove_stale(connection: sqlite3.Connection, stamps: dict[str, str]) -> None:
    """Begins a transaction."""
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("BEGIN IMMEDIATE")
    tracks = connection.execute("SELECT id, content, stamp FROM tracks").fetchall()
    numbers = [number for number, content, stamp in tracks if stamps.get(content) != stamp]
    for number in numbers:
        connection.execute("DELETE FROM tracks WHERE id = ?", (number,))
        rowids = number << _LINE_BITS, (number + 1) << _LINE_BITS
        connection.execute("DELETE FROM passages WHERE rowid >= ? AND rowid < ?", rowids)
        connection.execute("DELETE FROM lines WHERE id >= ? AND id < ?", rowids)
    if numbers:  # else the index would only mark their words as deleted
        connection.execute("INSERT INTO passages (passages) VALUES ('optimize')")
