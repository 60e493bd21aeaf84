"""Named lists of moments that people have chosen. Like notes, they outlive `forget`.

The caller picks every id, so a change that is sent twice is made once.
"""

import json
from collections.abc import Callable, Container, Iterable
from dataclasses import asdict, astuple, dataclass, field, replace
from pathlib import Path
from sqlite3 import Connection

from timespot.core.errors import TimespotError, UsageError
from timespot.core.spans import LIKE_NOTE, NOTES, Evidence, LikeNote
from timespot.store.catalogue import Entry
from timespot.store.conflicts import merged
from timespot.store.database import Database
from timespot.store.notes import shifted

MAX_MOMENTS = 1000
"""In one collection."""

_SCHEMA = """CREATE TABLE collections (id TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE moments (
    collection TEXT NOT NULL, position INTEGER NOT NULL, id TEXT NOT NULL, fingerprint TEXT NOT NULL,
    path TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL, text TEXT NOT NULL, origin TEXT NOT NULL,
    PRIMARY KEY (collection, id)
)"""


@dataclass(frozen=True)
class Origin:
    """The result that a moment was kept from.

    Attributes:
        query: What was searched for.
        start: This and the rest are as the search gave them.
    """

    query: str
    start: float
    end: float
    score: float | None = None
    evidence: list[LikeNote | Evidence] = field(default_factory=list)


@dataclass(frozen=True)
class Kept:
    """A moment in a collection.

    Attributes:
        id: Any text that no other moment of the collection has.
        content: The video's fingerprint.
        video: Its path, which is only for showing where it was, should it leave the library.
        start: Seconds.
        end: Seconds.
        text: What it is called.
        origin: The result that it was kept from, if any.
    """

    id: str
    content: str
    video: str
    start: float
    end: float
    text: str = ""
    origin: Origin | None = None


@dataclass(frozen=True)
class Collection:
    """A named list of moments.

    Attributes:
        id: Any text that no other collection has.
        moments: In the order that they were put in.
    """

    id: str
    name: str
    moments: list[Kept]


class Collections:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "collections.sqlite", _SCHEMA)

    def all(self) -> list[Collection]:
        """The oldest first."""
        with self.database.reading() as connection:
            return _collections(connection)

    def name(self, collection: str, name: str, seen: str | None) -> None:
        """Make a collection, or rename it."""
        if not (name := " ".join(name.split())):
            raise UsageError("Give the collection a name.")
        with self.database.transaction() as connection:
            if seen is not None:
                name = merged("The collection's name", " ".join(seen.split()), name, _name(connection, collection))
            upsert = "INSERT INTO collections VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET name = excluded.name"
            connection.execute(upsert, (collection, name))

    def delete(self, collection: str, keep: Callable[[Collection], None]) -> None:
        """It is first given to `keep`."""
        with self.database.transaction() as connection:
            for found in _collections(connection, collection):
                keep(found)
            connection.execute("DELETE FROM moments WHERE collection = ?", (collection,))
            connection.execute("DELETE FROM collections WHERE id = ?", (collection,))

    def put(self, collection: str, moment: Kept, position: int | None, seen: Kept | None = None) -> Kept:
        """Add a moment or change it. Without a position, a new one goes last and an old one stays where it is."""
        with self.database.transaction() as connection:
            _name(connection, collection)
            if seen:
                moment = _changed(seen, moment, _collections(connection, collection)[0])
            rows = connection.execute("SELECT id FROM moments WHERE collection = ? ORDER BY position", (collection,))
            order = [key for (key,) in rows]
            if position is None:
                position = order.index(moment.id) if moment.id in order else len(order)
            order = [key for key in order if key != moment.id]
            order.insert(position, moment.id)
            if len(order) > MAX_MOMENTS:
                raise UsageError(f"A collection holds up to {MAX_MOMENTS:,} moments. Start another.")
            _store(connection, collection, position, moment)
            places = [(place, collection, key) for place, key in enumerate(order)]
            connection.executemany("UPDATE moments SET position = ? WHERE collection = ? AND id = ?", places)
        return moment

    def remove(self, collection: str, moment: str, keep: Callable[[Collection, int], None]) -> None:
        """`keep` is first given the collection with only that moment, and its position."""
        with self.database.transaction() as connection:
            for found in _collections(connection, collection):
                for position, kept in enumerate(found.moments):
                    if kept.id == moment:
                        keep(replace(found, moments=[kept]), position)
            connection.execute("DELETE FROM moments WHERE collection = ? AND id = ?", (collection, moment))

    def move(self, content: str, to: Entry, shift: float) -> tuple[int, int]:
        """As `Notes.move`."""
        if not self.database.read("SELECT 1 FROM moments WHERE fingerprint = ?", content):
            return 0, 0
        with self.database.transaction() as connection:
            own = "SELECT rowid, start, end, origin FROM moments WHERE fingerprint = ?"
            rows = connection.execute(own, (content,)).fetchall()
            fitting = [(row, times) for row in rows if (times := shifted(row[1], row[2], shift, to.duration))]
            for (row, *_, stored), times in fitting:
                if origin := _origin(stored):
                    stored = _dumped(
                        replace(origin, start=max(0, origin.start + shift), end=max(0, origin.end + shift))
                    )
                update = "UPDATE moments SET fingerprint = ?, path = ?, start = ?, end = ?, origin = ? WHERE rowid = ?"
                connection.execute(update, (to.fingerprint, to.path, *times, stored, row))
        return len(fitting), len(rows) - len(fitting)

    def merge(self, collections: Iterable[Collection]) -> int:
        """Add the collections and moments whose ids are new. Gives how many moments."""
        added = 0
        with self.database.transaction() as connection:
            for each in collections:
                connection.execute("INSERT OR IGNORE INTO collections VALUES (?, ?)", (each.id, each.name))
                there = dict(connection.execute("SELECT id, position FROM moments WHERE collection = ?", (each.id,)))
                new = {moment.id: moment for moment in each.moments if moment.id not in there}
                if len(there) + len(new) > MAX_MOMENTS:
                    raise TimespotError(f"The collection {each.name!r} would hold over {MAX_MOMENTS:,} moments.")
                for position, moment in enumerate(new.values(), max(there.values(), default=-1) + 1):
                    _store(connection, each.id, position, moment)
                added += len(new)
        return added

    def strip(self, contents: Container[str], said: Container[str]) -> None:
        """Apply `unquoted` to every moment, and leave no trace of earlier versions in the file's free pages."""
        if self.database.path.exists():
            with self.database.transaction() as connection:
                for collection, position, *kept, origin in connection.execute("SELECT * FROM moments").fetchall():
                    moment = replace(Kept(*kept), origin=_origin(origin))
                    _store(connection, collection, position, unquoted(moment, contents, said))
                connection.executescript("VACUUM")


def unquoted(moment: Kept, contents: Container[str], said: Container[str]) -> Kept:
    """Without the evidence that quotes those videos, or a narration that was `said` in them."""
    if not moment.origin:
        return moment
    evidence = [] if moment.content in contents else moment.origin.evidence
    kept = [reason for reason in evidence if reason.channel not in (NOTES, LIKE_NOTE) or reason.text not in said]
    return replace(moment, origin=replace(moment.origin, evidence=kept))


def _collections(connection: Connection, key: str | None = None) -> list[Collection]:
    """All, or the one with that id."""
    names = connection.execute("SELECT * FROM collections WHERE id = coalesce(?, id) ORDER BY rowid", (key,))
    found = {own: Collection(own, name, []) for own, name in names}
    moments = "SELECT * FROM moments WHERE collection = coalesce(?, collection) ORDER BY position, id"
    for collection, _, *kept, origin in connection.execute(moments, (key,)):
        own = found.setdefault(collection, Collection(collection, "Recovered", []))  # damage has taken its name
        own.moments.append(replace(Kept(*kept), origin=_origin(origin)))
    return list(found.values())


def _name(connection: Connection, collection: str) -> str:
    for (name,) in connection.execute("SELECT name FROM collections WHERE id = ?", (collection,)).fetchall():
        return name
    raise TimespotError("That collection has been deleted, perhaps in another window.", kind="no-such-collection")


def _changed(seen: Kept, wanted: Kept, collection: Collection) -> Kept:
    """The stored moment, with the bounds and the text that its caller has changed."""
    if not (stored := next((each for each in collection.moments if each.id == wanted.id), None)):
        raise TimespotError("That moment has been removed, perhaps in another window.", kind="no-such-moment")
    start, end = merged("The moment", *((each.start, each.end) for each in (seen, wanted, stored)))
    return replace(stored, start=start, end=end, text=merged("The moment's label", seen.text, wanted.text, stored.text))


def _store(connection: Connection, collection: str, position: int, moment: Kept) -> None:
    row = collection, position, *astuple(replace(moment, origin=None))[:-1], _dumped(moment.origin)
    connection.execute("INSERT OR REPLACE INTO moments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def _dumped(origin: Origin | None) -> str:
    return json.dumps(origin and asdict(origin))


def _origin(stored: str) -> Origin | None:
    if not (fields := json.loads(stored)):
        return None
    evidence = [(LikeNote if "start" in reason else Evidence)(**reason) for reason in fields["evidence"]]
    return Origin(**fields | {"evidence": evidence})
