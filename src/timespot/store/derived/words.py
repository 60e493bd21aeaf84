"""The word index: SQLite's full-text search over one channel's passages.

It is given only terms, each in quotes, so no text is ever read as its syntax.
"""

import sqlite3
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from itertools import accumulate, pairwise, starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from timespot.core.terms import COMMON, TERMS_VERSION, foreign_stems, is_unspaced, stem, terms_of
from timespot.core.words import Utterance
from timespot.store.derived.cache import Cache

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

Source = Callable[[str], tuple[Sequence[Utterance], Sequence[str]]]
"""Gives a video's lines, and the passage that begins at each."""


class _Track(NamedTuple):
    id: int
    stamp: str
    lines: int


class WordIndex:
    """It is searched in memory, and its file is only a start, which may be missing or behind.

    The calls take `stamps`: one for each track, which changes with it.
    """

    def __init__(self, path: Path) -> None:
        self._cache, self._name, self._lock = Cache(path.parent), path.stem, threading.Lock()
        self._memory = sqlite3.connect(":memory:", check_same_thread=False)
        self._stamps: Mapping[str, str] | None = None
        self._tracks, self._counts, self._saved_changes = dict[str, _Track](), dict[str, int](), 0

    def update(self, stamps: Mapping[str, str], source: Source | None) -> None:
        """Get ready to search these tracks; or, without a source, only drop the others. Nothing is written."""
        with self._lock, self._memory:
            if self._stamps is None:
                self._load()
            if stamps != self._stamps:
                wanted = {content: f"{TERMS_VERSION} {stamp}" for content, stamp in stamps.items()}
                for content, track in self._stored_tracks().items():
                    if wanted.get(content) != track.stamp:
                        self._remove(track.id)
                if source:
                    for content in sorted(wanted.keys() - self._stored_tracks().keys()):
                        self._add(content, wanted[content], *source(content))
                self._tracks, self._counts, self._stamps = self._stored_tracks(), {}, stamps

    def build(self, stamps: Mapping[str, str], source: Source | None) -> None:
        """`update`, and store the result with no trace of what was dropped."""
        self.update(stamps, source)
        with self._lock:
            if not self._tracks:
                self._cache.remove(self._name)
            elif self._memory.total_changes != self._saved_changes:
                self._memory.executescript("INSERT INTO passages (passages) VALUES ('optimize'); VACUUM")
                self._cache.put(self._name, np.frombuffer(self._memory.serialize(), np.uint8))
                self._saved_changes = self._memory.total_changes

    def lines(self, content: str) -> int:
        """How many a video had at the last `update`."""
        return track.lines if (track := self._tracks.get(content)) else 0

    def nearest(self, words: str, contents: Collection[str], count: int) -> list[tuple[str, int]]:
        """The video and first line of up to `count` passages with all the words in order, and as many with some."""
        terms, found = terms_of(words)[:_MOST_TERMS], list[tuple[int]]()
        with self._lock:
            by_id = {track.id: content for content, track in self._tracks.items() if content in contents}
            within = f"AND rowid >> {_LINE_BITS} IN ({','.join(map(str, by_id))})"
            statement = f"SELECT rowid FROM passages WHERE passages MATCH ? {within} ORDER BY rank LIMIT ?"
            for ways in ([terms], self._parts(terms)) if terms and by_id else ():
                query = " OR ".join(f'"{" ".join(map(stem, way))}"' for way in ways)
                found += self._memory.execute(statement, (query, count))
        return [(by_id[number >> _LINE_BITS], number % (1 << _LINE_BITS)) for (number,) in found]

    def lines_from(self, firsts: Collection[tuple[str, int]], count: int) -> dict[tuple[str, int], list[Utterance]]:
        """For each video and line, that line and those after it, up to `count` in all."""
        statement, found = "SELECT start, end, text FROM lines WHERE id >= ? AND id < ?", {}
        with self._lock:
            for content, first in firsts:
                row = (track.id << _LINE_BITS) + first if (track := self._tracks.get(content)) else -count
                found[content, first] = list(starmap(Utterance, self._memory.execute(statement, (row, row + count))))
        return found

    def _parts(self, terms: Sequence[str]) -> list[Sequence[str]]:
        """The telling words, their other forms and near spellings, and pairs of words, also written as one."""
        counts = self._counts = self._counts or dict(self._memory.execute("SELECT term, doc FROM vocabulary"))
        telling = [term for term in terms if term not in COMMON and not is_unspaced(term)]
        pairs = [pair for pair in pairwise(terms) if not telling or not COMMON.issuperset(pair)]
        ways: list[Sequence[str]] = [*([term] for term in telling), *pairs, *(["".join(pair)] for pair in pairs)]
        for term in (term for term in telling if len(term) >= 5 and term.isalpha()):
            alike = process.extract(stem(term), counts.keys(), scorer=fuzz.ratio, score_cutoff=_MISSPELT, limit=4)
            ways += [[other] for other, *_ in alike]
            ways += [[term[:cut], term[cut:]] for cut in range(2, len(term) - 1)]
        beginnings, forms = {term[:3] for term in telling}, {form for term in telling for form in foreign_stems(term)}
        ways += [[other] for other in counts if other[:3] in beginnings and forms & foreign_stems(other)]
        ways += [[term[:-2], term[-2:]] for term in telling if term[2:].isdigit()]  # "seven forty-seven"
        sizes = {tuple(way): min(counts.get(stem(term), 0) for term in way) for way in ways}
        rarest = sorted(filter(sizes.get, sizes), key=lambda way: (sizes[way], len(way)))
        affordable = sum(total <= _MOST_RANKED for total in accumulate(sizes[way] for way in rarest))
        return [*rarest[: max(affordable, _FEWEST_WAYS)]] or [terms]

    def _load(self) -> None:
        with closing(sqlite3.connect(":memory:")) as start:
            if (stored := self._cache.get(self._name)) is None:
                start.executescript(_SCHEMA)
            else:
                start.deserialize(stored.data)
            start.backup(self._memory)  # since a deserialised database cannot grow past 1 GiB

    def _stored_tracks(self) -> dict[str, _Track]:
        return {
            row[0]: _Track(*row[1:]) for row in self._memory.execute("SELECT content, id, stamp, lines FROM tracks")
        }

    def _add(self, content: str, stamp: str, lines: Sequence[Utterance], texts: Sequence[str]) -> None:
        track = self._memory.execute("INSERT INTO tracks VALUES (NULL, ?, ?, ?)", (content, stamp, len(texts)))
        first = (track.lastrowid or 0) << _LINE_BITS
        passages = enumerate((" ".join(map(stem, terms_of(text))) for text in texts), first)
        self._memory.executemany("INSERT INTO passages (rowid, stems) VALUES (?, ?)", passages)
        rows = ((number, line.start, line.end, line.text) for number, line in enumerate(lines, first))
        self._memory.executemany("INSERT INTO lines VALUES (?, ?, ?, ?)", rows)

    def _remove(self, track: int) -> None:
        rowids = track << _LINE_BITS, (track + 1) << _LINE_BITS
        self._memory.execute("DELETE FROM tracks WHERE id = ?", (track,))
        self._memory.execute("DELETE FROM passages WHERE rowid >= ? AND rowid < ?", rowids)
        self._memory.execute("DELETE FROM lines WHERE id >= ? AND id < ?", rowids)
