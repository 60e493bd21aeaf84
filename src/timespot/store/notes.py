"""What people have said about their videos. Notes outlive `forget`, and return when their video does."""

import math
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from timespot.common.errors import TimespotError, UsageError
from timespot.common.sentences import clean_sentence
from timespot.store.catalogue import Catalogue, Entry
from timespot.store.database import Database

_SCHEMA = """CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL, path TEXT NOT NULL,
    text TEXT NOT NULL, start REAL NOT NULL, end REAL
)"""


@dataclass(frozen=True)
class Note:
    """A sentence about a time in a video.

    Attributes:
        id: Its number in the library.
        video: The video's path.
        text: What happens.
        start: Seconds. Without an `end`, a rough timestamp.
        end: Seconds, or None.
        indexed: False while the video is not in the library; `video` is then where it used to be.
    """

    id: int
    video: str
    text: str
    start: float
    end: float | None
    indexed: bool = True


class NoSuchNote(TimespotError):
    pass


class Notes:
    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        self._database = Database(folder / "notes.sqlite", _SCHEMA, "Restore it from a backup, or move it away.")
        self._catalogue = catalogue

    def all(self) -> list[Note]:
        paths = {entry.fingerprint: entry.path for entry in self._catalogue.entries()}
        rows = self._database.read("SELECT * FROM notes ORDER BY path, start, id")
        return [
            Note(number, paths.get(content, path), text, start, end, indexed=content in paths)
            for number, content, path, text, start, end in rows
        ]

    def save(self, video: Entry, text: str, start: float, end: float | None, replacing: int | None) -> Note:
        if not 0 <= start < (math.inf if end is None else end) or start > video.duration:
            raise UsageError(f"A note must lie within its video's {video.duration:.1f} s, and end after it starts.")
        values = video.path, clean_sentence(text), start, end and min(end, video.duration)
        with self._database.transaction() as connection:
            if replacing is not None:
                _delete(connection, replacing)
            row = replacing, video.fingerprint, *values
            number = connection.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)", row).lastrowid
        return Note(number or 0, *values)

    def remove(self, number: int) -> None:
        with self._database.transaction() as connection:
            _delete(connection, number)


def _delete(connection: Connection, number: int) -> None:
    if not connection.execute("DELETE FROM notes WHERE id = ?", (number,)).rowcount:
        raise NoSuchNote("That note no longer exists.")
