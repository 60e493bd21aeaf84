"""What people have said about their videos. Notes outlive `forget`, and return when their video does."""

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from timespot.core.errors import TimespotError, UsageError
from timespot.core.sentences import clean_sentence
from timespot.store.catalogue import Catalogue, Entry, best_place, by_content
from timespot.store.database import Database

_SCHEMA = """CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL, path TEXT NOT NULL,
    text TEXT NOT NULL, start REAL NOT NULL, end REAL
)"""
_SAME_TIME = 0.06  # seconds; a little more than rounding to tenths moves a time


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
        displaced: Whether another video of the library is there now. Such a note is not imported onto that one.
        fingerprint: Says which footage it is about, whatever its file is called. It is imported only onto that.
    """

    id: int
    video: str
    text: str
    start: float
    end: float | None
    indexed: bool = True
    displaced: bool = False
    fingerprint: str = ""


class Notes:
    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        self.database = Database(folder / "notes.sqlite", _SCHEMA, "Restore it from a backup, or move it away.")
        self._catalogue = catalogue

    def all(self) -> list[Note]:
        """Each with its video's best place, so that one video's notes stand together."""
        rows = self.database.read("SELECT * FROM notes ORDER BY start, id")
        places, noted = by_content(self._catalogue.entries() if rows else ()), {row[1] for row in rows}
        paths = {content: best_place(places[content]).path for content in noted & places.keys()}
        taken = {place.path for each in places.values() for place in each}
        former = self._catalogue.every_place() if noted - paths.keys() else ()
        ousted = {place.fingerprint: place.path for place in former if place.path in taken}
        notes = []
        for number, content, path, text, start, end in rows:
            place, indexed = paths.get(content) or ousted.get(content, path), content in paths
            notes.append(Note(number, place, text, start, end, indexed, displaced=not indexed and place in taken))
        return sorted(notes, key=lambda note: (note.video, not note.indexed))

    def pass_on(self, content: str, to: str, *, keep: bool) -> None:
        """Give one content's notes to another, in which their times hold too."""
        if self.database.read("SELECT 1 FROM notes WHERE fingerprint = ?", content):
            copy = """INSERT INTO notes SELECT NULL, :to, path, text, start, end FROM notes WHERE fingerprint = :content
                AND (text, start) NOT IN (SELECT text, start FROM notes WHERE fingerprint = :to)"""
            move = "UPDATE notes SET fingerprint = :to WHERE fingerprint = :content"
            known = self.database.read("SELECT 1 FROM notes WHERE fingerprint = ?", to)  # from a copy that grew first
            with self.database.transaction() as connection:
                connection.execute(copy if keep or known else move, {"to": to, "content": content})
                if not keep:
                    connection.execute("DELETE FROM notes WHERE fingerprint = ?", (content,))

    def by_content(self) -> list[tuple[str, str, float, float | None]]:
        """Each note's video's fingerprint, its text, start and end; the newest first."""
        return self.database.read("SELECT fingerprint, text, start, end FROM notes ORDER BY id DESC")

    def save(self, video: Entry, text: str, start: float, end: float | None, replacing: int | None) -> Note:
        if video.state() == "changed":
            raise TimespotError(f"{video.path} has changed since it was indexed. Index it again, then add the note.")
        values = _checked(video, text, start, end)
        with self.database.transaction() as connection:
            if replacing is not None:
                _delete(connection, replacing)
            return _insert(connection, replacing, video, values)

    def save_new(self, notes: Sequence[tuple[Entry, str, float, float | None]]) -> list[Note]:
        """Store those that are not there yet: all of them or, on an error, none."""
        checked = [(video, _checked(video, *rest)) for video, *rest in notes]  # type: ignore[arg-type]
        with self.database.transaction() as connection:
            known = KnownNotes(connection.execute("SELECT fingerprint, text, start, end FROM notes"))
            new = [(video, values) for video, values in checked if known.add(video.fingerprint, *values)]
            return [_insert(connection, None, video, values) for video, values in new]

    def remove(self, numbers: Iterable[int]) -> None:
        """All of them or, if one is not there, none."""
        with self.database.transaction() as connection:
            for number in dict.fromkeys(map(operator.index, numbers)):
                _delete(connection, number)


class KnownNotes:
    """Tells a new note from a copy of one, whose times a table may have rounded."""

    def __init__(self, notes: Iterable[tuple[str, str, float, float | None]] = ()) -> None:
        self._times: defaultdict[tuple, list[tuple[float, float]]] = defaultdict(list)
        for note in notes:
            self.add(*note)

    def add(self, content: str, text: str, start: float, end: float | None) -> bool:
        """Whether it was new."""
        last, second = start if end is None else end, int(start)
        near = (times for by in (-1, 0, 1) for times in self._times.get((content, text, second + by), ()))
        if any(abs(start - other[0]) < _SAME_TIME and abs(last - other[1]) < _SAME_TIME for other in near):
            return False
        self._times[content, text, second].append((start, last))
        return True


def _checked(video: Entry, text: str, start: float, end: float | None) -> tuple[str, float, float | None]:
    if not 0 <= start < (math.inf if end is None else min(end, video.duration)) or start > video.duration:
        raise UsageError(f"A note must lie within its video's {video.duration:.1f} s, and end after it starts.")
    if not text.strip():
        raise UsageError("The note is empty. Say what happens.")
    return clean_sentence(text), float(start), end and float(min(end, video.duration))


def _insert(connection: Connection, number: int | None, video: Entry, values: tuple[str, float, float | None]) -> Note:
    row = number, video.fingerprint, video.path, *values
    inserted = connection.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)", row)
    return Note(inserted.lastrowid or 0, video.path, *values)


def _delete(connection: Connection, number: int) -> None:
    if not 0 <= number < 2**63 or not connection.execute("DELETE FROM notes WHERE id = ?", (number,)).rowcount:
        raise TimespotError(f"There is no note {number}. It may have been deleted.", kind="no-such-note")
