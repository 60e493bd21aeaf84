"""What has been deleted of people's own work, for 30 days. A thing is put here before it is deleted."""

import json
import time
from collections.abc import Callable, Container
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from sqlite3 import Connection

from timespot.store.collections import Collection, unquoted
from timespot.store.database import Database
from timespot.store.notes import Note
from timespot.store.step_lists import StepList
from timespot.store.tracks import is_writable

LASTS = 30 * 86400
"""Seconds."""

_SCHEMA = "CREATE TABLE items (id TEXT PRIMARY KEY, deleted REAL NOT NULL, record TEXT NOT NULL)"


@dataclass(frozen=True)
class Deleted:
    """A `note`, a `collection` or a `step_list` in the trash. The other two are None.

    Attributes:
        id: "note/ID", "collection/ID", "moment/COLLECTION/ID" or "list/ID".
        at: When it was deleted, in seconds since the epoch.
        position: If only one moment was taken out of the `collection`, which then holds just that: its place there.
    """

    id: str
    at: float
    note: Note | None = None
    collection: Collection | None = None
    position: int | None = None
    step_list: StepList | None = None


class Trash:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "trash.sqlite", _SCHEMA)

    def all(self) -> list[Deleted]:
        """The latest first."""
        self._expire()
        recent = "SELECT record FROM items WHERE deleted > ? ORDER BY deleted DESC"
        return _parsed(self.database.read(recent, time.time() - LASTS))

    def _expire(self) -> None:
        expired = self.database.read("SELECT 1 FROM items WHERE deleted <= ?", time.time() - LASTS)
        if expired and is_writable(self.database.path):
            self._put()

    def put_notes(self, notes: list[Note]) -> None:
        self._put(*(Deleted(f"note/{note.id}", time.time(), note) for note in notes))

    def put_moment(self, alone: Collection, position: int) -> None:
        self._put(Deleted(f"moment/{alone.id}/{alone.moments[0].id}", time.time(), None, alone, position))

    def put_collection(self, collection: Collection) -> None:
        """One that was made again under the same id joins what is here of the earlier."""
        key = f"collection/{collection.id}"
        earlier = _parsed(self.database.read("SELECT record FROM items WHERE id = ?", key))
        held = [*(each.collection for each in earlier if each.collection), collection]
        moments = {moment.id: moment for each in held for moment in each.moments}
        self._put(Deleted(key, time.time(), None, replace(collection, moments=list(moments.values()))))

    def put_list(self, step_list: StepList) -> None:
        self._put(Deleted(f"list/{step_list.id}", time.time(), step_list=step_list))

    def _put(self, *items: Deleted) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM items WHERE deleted <= ?", (time.time() - LASTS,))
            for item in items:
                _store(connection, item)

    def remove(self, item: Deleted) -> None:
        """Unless it has been deleted again since."""
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM items WHERE id = ? AND deleted = ?", (item.id, item.at))

    def empty(self) -> None:
        self._rewrite(lambda _: None)

    def erase(self, contents: Container[str], said: Container[str]) -> None:
        """All that is about those videos, and what quotes a narration that was `said` in them."""

        def left(item: Deleted) -> Deleted | None:
            if item.step_list:
                placements = [each for each in item.step_list.placements if each.content not in contents]
                return replace(item, step_list=replace(item.step_list, placements=placements))
            if item.collection:
                moments = [unquoted(each, (), said) for each in item.collection.moments if each.content not in contents]
                return replace(item, collection=replace(item.collection, moments=moments)) if moments else None
            return item if item.note and item.note.fingerprint not in contents else None

        self._rewrite(left)

    def _rewrite(self, change: Callable[[Deleted], Deleted | None]) -> None:
        if self.database.path.exists():
            with self.database.transaction() as connection:
                items = _parsed(connection.execute("SELECT record FROM items").fetchall())
                connection.execute("DELETE FROM items")
                for item in filter(None, map(change, items)):
                    _store(connection, item)


def _store(connection: Connection, item: Deleted) -> None:
    connection.execute("INSERT OR REPLACE INTO items VALUES (?, ?, ?)", (item.id, item.at, json.dumps(asdict(item))))


def _parsed(rows: list[tuple]) -> list[Deleted]:
    from pydantic import TypeAdapter  # slow to import

    return TypeAdapter(list[Deleted]).validate_python([json.loads(record) for (record,) in rows]) if rows else []
