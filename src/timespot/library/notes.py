"""What people have said about their videos. Notes outlive `forget`, and return when their video does."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from timespot.common.errors import TimespotError, UsageError
from timespot.common.sentences import clean_sentence
from timespot.library.catalogue import Entry
from timespot.library.database import Database

_SCHEMA = """CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL, path TEXT NOT NULL,
    text TEXT NOT NULL, start REAL NOT NULL, end REAL
)"""


@dataclass(frozen=True)
class Note:
    """A span or, without an `end`, a rough timestamp. `path` is where its video was when it was written."""

    id: int
    fingerprint: str
    path: str
    text: str
    start: float
    end: float | None


class Notes:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "notes.sqlite", _SCHEMA, "Restore it from a backup, or move it away.")

    def all(self) -> list[Note]:
        return [Note(*row) for row in self._database.read("SELECT * FROM notes ORDER BY path, start, id")]

    def add(self, video: Entry, text: str, start: float, end: float | None = None) -> Note:
        note = _checked(Note(0, video.fingerprint, video.path, text, start, end), video)
        with self._database.transaction() as connection:
            values = note.fingerprint, note.path, note.text, note.start, note.end
            number = connection.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid
        return replace(note, id=number or 0)

    def change(self, number: int, video: Entry, text: str, start: float, end: float | None) -> Note:
        note = _checked(Note(number, video.fingerprint, video.path, text, start, end), video)
        statement = "UPDATE notes SET fingerprint = ?, path = ?, text = ?, start = ?, end = ? WHERE id = ?"
        self._on_one(statement, note.fingerprint, note.path, note.text, note.start, note.end, number)
        return note

    def remove(self, number: int) -> None:
        self._on_one("DELETE FROM notes WHERE id = ?", number)

    def _on_one(self, statement: str, *values: object) -> None:
        with self._database.transaction() as connection:
            if not connection.execute(statement, values).rowcount:
                raise NoSuchNote("That note no longer exists.")


class NoSuchNote(TimespotError):
    pass


def _checked(note: Note, video: Entry) -> Note:
    end = math.inf if note.end is None else note.end
    if not 0 <= note.start < end or note.start > video.duration:
        raise UsageError(f"A note must lie within its video's {video.duration:.1f} s, and end after it starts.")
    return replace(note, text=clean_sentence(note.text), end=note.end and min(note.end, video.duration))
