"""What people have said about their videos. Notes outlive `forget`, and return when their video does."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from timespot.core.errors import TimespotError, UsageError
from timespot.core.sentences import clean_sentence
from timespot.store.catalogue import Catalogue, Entry, best_place, by_content
from timespot.store.conflicts import merged
from timespot.store.database import Database
from timespot.store.identities import Identities, portable

_SCHEMA = """CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL, path TEXT NOT NULL,
    text TEXT NOT NULL, start REAL NOT NULL, end REAL
)"""
SAME_TIME = 0.06
"""Seconds: a little more than rounding to tenths moves a time."""

Stored = tuple[str, str, str, float, float | None]
"""A note's content, path, text, start and end."""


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
        missing: Whether it is without footage: not `indexed`, or its video's file is gone. See `Library.move_notes`.
    """

    id: int
    video: str
    text: str
    start: float
    end: float | None
    indexed: bool = True
    displaced: bool = False
    fingerprint: str = ""
    missing: bool = False


class Notes:
    def __init__(self, folder: Path, catalogue: Catalogue, identities: Identities) -> None:
        self.database = Database(folder / "notes.sqlite", _SCHEMA)
        self._catalogue, self._identities = catalogue, identities

    def all(self) -> list[Note]:
        """Each with its video's best place, so that one video's notes stand together."""
        rows = self.database.read("SELECT * FROM notes ORDER BY start, id")
        places, noted = by_content(self._catalogue.entries() if rows else ()), {row[1] for row in rows}
        best = {content: best_place(places[content]) for content in noted & places.keys()}
        paths, digests = {content: place.path for content, place in best.items()}, self._identities.digests()
        present = {content for content, place in best.items() if place.is_there()}
        taken = {place.path for each in places.values() for place in each}
        former = self._catalogue.every_place() if noted - paths.keys() else ()
        ousted = {place.fingerprint: place.path for place in former if place.path in taken}
        notes = []
        for number, content, path, text, start, end in rows:
            place, indexed = paths.get(content) or ousted.get(content, path), content in paths
            about = not indexed and place in taken, portable(content, digests), content not in present
            notes.append(Note(number, place, text, start, end, indexed, *about))
        return sorted(notes, key=lambda note: (note.video, not note.indexed, note.fingerprint))

    def move(self, content: str, to: Entry, shift: float, *, keep: bool = False) -> tuple[int, int]:
        """Give one content's notes to another, or with `keep` copies of them, doubling none.

        Gives how many it gave, and how many it left because they would lie outside the other.
        """
        if not self.database.read("SELECT 1 FROM notes WHERE fingerprint = ?", content):
            return 0, 0
        with self.database.transaction() as connection:
            theirs = "SELECT fingerprint, text, start, end FROM notes WHERE fingerprint = ? AND fingerprint != ?"
            known = KnownNotes(connection.execute(theirs, (to.fingerprint, content)))
            rows = connection.execute("SELECT * FROM notes WHERE fingerprint = ?", (content,)).fetchall()
            fitting = [(row, times) for row in rows if (times := shifted(row[4], row[5], shift, to.duration))]
            for (number, _, _, text, *_), times in fitting:
                if not keep:
                    _delete(connection, number)
                if not known.has(to.fingerprint, text, *times):
                    row = None if keep else number, to.fingerprint, to.path, text, *times
                    connection.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)", row)
        return len(fitting), len(rows) - len(fitting)

    def by_content(self) -> list[tuple[str, str, float, float | None]]:
        """Each note's video's fingerprint, its text, start and end; the newest first."""
        return self.database.read("SELECT fingerprint, text, start, end FROM notes ORDER BY id DESC")

    def save(self, video: Entry, text: str, start: float, end: float | None, replacing: int | Note | None) -> Note:
        """Given the `Note` that it replaces, and not only its id, it keeps what others have changed in that since."""
        if video.state() == "changed" and not video.has_grown():
            raise TimespotError(f"{video.path} has changed since it was indexed. Index it again, then add the note.")
        values = _checked(video, text, start, end)
        with self.database.transaction() as connection:
            number = replacing.id if isinstance(replacing, Note) else replacing
            stored = None if number is None else _delete(connection, number)
            if stored and isinstance(replacing, Note):
                text = merged("The note", replacing.text, values[0], stored.text)
                times = merged("The note", (replacing.start, replacing.end), values[1:], (stored.start, stored.end))
                values = text, *times
            return _insert(connection, number, video, values, self._identities.digests())

    def save_new(self, notes: Sequence[tuple[Entry, str, float, float | None]]) -> list[Note]:
        """Store those that are not there yet: all of them or, on an error, none."""
        checked = [(video, _checked(video, *rest)) for video, *rest in notes]  # type: ignore[arg-type]
        with self.database.transaction() as connection:
            known = KnownNotes(connection.execute("SELECT fingerprint, text, start, end FROM notes"))
            new = [(video, values) for video, values in checked if known.add(video.fingerprint, *values)]
            digests = self._identities.digests()
            return [_insert(connection, None, video, values, digests) for video, values in new]

    def stored(self) -> list[Stored]:
        """The oldest first."""
        return self.database.read("SELECT fingerprint, path, text, start, end FROM notes ORDER BY id")

    def merge(self, notes: Iterable[Stored]) -> None:
        """Add those that are not there yet, whether or not their videos are."""
        with self.database.transaction() as connection:
            known = KnownNotes(connection.execute("SELECT fingerprint, text, start, end FROM notes"))
            new = [note for note in notes if not known.has(note[0], *note[2:])]
            connection.executemany("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)", new)

    def remove(self, numbers: Iterable[int], keep: Callable[[list[Note]], None]) -> None:
        """All of them or, if one is not there, none. They are given to `keep` before that counts."""
        with self.database.transaction() as connection:
            keep([_delete(connection, number) for number in dict.fromkeys(map(operator.index, numbers))])

    def put_back(self, number: int, note: Stored) -> None:
        """Under its old id, unless it has been written again meanwhile."""
        with self.database.transaction() as connection:
            own = connection.execute("SELECT fingerprint, text, start, end FROM notes WHERE text = ?", (note[2],))
            if not KnownNotes(own).has(note[0], *note[2:]):
                is_taken = connection.execute("SELECT 1 FROM notes WHERE id = ?", (number,)).fetchone()
                connection.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)", (None if is_taken else number, *note))


class KnownNotes:
    """Tells a new note from a copy of one, whose times a table may have rounded."""

    def __init__(self, notes: Iterable[tuple[str, str, float, float | None]] = ()) -> None:
        self._times: defaultdict[tuple, list[tuple[float, float]]] = defaultdict(list)
        for note in notes:
            self.add(*note)

    def has(self, content: str, text: str, start: float, end: float | None) -> bool:
        near = (times for by in (-1, 0, 1) for times in self._times.get((content, text, int(start) + by), ()))
        return any(abs(start - first) < SAME_TIME and abs((end or start) - last) < SAME_TIME for first, last in near)

    def add(self, content: str, text: str, start: float, end: float | None) -> bool:
        """Whether it was new."""
        if is_new := not self.has(content, text, start, end):
            self._times[content, text, int(start)].append((start, end or start))
        return is_new


def _checked(video: Entry, text: str, start: float, end: float | None) -> tuple[str, float, float | None]:
    if not 0 <= start < (math.inf if end is None else min(end, video.duration)) or start > video.duration:
        raise UsageError(f"A note must lie within its video's {video.duration:.1f} s, and end after it starts.")
    if not text.strip():
        raise UsageError("The note is empty. Say what happens.")
    return clean_sentence(text), float(start), end and float(min(end, video.duration))


def shifted(start: float, end: float | None, shift: float, duration: float) -> tuple[float, float | None] | None:
    """The part of a span, or a point, that then lies within a video. None if none does."""
    if shift:
        start, end = round(start + shift, 6), None if end is None else round(end + shift, 6)
    if end is None:
        return (start, None) if 0 <= start <= duration else None
    return (start, end) if (start := max(start, 0.0)) < (end := min(end, duration)) else None


def _insert(
    connection: Connection, number: int | None, video: Entry, values: tuple[str, float, float | None], digests: dict
) -> Note:
    row = number, video.fingerprint, video.path, *values
    inserted = connection.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)", row)
    return Note(inserted.lastrowid or 0, video.path, *values, fingerprint=portable(video.fingerprint, digests))


def _delete(connection: Connection, number: int) -> Note:
    row = 0 <= number < 2**63 and connection.execute("SELECT * FROM notes WHERE id = ?", (number,)).fetchone()
    if not row:
        raise TimespotError(f"There is no note {number}. It may have been deleted.", kind="no-such-note")
    connection.execute("DELETE FROM notes WHERE id = ?", (number,))
    _, content, path, text, start, end = row
    return Note(number, path, text, start, end, fingerprint=content)
