"""One vector index on disk: an SQLite file, so that each change is whole or not made at all.

It holds FAISS's segments, which give rough products for all the keys, and each key in eight bits, which gives a
close one. A video lies in one segment, so adding or removing it rewrites only that.
"""

import os
import sqlite3
import threading
import uuid
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from timespot.store.vector_scan import scanner

FILE_NAME = "vectors-1.sqlite"
"""With the version of its format. It is derived, so another version only makes another file."""
KEY_BITS = 24
"""A key's id is its video's number, and then its own."""
_SEGMENT = 1 << 17  # keys, from which a new segment is begun
_SCHEMA = """
CREATE TABLE IF NOT EXISTS segments (id INTEGER PRIMARY KEY, version TEXT, checksum INTEGER, codes BLOB);
CREATE TABLE IF NOT EXISTS videos (
    number INTEGER PRIMARY KEY AUTOINCREMENT, content TEXT UNIQUE, stamp TEXT, segment INTEGER, count INTEGER
);
CREATE TABLE IF NOT EXISTS keys (id INTEGER PRIMARY KEY, time REAL, scale REAL, vector BLOB);
"""


class Keys(NamedTuple):
    """One video's. The `stamp` changes when they would."""

    content: str
    stamp: str
    times: np.ndarray
    vectors: np.ndarray


class Held(NamedTuple):
    """Where a video's keys are."""

    number: int
    content: str
    stamp: str
    segment: int
    count: int  # type: ignore[assignment]


class VectorFile:
    """Without a path it is kept in memory. Damage is raised as `sqlite3.DatabaseError`."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._lock = path, threading.RLock()
        self._memory = None if path else sqlite3.connect(":memory:", check_same_thread=False)

    @contextmanager
    def reading(self) -> Iterator["Snapshot"]:
        """What it holds at one instant."""
        with self._connected(writing=False) as connection:
            yield Snapshot(connection)

    def add(self, videos: Sequence[Keys]) -> None:
        """In place of any earlier keys of the same videos."""
        with self._connected(writing=True) as connection:
            _remove(connection, [video.content for video in videos])
            last = "SELECT segment, SUM(count) FROM videos GROUP BY segment ORDER BY segment DESC"
            segment, count = connection.execute(last).fetchone() or (0, _SEGMENT)
            segment, codes = (
                (segment + 1, None) if count >= _SEGMENT else (segment, Snapshot(connection).codes(segment))
            )
            _write(connection, segment, scanner().extended(codes, np.concatenate([each.vectors for each in videos])))
            for content, stamp, times, vectors in videos:
                row = content, stamp, segment, len(times)
                first = (
                    connection.execute("INSERT INTO videos VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0
                ) << KEY_BITS
                scales = np.maximum(np.abs(vectors).max(1), 1e-12) / 127
                levels = map(np.ndarray.tobytes, np.rint(vectors / scales[:, None]).astype(np.int8))
                rows = zip(range(first, first + len(times)), times.tolist(), scales.tolist(), levels, strict=True)
                connection.executemany("INSERT INTO keys VALUES (?, ?, ?, ?)", rows)

    def remove(self, contents: Iterable[str]) -> None:
        """Leaves no trace of them in the file."""
        with self._connected(writing=True) as connection:
            _remove(connection, contents)

    @contextmanager
    def _connected(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        if self._memory:
            with self._lock, self._memory:
                self._memory.executescript(_SCHEMA)
                yield self._memory
            return
        assert self.path
        if writing:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        address = _uri(self.path) + ("" if writing else "?mode=rw") if writing or self.path.exists() else ":memory:"
        with closing(sqlite3.connect(address, timeout=600, uri=True)) as connection, connection:
            if writing or not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'keys'").fetchone():
                connection.executescript(f"PRAGMA secure_delete = ON; {_SCHEMA}")
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield connection


class Snapshot:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def versions(self) -> dict[int, str]:
        """By segment. One changes whenever the segment or any of its videos does."""
        return dict(self._run("SELECT id, version FROM segments"))

    def videos(self) -> list[Held]:
        """In the order of their keys."""
        return list(map(Held._make, self._run("SELECT * FROM videos ORDER BY number")))

    def codes(self, segment: int) -> bytes:
        checksum, codes = self._run("SELECT checksum, codes FROM segments WHERE id = ?", (segment,)).fetchone() or (
            1,
            b"",
        )
        if zlib.crc32(codes) != checksum:
            raise sqlite3.DatabaseError("a segment is damaged")
        return codes

    def keys(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The ids, times and vectors of those keys, by id."""
        rows = self._run(f"SELECT * FROM keys WHERE id IN ({','.join(map(str, ids.tolist()))})").fetchall()
        if len(rows) != len(ids) or len({len(row[3]) for row in rows}) != 1:
            raise sqlite3.DatabaseError("keys are missing")
        found, times, scales, levels = zip(*rows, strict=True)
        vectors = np.frombuffer(b"".join(levels), np.int8).reshape(len(rows), -1)
        return np.array(found), np.array(times), vectors * np.array(scales, np.float32)[:, None]


def _remove(connection: sqlite3.Connection, contents: Iterable[str]) -> None:
    run, snapshot = connection.execute, Snapshot(connection)
    gone = [Held(*row) for content in contents for row in run("SELECT * FROM videos WHERE content = ?", (content,))]
    for segment in {video.segment for video in gone}:
        numbers, counts = zip(
            *run("SELECT number, count FROM videos WHERE segment = ? ORDER BY 1", (segment,)), strict=True
        )
        goes = np.isin(numbers, [video.number for video in gone]).repeat(counts)
        if goes.all():
            run("DELETE FROM segments WHERE id = ?", (segment,))
        else:
            _write(connection, segment, scanner().without(snapshot.codes(segment), np.flatnonzero(goes)))
    for number in (video.number for video in gone):
        run("DELETE FROM videos WHERE number = ?", (number,))
        run("DELETE FROM keys WHERE id >= ? AND id < ?", (number << KEY_BITS, (number + 1) << KEY_BITS))


def _write(connection: sqlite3.Connection, segment: int, codes: bytes) -> None:
    row = segment, uuid.uuid4().hex, zlib.crc32(codes), codes
    connection.execute("INSERT OR REPLACE INTO segments VALUES (?, ?, ?, ?)", row)


def _uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share's goes into the path: file:////nas/share."""
    quoted = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{quoted}" if quoted.startswith("/") else f"file:///{quoted}"
