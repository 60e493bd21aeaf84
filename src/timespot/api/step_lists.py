"""Named lists of steps, with people's corrections in each video."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from timespot.api.collections import one_named
from timespot.api.videos import VideoName, entry_of, path_of
from timespot.core.arguments import public_class
from timespot.core.errors import UsageError
from timespot.core.files import PathLike
from timespot.core.progress import Progress, silent
from timespot.notes.corrections import around_approved, as_notes, identified, written
from timespot.notes.step_lists import as_steps
from timespot.search import ZERO_SHOT, Model, Searcher
from timespot.store.conflicts import merged
from timespot.store.folder import LibraryFolder
from timespot.store.notes import Note
from timespot.store.step_lists import ListedStep, Noted, PlacedStep, Placement, StepList


@public_class
class StepLists:
    """A library's lists of steps, as `Library.step_lists`. One list may be placed and corrected in many videos.

    A call that is told how its caller has `seen` the list keeps what others have changed since. If both changed the
    same thing, it changes nothing and raises an error of the kind "conflict".

    Example:
        >>> morning = library.step_lists.save("Morning", ["take the red mug", "open the blue door"])
        >>> mug, door = library.step_lists.named("Morning").steps
        >>> placed = library.step_lists.correct(morning, "day one", {mug.id: timespot.PlacedStep(5, 12)})
        >>> placed = library.step_lists.place(morning, "day one")
        >>> placed.steps[mug.id].start, placed.steps[door.id].corrected
        (5, False)
        >>> library.step_lists.delete(morning)
    """

    def __init__(self, folder: LibraryFolder, searcher: Searcher) -> None:
        self._folder, self._searcher = folder, searcher

    def all(self) -> list[StepList]:
        """Every list, the oldest first."""
        return self._folder.step_lists.all()

    def named(self, name: str) -> StepList:
        """The one list with that id or name."""
        return one_named(self.all(), name, "list")

    def save(
        self,
        name: str,
        steps: PathLike | Sequence[str] | Sequence[ListedStep],
        step_list: str | None = None,
        *,
        seen: StepList | None = None,
    ) -> str:
        """Make a list, or change the one with that id. Returns its id.

        The `steps` are as for `Library.steps`; one that is moved or reworded keeps its corrections. Or they are
        `ListedStep`s, whose ids say which is which.
        """
        if not (name := " ".join(name.split())):
            raise UsageError("Give the list a name.")
        key = step_list or uuid.uuid4().hex
        if isinstance(steps, Sequence) and (given := [step for step in steps if isinstance(step, ListedStep)]):
            if len({step.id for step in given}) < len(steps):
                raise UsageError("Each step needs an id of its own.")
            listed = list(map(ListedStep, (step.id for step in given), as_steps(step.text for step in given)))
        else:
            old = seen or next((each for each in self.all() if each.id == key), None)
            listed = identified(as_steps(steps), old.steps if old else [])  # type: ignore[arg-type]
        self._folder.step_lists.save(StepList(key, name, listed), seen)
        return key

    def delete(self, step_list: str) -> None:
        """Move the list with that id to the trash. The notes that were made of it stay."""
        self._folder.step_lists.delete(step_list, self._folder.trash.put_list)

    def place(
        self,
        step_list: str,
        video: VideoName,
        *,
        model: PathLike | Model = ZERO_SHOT,
        judge: str | None = None,
        judge_model: str | None = None,
        budget: float | None = None,
        progress: Progress = silent,
    ) -> Placement:
        """Place the list with that id in a video, in its order, and store that. The rest is as for `Library.steps`.

        A step that has been corrected or accepted there stays where it is, and the others give way to it.
        """
        asked, entry = self.named(step_list), self._folder.videos.named(path_of(self._folder, video))
        (found,) = self._searcher.steps(
            {entry: [step.text for step in asked.steps]},
            model=model,
            channels=None,
            in_order=True,
            judge=judge,
            judge_model=judge_model,
            budget=budget,
            progress=progress,
        )
        by_id = dict(zip((step.id for step in asked.steps), found, strict=True))

        def change(now: StepList, old: Placement) -> Placement:
            return replace(old, steps=around_approved(now.steps, old, by_id), verdict=found.verdict)

        with self._folder.writing():
            return self._folder.step_lists.change(asked.id, entry_of(self._folder, entry.id), change)

    def correct(
        self,
        step_list: str,
        video: VideoName,
        steps: Mapping[str, PlacedStep | None],
        *,
        seen: Mapping[str, PlacedStep | None] | None = None,
    ) -> Placement:
        """Set where some steps of the list with that id lie in a video, by their ids. None takes a place back."""
        entry = entry_of(self._folder, video)
        if any(step and (not step.is_valid or (step.start or 0) >= entry.duration) for step in steps.values()):
            raise UsageError(f"A step must lie within its video's {entry.duration:.1f} s, and end after it starts.")

        def change(_: StepList, old: Placement) -> Placement:
            before = old.steps if seen is None else seen
            new = {key: merged("That step", before.get(key), step, old.steps.get(key)) for key, step in steps.items()}
            return replace(old, steps={key: step for key, step in {**old.steps, **new}.items() if step})

        return self._folder.step_lists.change(step_list, entry, change)

    def accept(self, step_list: str, video: VideoName) -> list[tuple[Note | None, Note | None]]:
        """Store a note for each step of the list with that id that was done in a video. None is ever doubled.

        The notes of an earlier call follow their steps, apart from words or times that have been edited in them.

        Returns:
            Each note that it changed, before and after. A new one was None, and that of a skipped step becomes None.
        """
        notes, changes = self._folder.notes, list[tuple[Note | None, Note | None]]()
        self._folder.videos.check_takes_notes(entry := entry_of(self._folder, video))
        others = (placed for each in self.all() if each.id != step_list for placed in each.placements)
        theirs = {noted.note for placed in others for noted in placed.noted}

        def change(now: StepList, old: Placement) -> Placement:
            noted = []
            for step, before, wanted in as_notes(now.steps, old, _by_content(notes.all())[entry.fingerprint]):
                after = before
                if wanted != written(before):
                    after = notes.save(entry, *wanted, before) if wanted else None
                    if before and not after:
                        notes.remove([before.id], self._folder.trash.put_notes)
                    changes.append((before, after))
                placed = old.steps[step.id]
                if after and after.id not in theirs and placed.start is not None and placed.end:
                    noted.append(Noted(step.id, after.id, step.text, placed.start, min(placed.end, entry.duration)))
            return replace(old, noted=[*(each for each in old.noted if each not in noted), *noted])

        self._folder.step_lists.change(step_list, entry, change)
        self._searcher.prepare_notes()
        return changes

    def accepted(self) -> list[tuple[str, str]]:
        """The id of a list and the content of a video, wherever it has notes and `accept` would change none."""
        lists, found = self.all(), []
        notes = _by_content(self._folder.notes.all() if lists else ())
        for each in lists:
            for placed in each.placements:
                pairs = [(written(note), due) for _, note, due in as_notes(each.steps, placed, notes[placed.content])]
                if any(now for now, _ in pairs) and all(now == due for now, due in pairs):
                    found.append((each.id, placed.content))
        return found


def _by_content(notes: Iterable[Note]) -> dict[str, list[Note]]:
    found = defaultdict(list)
    for note in notes:
        found[note.fingerprint.partition(":")[0]].append(note)
    return found
