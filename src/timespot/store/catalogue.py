"""Which file holds which content. Features and notes belong to the content, so they follow a file that moves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

from timespot.common.report import BadVideo
from timespot.media.discover import recording_order
from timespot.media.identity import Stamp, fingerprint
from timespot.store.database import Database

_SCHEMA = """CREATE TABLE videos (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, fingerprint TEXT NOT NULL,
    duration REAL NOT NULL, size INTEGER NOT NULL, modified INTEGER NOT NULL, ready INTEGER NOT NULL
); CREATE INDEX by_content ON videos (fingerprint)"""

State = Literal["ready", "indexing", "missing", "changed"]


@dataclass(frozen=True)
class Entry:
    id: int
    path: str
    fingerprint: str
    duration: float
    size: int
    modified: int
    ready: bool
    coarse: bool = field(default=False, compare=False)
    """It is not ready, but has had its quick pass. No column holds this: `LibraryFolder` sets it."""

    @property
    def has_picture(self) -> bool:
        return self.ready or self.coarse

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.size, self.modified)

    def state(self) -> State:
        try:
            stamp = Stamp.of(Path(self.path))
            if stamp != self.stamp and _fingerprint(self.path, stamp) != self.fingerprint:
                return "changed"
        except (BadVideo, OSError):
            return "missing"
        return "ready" if self.ready else "indexing"


@lru_cache(maxsize=4096)
def _fingerprint(path: str, stamp: Stamp) -> str:
    return fingerprint(Path(path))


class Catalogue:
    def __init__(self, folder: Path) -> None:
        remedy = "Delete it and index the videos again; their features and notes are kept and will be reused."
        self._database = Database(folder / "catalogue.sqlite", _SCHEMA, remedy)

    def entries(self) -> list[Entry]:
        return [Entry(*row) for row in self._database.read("SELECT * FROM videos ORDER BY id")]

    def ready(self) -> list[Entry]:
        """The videos whose picture track is complete."""
        return [entry for entry in self.entries() if entry.ready]

    def in_order(self) -> list[Entry]:
        return sorted(self.entries(), key=lambda entry: recording_order(Path(entry.path)))

    def by_id(self, number: int) -> Entry | None:
        return next((Entry(*row) for row in self._database.read("SELECT * FROM videos WHERE id = ?", number)), None)

    def by_path(self, path: str) -> Entry | None:
        return next((Entry(*row) for row in self._database.read("SELECT * FROM videos WHERE path = ?", path)), None)

    def record(self, path: str, content: str, duration: float, stamp: Stamp, *, ready: bool) -> list[str]:
        """Enter a file, in place of any with the same content that has gone. Returns what its path held before."""
        with self._database.transaction() as connection:
            run = connection.execute
            here = run("SELECT fingerprint FROM videos WHERE path = ?", (path,)).fetchall()
            run("DELETE FROM videos WHERE path = ? AND fingerprint != ?", (path, content))
            for number, old in run("SELECT id, path FROM videos WHERE fingerprint = ?", (content,)).fetchall():
                if old != path and not Path(old).exists():
                    run("UPDATE OR REPLACE videos SET path = ? WHERE id = ?", (path, number))
            state = stamp.size, stamp.modified, ready
            if not run("UPDATE videos SET size = ?, modified = ?, ready = ? WHERE path = ?", (*state, path)).rowcount:
                run("INSERT INTO videos VALUES (NULL, ?, ?, ?, ?, ?, ?)", (path, content, duration, *state))
        return [old for (old,) in here if old != content]

    def remove(self, paths: list[str]) -> None:
        with self._database.transaction() as connection:
            connection.executemany("DELETE FROM videos WHERE path = ?", [(path,) for path in paths])

    def unused(self, contents: Sequence[str]) -> list[str]:
        return [c for c in contents if not self._database.read("SELECT 1 FROM videos WHERE fingerprint = ?", c)]
