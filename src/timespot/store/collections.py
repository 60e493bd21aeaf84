"""Named lists of moments that people have chosen. Like notes, they outlive `forget`.

The caller picks every id, so a change that is sent twice is made once.
"""

import json
from dataclasses import asdict, astuple, dataclass, field, replace
from pathlib import Path

from timespot.core.errors import TimespotError, UsageError
from timespot.core.spans import Evidence
from timespot.store.database import Database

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
    evidence: list[Evidence] = field(default_factory=list)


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
        self.database = Database(folder / "collections.sqlite", _SCHEMA, "Restore it from a backup, or move it away.")

    def all(self) -> list[Collection]:
        """The oldest first."""
        with self.database.reading() as connection:
            names = connection.execute("SELECT * FROM collections ORDER BY rowid").fetchall()
            moments = connection.execute("SELECT * FROM moments ORDER BY position, id").fetchall()
        found = {key: Collection(key, name, []) for key, name in names}
        for collection, _, *kept, origin in moments:
            found[collection].moments.append(replace(Kept(*kept), origin=_origin(origin)))
        return list(found.values())

    def name(self, collection: str, name: str) -> None:
        """Make a collection, or rename it."""
        if not (name := " ".join(name.split())):
            raise UsageError("Give the collection a name.")
        with self.database.transaction() as connection:
            upsert = "INSERT INTO collections VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET name = excluded.name"
            connection.execute(upsert, (collection, name))

    def delete(self, collection: str) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM moments WHERE collection = ?", (collection,))
            connection.execute("DELETE FROM collections WHERE id = ?", (collection,))

    def put(self, collection: str, moment: Kept, position: int | None) -> None:
        """Add a moment or change it. Without a position, a new one goes last and an old one stays where it is."""
        with self.database.transaction() as connection:
            if not connection.execute("SELECT 1 FROM collections WHERE id = ?", (collection,)).fetchone():
                cause = "That collection has been deleted, perhaps in another window."
                raise TimespotError(cause, kind="no-such-collection")
            rows = connection.execute("SELECT id FROM moments WHERE collection = ? ORDER BY position", (collection,))
            order = [key for (key,) in rows]
            if position is None:
                position = order.index(moment.id) if moment.id in order else len(order)
            order = [key for key in order if key != moment.id]
            order.insert(position, moment.id)
            if len(order) > MAX_MOMENTS:
                raise UsageError(f"A collection holds up to {MAX_MOMENTS:,} moments. Start another.")
            origin = json.dumps(moment.origin and asdict(moment.origin))
            row = collection, position, *astuple(moment)[:-1], origin
            connection.execute("INSERT OR REPLACE INTO moments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            places = [(place, collection, key) for place, key in enumerate(order)]
            connection.executemany("UPDATE moments SET position = ? WHERE collection = ? AND id = ?", places)

    def remove(self, collection: str, moment: str) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM moments WHERE collection = ? AND id = ?", (collection, moment))

    def pass_on(self, content: str, to: str) -> None:
        """Give one content's moments to another, in which their times hold too."""
        if self.database.read("SELECT 1 FROM moments WHERE fingerprint = ?", content):
            with self.database.transaction() as connection:
                connection.execute("UPDATE moments SET fingerprint = ? WHERE fingerprint = ?", (to, content))


def _origin(stored: str) -> Origin | None:
    fields = json.loads(stored)
    return Origin(**fields | {"evidence": [Evidence(**reason) for reason in fields["evidence"]]}) if fields else None
