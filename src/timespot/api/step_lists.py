"""Named lists of steps, with people's corrections in each video."""

import os
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from timespot.api.collections import one_named
from timespot.api.runs import Runs, stored_run
from timespot.api.videos import VideoName, entry_of, path_of
from timespot.core.arguments import public_class
from timespot.core.errors import UsageError
from timespot.core.files import PathLike
from timespot.core.progress import Progress, silent
from timespot.media.discovery.walk import recording_order
from timespot.notes.corrections import around_approved, as_notes, identified, written
from timespot.notes.step_lists import as_steps
from timespot.search import ZERO_SHOT, Model, Searcher, Steps
from timespot.search.notes import notebook
from timespot.store.catalogue import Entry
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
        >>> runs = library.step_lists.place(morning, "footage")
        >>> len(runs), runs[0][0].start
        (2, 5)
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
        videos: VideoName | Iterable[VideoName],
        *,
        model: PathLike | Model = ZERO_SHOT,
        in_order: bool = False,
        judge: str | None = None,
        judge_model: str | None = None,
        budget: float | None = None,
        progress: Progress = silent,
    ) -> Runs:
        """Place the list with that id in some videos, store that, and give its `runs`.

        A step that has been corrected or accepted stays where it is, and the others give way to it. The list's other
        runs teach too, and each correction does so as a note would. So after one, place the other runs again.
        The other arguments are as for `Library.runs`.
        """
        asked, names = self.named(step_list), [videos] if isinstance(videos, str | os.PathLike | int) else videos
        sentences, runs = [step.text for step in asked.steps], self._runs(asked)
        wanted = self._searcher.by_video((path_of(self._folder, name), sentences) for name in names)
        contents = {entry.fingerprint for entry in wanted}
        others = [entry for entry in runs if entry.fingerprint not in contents and entry.state() != "changed"]
        corrected = [
            notebook.Noted(placement.content, step.text, placed.start, placed.end)
            for placement in runs.values()
            for step in asked.steps
            if (placed := placement.steps.get(step.id)) and placed.corrected and placed.start is not None
        ]
        found = self._searcher.steps(
            wanted | dict.fromkeys(others, sentences),
            model=model,
            channels=None,
            in_order=in_order,
            judge=judge,
            judge_model=judge_model,
            budget=budget,
            progress=progress,
            corrected=corrected,
            only_teaching=others,
        )

        def change(run: Steps, now: StepList, old: Placement) -> Placement:
            if not old.steps and any(each.content == old.content for each in asked.placements):
                return old  # it has been taken out of the list meanwhile
            by_id = dict(zip((step.id for step in asked.steps), run, strict=True))
            return replace(old, steps=around_approved(now.steps, old, by_id), verdict=run.verdict)

        with self._folder.writing():
            for entry, run in zip(wanted, found, strict=True):
                self._folder.step_lists.change(asked.id, entry_of(self._folder, entry.id), partial(change, run))
        return self.runs(asked.id)

    def runs(self, step_list: str) -> Runs:
        """Compare the videos in which all of the list with that id has been placed, with their corrections."""
        asked = self.named(step_list)
        wanted, runs = {step.id for step in asked.steps}, self._runs(asked).items()
        return Runs([stored_run(asked.steps, each, video.path) for video, each in runs if wanted <= each.steps.keys()])

    def _runs(self, step_list: StepList) -> dict[Entry, Placement]:
        videos = self._folder.catalogue.ready_contents()
        held = ((videos[each.content], each) for each in step_list.placements if each.content in videos)
        return dict(sorted(held, key=lambda run: recording_order(Path(run[0].path))))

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

        def one(key: str, stored: PlacedStep | None) -> PlacedStep | None:
            before = stored if seen is None else seen.get(key)
            is_contested = any(step and step.corrected for step in (before, stored))  # and not merely placed again
            return merged("That step", before, steps[key], stored) if is_contested else steps[key]

        def change(_: StepList, old: Placement) -> Placement:
            new = {key: one(key, old.steps.get(key)) for key in steps}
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
