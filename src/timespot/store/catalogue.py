"""Which file holds which content. A video is its content: features and notes belong to that, wherever it lies.

The table `videos` has each path's content at the last `index`. The table `former` has the places where contents used
to be: before a move, or before another card was mounted there. Such a place counts again while it holds its content.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from sqlite3 import Connection
from typing import Literal

from timespot.core.progress import BadVideo
from timespot.media.discovery.identity import Stamp, VideoFile, fingerprint, is_on_absent_drive
from timespot.store.database import Database
from timespot.store.migration import adapt_catalogue
from timespot.store.tracks import version_of

_COLUMNS = """fingerprint TEXT NOT NULL,
    duration REAL NOT NULL, size INTEGER NOT NULL, modified INTEGER NOT NULL, ready INTEGER NOT NULL"""
_SCHEMA = f"""CREATE TABLE videos (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, {_COLUMNS});
CREATE TABLE former (id INTEGER NOT NULL, path TEXT NOT NULL, {_COLUMNS}, PRIMARY KEY (fingerprint, path));
CREATE INDEX by_content ON videos (fingerprint)"""
_TABLES = "videos", "former"

State = Literal["ready", "indexing", "missing", "changed"]


@dataclass(frozen=True)
class Entry:
    """One place of a video."""

    id: int
    path: str
    fingerprint: str
    duration: float
    size: int
    modified: int
    ready: bool
    coarse: bool = field(default=False, compare=False)
    """It is not ready, but has had its quick pass. No column holds this: `Videos` sets it."""

    @classmethod
    def of(cls, file: VideoFile) -> "Entry":
        """One that is not in the catalogue yet."""
        return cls(0, str(file.video.path), file.fingerprint, file.video.duration, *file.stamp, ready=False)

    @property
    def has_picture(self) -> bool:
        return self.ready or self.coarse

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.size, self.modified)

    def state(self) -> State:
        try:
            status = os.stat(self.path)  # noqa: PTH116  (a search may ask thousands of times, and Path is slower)
            stamp = Stamp(status.st_size, status.st_mtime_ns)
            if self.size and stamp.size != self.size:  # imported features record no size
                return "changed"
            if stamp != self.stamp and _fingerprint(self.path, stamp) != self.fingerprint:
                return "changed"
        except OSError:
            return "missing"
        return "ready" if self.ready else "indexing"

    def is_there(self) -> bool:
        return self.state() in ("ready", "indexing")

    def is_untouched(self) -> bool:
        with suppress(BadVideo):
            return Stamp.of(Path(self.path)) == self.stamp
        return False

    def has_grown(self) -> bool:
        """Whether its file is this content and more, as a recording is that was still being made or copied."""
        with suppress(BadVideo, OSError):
            path = Path(self.path)
            return 0 < self.size < Stamp.of(path).size and fingerprint(path, self.size) == self.fingerprint
        return False


@lru_cache(maxsize=4096)
def _fingerprint(path: str, stamp: Stamp) -> str:
    return fingerprint(Path(path))


def by_content(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Each video's places."""
    places = defaultdict(list)
    for entry in entries:
        places[entry.fingerprint].append(entry)
    return dict(places)


def best_place(places: Sequence[Entry]) -> Entry:
    """The first that is there; or else the first that does not hold something else."""
    if len(places) == 1:
        return places[0]
    return next(filter(Entry.is_there, places), None) or min(places, key=lambda place: place.state() == "changed")


def one_each(entries: Iterable[Entry]) -> list[Entry]:
    """Each video once, at its best place."""
    return [best_place(places) for places in by_content(entries).values()]


def at_hand(named: Iterable[Entry], entries: Iterable[Entry]) -> list[Entry]:
    """`one_each` of the named places; but for one whose file is missing, a copy among `entries` that is there."""
    places, chosen = by_content(entries), []
    for entry in one_each(named):
        copies = places[entry.fingerprint]
        chosen.append(best_place([entry, *copies]) if len(copies) > 1 and entry.state() == "missing" else entry)
    return chosen


class Catalogue:
    def __init__(self, folder: Path) -> None:
        remedy = "Delete it and give timespot index the same paths again; their features and notes will be reused."
        self._database = Database(folder / "catalogue.sqlite", _SCHEMA, remedy, version=2, adapt=adapt_catalogue)
        self._all = lru_cache(1)(lambda version: self._tables("TRUE"))

    def entries(self) -> list[Entry]:
        """One for each path, the oldest first. A former place is looked at only if its video is at no other."""
        current, former = self._all(version_of(self._database.path))
        if not former:
            return list(current)
        places = by_content(current)
        lost = {c for c in by_content(former) if not any(map(Entry.is_there, places.get(c, ())))}
        back = {entry.path: entry for entry in former if entry.fingerprint in lost and entry.is_there()}
        return [*(entry for entry in current if entry.path not in back), *back.values()]

    def recorded(self) -> list[Entry]:
        """What each path held when it was last indexed."""
        return self._tables("TRUE")[0]

    def every_place(self) -> list[Entry]:
        """The former ones too, so that a path may occur more than once."""
        return list(chain(*self._all(version_of(self._database.path))))

    def displaced(self) -> list[Entry]:
        """The videos whose every place has been taken by another, such as those of a card that was swapped."""
        placed = {entry.fingerprint for entry in self.entries()}
        return one_each(entry for entry in self.every_place() if entry.fingerprint not in placed)

    def ready(self) -> list[Entry]:
        """The places of the videos whose picture track is complete."""
        return [entry for entry in self.entries() if entry.ready]

    def ready_contents(self) -> dict[str, Entry]:
        """Some place, perhaps a former one, for each of those videos and each displaced one. No file is looked at."""
        return {entry.fingerprint: entry for entry in reversed(self.every_place()) if entry.ready}

    def by_id(self, number: int) -> Entry | None:
        """That place or, if its file is not there, a better one of the same video."""
        named = next(iter(self._where("id = ?", number)), None)
        if named is None or named.is_there():
            return named
        return best_place([named, *self._where("fingerprint = ?", named.fingerprint)])

    def places_of(self, content: str) -> list[Entry]:
        """The former ones too."""
        return self._where("fingerprint = ?", content)

    def by_path(self, path: str) -> Entry | None:
        places = self._where("path = ?", path)
        return best_place(places) if places else None

    def record(self, path: str, content: str, duration: float, stamp: Stamp, *, ready: bool, own: str = "") -> None:
        """Enter a file, whose `own` fingerprint may not be its video's.

        What its path held before, and the places that its content has left, become former ones.
        """
        with self._database.transaction() as connection:
            run = connection.execute
            _retire(connection, "path = ? AND fingerprint != ?", path, content)
            if own and own != content:  # the file may have the fingerprint of what it held before, and be another video
                run("UPDATE former SET size = -1 WHERE path = ? AND fingerprint = ?", (path, own))
            if not run("UPDATE videos SET size = ?, modified = ? WHERE path = ?", (*stamp, path)).rowcount:
                for number, old in run("SELECT id, path FROM videos WHERE fingerprint = ?", (content,)).fetchall():
                    if not os.path.exists(old) and not is_on_absent_drive(Path(old)):
                        _retire(connection, "id = ?", number)
                row = _freed_id(connection, content), path, content, duration, *stamp, ready
                run("INSERT INTO videos VALUES (?, ?, ?, ?, ?, ?, ?)", row)
                run("DELETE FROM former WHERE path = ? AND fingerprint = ?", (path, content))
            for table in _TABLES:
                run(f"UPDATE {table} SET ready = ?, duration = ? WHERE fingerprint = ?", (ready, duration, content))

    def remove(self, places: Iterable[tuple[str, str]]) -> None:
        """By path and content."""
        places = list(places)
        with self._database.transaction() as connection:
            for table in _TABLES:
                connection.executemany(f"DELETE FROM {table} WHERE path = ? AND fingerprint = ?", places)

    def _tables(self, condition: str, *values: object) -> list[list[Entry]]:
        with self._database.reading() as connection:
            tables = (connection.execute(f"SELECT * FROM {t} WHERE {condition} ORDER BY id", values) for t in _TABLES)
            return [[Entry(*row) for row in rows] for rows in tables]

    def _where(self, condition: str, *values: object) -> list[Entry]:
        return [entry for table in self._tables(condition, *values) for entry in table]


def _retire(connection: Connection, condition: str, *values: object) -> None:
    connection.execute(f"INSERT OR REPLACE INTO former SELECT * FROM videos WHERE {condition}", values)
    connection.execute(f"DELETE FROM videos WHERE {condition}", values)


def _freed_id(connection: Connection, content: str) -> int | None:
    """That of a former place, so that a video keeps its id when it moves. An id never passes to other content."""
    freed = "SELECT MIN(id) FROM former WHERE fingerprint = ? AND id NOT IN (SELECT id FROM videos)"
    return connection.execute(freed, (content,)).fetchone()[0]
