"""What placing steps in several videos gives."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import compress
from pathlib import Path
from typing import Any

from timespot.api.videos import VideoName
from timespot.core.errors import UsageError
from timespot.core.files import PathLike
from timespot.core.spans import Moment, Step
from timespot.exporting.runs import table_output, write_runs
from timespot.exporting.selections import short_names
from timespot.notes.step_lists import as_steps
from timespot.search.steps.find import Steps
from timespot.search.steps.lengths import compared, keyed, worth_counting
from timespot.search.steps.reordering import displaced
from timespot.store.step_lists import ListedStep, Placement


class Runs(list[Steps]):
    """The `Steps` of each video.

    Attributes:
        steps: The `StepLengths` of each step, in the list's order.
        names: For each run, as much of the end of its path as tells it from the others.
        counted: For each run, whether it is in those figures. Unless none has a match, it must have one.
        table: For each run, its `Step` for each of `steps`; or None where its own list lacks that.
    """

    def __init__(self, runs: Sequence[Steps]) -> None:
        self.counted = worth_counting(runs)
        marked, lengths = compared(runs, self.counted)
        super().__init__(marked)
        self.steps, self.names = list(lengths.values()), short_names([run.video for run in runs])
        self.table: list[list[Step | None]] = [list(map(dict(keyed(run)).get, lengths)) for run in marked]

    def step(self, number: int) -> list[Moment]:
        """One step, counted from 1, in each counted run that has it. `timespot.export` takes them."""
        check_step(number, len(self.steps))
        return [
            Moment(run.video, step.start, step.end, step.score, step.match, query=f"{name}: {step.text}")
            for run, name, row in compress(zip(self, self.names, self.table, strict=True), self.counted)
            if (step := row[number - 1]) and step.start is not None and step.end is not None
        ]

    def export(self, out: PathLike, *, force: bool = False) -> None:
        """Write a table: .csv, with a row for each step of each run; or .xlsx, which also has runs by steps."""
        with table_output(Path(out), force).writing():
            write_runs(self, Path(out))

    def as_json(self) -> dict[str, Any]:
        """What `timespot steps --json` prints for several videos, as plain data."""
        runs = [run.as_json() | {"counted": counts} for run, counts in zip(self, self.counted, strict=True)]
        return {"runs": runs, "steps": list(map(asdict, self.steps))}


def stored_run(steps: Sequence[ListedStep], placement: Placement, video: str) -> Steps:
    """From a placement that has them all. The list fits where a person has placed one of its steps."""
    placed = [placement.steps[step.id] for step in steps]
    starts = {number: each.start for number, each in enumerate(placed) if each.start is not None}
    moved, approved = displaced(sorted(starts, key=starts.__getitem__)), placement.approved()
    found = (
        Step(step.text, each.start, each.end, each.score, each.match and n in starts, out_of_order=n in moved)
        for n, (step, each) in enumerate(zip(steps, placed, strict=True))
    )
    fits = any(steps[number].id in approved for number in starts)
    return Steps(found, "found" if fits else placement.verdict or "unsure", video=video)


def check_step(number: int, steps: int) -> None:
    if not 1 <= number <= steps:
        raise UsageError(f"The steps are numbered from 1 to {steps}; there is no {number}.")


def lists_for(
    videos: VideoName | Iterable[VideoName] | Mapping[Any, PathLike | Sequence[str]],
    steps: PathLike | Sequence[str] | None,
) -> list[tuple[VideoName, list[str]]]:
    """Each name with its sentences."""
    if isinstance(videos, Mapping) and steps is None:
        return [(name, as_steps(own)) for name, own in videos.items()]
    if isinstance(videos, Mapping) or steps is None:
        raise UsageError("Give videos and their steps, or one mapping from each video to its own steps.")
    sentences = as_steps(steps)
    return [(name, sentences) for name in ([videos] if isinstance(videos, str | os.PathLike | int) else videos)]
