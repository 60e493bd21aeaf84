"""Named lists of steps, and where each step lies in each video. Like collections, they outlive `forget`.

A step is known by its id, so its corrections hold in every video when the list is reworded, reordered or extended.
"""

import json
import math
from collections.abc import Callable, Container, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from timespot.core.errors import TimespotError
from timespot.core.grounder import Verdict
from timespot.store.catalogue import Entry
from timespot.store.conflicts import merged
from timespot.store.database import Database
from timespot.store.notes import shifted

_SCHEMA = """CREATE TABLE lists (id TEXT PRIMARY KEY, name TEXT NOT NULL, steps TEXT NOT NULL);
CREATE TABLE placements (
    list TEXT NOT NULL, content TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (list, content)
)"""


@dataclass(frozen=True)
class ListedStep:
    """A step of a `StepList`. Its `id` lasts when its `text` is reworded."""

    id: str
    text: str


@dataclass(frozen=True)
class PlacedStep:
    """When a step was done in one video, in seconds. A skipped one has None for `start` and `end`.

    Attributes:
        match: Whether those times can be relied on.
        corrected: Whether a person has set them. Placing the list again leaves such a step alone.
        score: As for a `Step`; 1 if it is corrected.
    """

    start: float | None
    end: float | None
    match: bool = True
    corrected: bool = True
    score: float = 1.0

    @property
    def is_valid(self) -> bool:
        """Whether it is skipped, or ends after it starts; and its score is a probability."""
        if not 0 <= self.score <= 1:
            return False
        if self.start is None or self.end is None:
            return self.start is self.end
        return 0 <= self.start < self.end < math.inf


class Noted(NamedTuple):
    """A step as it was once accepted. `note` is the id of its note, or 0 if that is another library's."""

    step: str
    note: int
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Placement:
    """A list of steps in one video.

    Attributes:
        content: The video's fingerprint.
        video: Its path, which is only for showing where it was, should it leave the library.
        steps: By a step's id. One that is not placed yet is absent. One that has left the list stays, should it return.
        verdict: Whether the list fitted, when it was last placed.
        noted: What `StepLists.accept` has written, by which it tells its own notes from edited ones.
    """

    content: str
    video: str
    steps: dict[str, PlacedStep] = field(default_factory=dict)
    verdict: Verdict | None = None
    noted: list[Noted] = field(default_factory=list)

    def approved(self) -> dict[str, PlacedStep]:
        """The steps that a person has corrected or accepted."""
        accepted = {each.step for each in self.noted}
        return {key: step for key, step in self.steps.items() if step.corrected or key in accepted}


@dataclass(frozen=True)
class StepList:
    """A named list of steps, with a `Placement` for each video in which it has been placed."""

    id: str
    name: str
    steps: list[ListedStep]
    placements: list[Placement] = field(default_factory=list)


class StepLists:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "steps.sqlite", _SCHEMA)

    def all(self) -> list[StepList]:
        """The oldest first."""
        with self.database.reading() as connection:
            return _lists(connection)

    def save(self, wanted: StepList, seen: StepList | None) -> None:
        """Make a list, or change its name and steps."""
        with self.database.transaction() as connection:
            if seen:
                stored = _one(connection, wanted.id)
                name = merged("The list's name", seen.name, wanted.name, stored.name)
                wanted = StepList(wanted.id, name, merged("The list", seen.steps, wanted.steps, stored.steps))
            upsert = "INSERT INTO lists VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET name = ?2, steps = ?3"
            connection.execute(upsert, _row(wanted))

    def delete(self, key: str, keep: Callable[[StepList], None]) -> None:
        """It is first given to `keep`."""
        with self.database.transaction() as connection:
            for found in _lists(connection, key):
                keep(found)
            connection.execute("DELETE FROM placements WHERE list = ?", (key,))
            connection.execute("DELETE FROM lists WHERE id = ?", (key,))

    def change(self, key: str, video: Entry, change: Callable[[StepList, Placement], Placement]) -> Placement:
        """One placement, which nobody else changes meanwhile."""
        with self.database.transaction() as connection:
            step_list = _one(connection, key)
            _store(connection, key, changed := change(step_list, _placement(step_list, video.fingerprint, video.path)))
        return changed

    def move(self, content: str, to: Entry, shift: float) -> None:
        """As `Notes.move`. A step that has been corrected in both videos stays with each."""
        if not self.database.read("SELECT 1 FROM placements WHERE content = ?", content):
            return
        with self.database.transaction() as connection:
            for each in _lists(connection):
                old = _placement(each, content)
                there = _placement(each, to.fingerprint) if content != to.fingerprint else Placement(content, "")
                moved = carried(old, to.fingerprint, to.path, shift, to.duration)
                gone = moved.steps.keys() - there.approved().keys()
                left = {key: step for key, step in old.steps.items() if key not in gone}
                _store(connection, each.id, replace(old, steps=left))
                if moved.steps:
                    _store(connection, each.id, replace(_joined(there, moved), video=to.path))

    def merge(self, lists: Iterable[StepList]) -> int:
        """Add the lists whose ids are new, and the places that the others lack. Gives how many lists."""
        added = 0
        with self.database.transaction() as connection:
            for each in lists:
                added += connection.execute("INSERT OR IGNORE INTO lists VALUES (?, ?, ?)", _row(each)).rowcount
                for theirs in each.placements:
                    ours = _placement(_one(connection, each.id), theirs.content, theirs.video)
                    _store(connection, each.id, _joined(ours, theirs))
        return added

    def strip(self, contents: Container[str]) -> None:
        """Apply `approved_only` to every list."""
        if self.database.path.exists():
            with self.database.transaction() as connection:
                for each in _lists(connection):
                    for placement in approved_only(each, contents).placements:
                        _store(connection, each.id, placement)


def approved_only(step_list: StepList, contents: Container[str]) -> StepList:
    """Without what was only worked out from those videos' pictures."""
    placements = [
        replace(each, steps=each.approved(), verdict=None) if each.content in contents else each
        for each in step_list.placements
    ]
    return replace(step_list, placements=placements)


def carried(placement: Placement, content: str, path: str, shift: float, duration: float) -> Placement:
    """In another video, with the steps that then lie within it."""
    steps = {}
    for key, step in placement.steps.items():
        if times := (None, None) if step.start is None else shifted(step.start, step.end, shift, duration):
            steps[key] = replace(step, start=times[0], end=times[1])
    noted = [
        each._replace(start=times[0], end=times[1] or 0)
        for each in placement.noted
        if (times := shifted(each.start, each.end, shift, duration))
    ]
    return Placement(content, path, steps, placement.verdict, noted)


def _joined(ours: Placement, theirs: Placement) -> Placement:
    """A person's word counts before the model's, and then ours before theirs."""
    steps = theirs.steps | ours.steps | theirs.approved() | ours.approved()
    noted = list(dict.fromkeys([*theirs.noted, *ours.noted]))
    return replace(ours, steps=steps, verdict=ours.verdict or theirs.verdict, noted=noted)


def _placement(step_list: StepList, content: str, path: str = "") -> Placement:
    return next((each for each in step_list.placements if each.content == content), Placement(content, path))


def _one(connection: Connection, key: str) -> StepList:
    for found in _lists(connection, key):
        return found
    raise TimespotError("That list of steps has been deleted, perhaps in another window.", kind="no-such-list")


def _lists(connection: Connection, key: str | None = None) -> list[StepList]:
    """All, or the one with that id."""
    rows = connection.execute("SELECT * FROM lists WHERE id = coalesce(?, id) ORDER BY rowid", (key,))
    found = {own: StepList(own, name, [ListedStep(*step) for step in json.loads(steps)]) for own, name, steps in rows}
    for own, _, record in connection.execute("SELECT * FROM placements WHERE list = coalesce(?, list)", (key,)):
        fields = json.loads(record)
        fields["steps"] = {step: PlacedStep(**placed) for step, placed in fields["steps"].items()}
        fields["noted"] = list(map(Noted._make, fields["noted"]))
        found.setdefault(own, StepList(own, "Recovered", [])).placements.append(Placement(**fields))  # after damage
    return list(found.values())


def _row(step_list: StepList) -> tuple[str, str, str]:
    return step_list.id, step_list.name, json.dumps([[step.id, step.text] for step in step_list.steps])


def _store(connection: Connection, key: str, placement: Placement) -> None:
    connection.execute("DELETE FROM placements WHERE list = ? AND content = ?", (key, placement.content))
    if placement.steps:
        row = key, placement.content, json.dumps(asdict(placement))
        connection.execute("INSERT INTO placements VALUES (?, ?, ?)", row)
