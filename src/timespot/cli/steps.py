"""The command that places a list of steps, in one video or in several."""

from collections.abc import Sequence
from itertools import compress, pairwise
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import timespot
from timespot.cli import options, output
from timespot.cli.exporting import check_export, export_results
from timespot.cli.output import print_line, print_table
from timespot.core.clock import format_time
from timespot.core.errors import UsageError
from timespot.core.spans import Step

app = Typer()

_LEAST_PAUSE = 1.0  # seconds; a shorter one is within the error of the bounds
_FITTING = {
    "found": "The list fits this video.",
    "unsure": "Unsure whether the list fits this video: these are best guesses.",
    "absent": "The list does not fit this video.",
}
_MARKS = {"?": "unsure", "~": "out of order", "+": "unusually long", "-": "unusually short"}
_ACROSS = 10  # steps in one table of runs


@app.command()
def steps(
    videos: Annotated[list[Path], Argument(metavar="VIDEO...", help="Files, folders, or names in the library.")],
    steps: Annotated[Path, Argument(help="A text file with one step a line, numbered or not; or a table.")],
    model: options.ModelName = "zero-shot",
    channels: Annotated[
        list[str] | None, Option("--in", metavar="picture,notes", help="picture leaves the notes out. [default: both]")
    ] = None,
    in_order: Annotated[bool, Option("--in-order", help="Place no step out of the list's order.")] = False,
    plot: Annotated[Path | None, Option(help="Draw the steps on a timeline to this picture.")] = None,
    export: options.Export = None,
    step: Annotated[
        int | None, Option(metavar="NUMBER", help="Export this step of all the runs. Else they go to .csv or .xlsx.")
    ] = None,
    pad: options.Pad = 0.0,
    force: options.Force = False,
    library: options.LibraryPath = None,
    encoder: options.Encoder = None,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
    budget: options.Budget = None,
    as_json: options.AsJson = False,
) -> None:
    """Find when each step of a recipe or procedure began and ended. Given several videos, compare the runs."""
    from timespot.api.front_ends import as_steps, check_step, table_output

    video, are_runs = videos[0], len(videos) > 1 or videos[0].is_dir()
    if step is not None and not (are_runs and export):
        raise UsageError("--step chooses what is exported of several runs. Give several videos, and --export FILE.")
    if is_table := are_runs and export is not None and step is None:
        table_output(export or Path(), force, [steps, *videos])
    if is_table and pad:
        raise UsageError("A table of runs has the steps' own times. --pad goes with --step.")
    check_export(None if is_table else export, pad, force, library, steps, *videos)
    if not are_runs:
        with output.progress_shown() as progress:
            found = timespot.steps(**options.passed_on(locals(), timespot.steps))
        output.print_json(found.as_json()) if as_json else _print_steps(found)
        export_results(found, export, pad, force, library, video=found.video, title=steps.stem)
        return
    sentences = as_steps(steps)
    check_step(1 if step is None else step, len(sentences))
    with output.progress_shown() as progress:
        runs = timespot.runs(**options.passed_on(locals() | {"steps": sentences}, timespot.runs, timespot.Library.runs))
    output.print_json(runs.as_json()) if as_json else _print_runs(runs)
    if step is not None:
        export_results(runs.step(step), export, pad, force, library)
    elif export:
        runs.export(export, force=force)
        output.tell(f"Wrote {export}.")


def _print_steps(steps: "timespot.Steps") -> None:
    rows = list[Sequence[str]]()
    spans = sorted((step.start, step.end) for step in steps if step.start is not None and step.end is not None)
    pauses = {start: _tenths(start) - _tenths(ended) for (_, ended), (start, _) in pairwise(spans)}
    for number, step in enumerate(steps, start=1):
        if step.start is None or step.end is None:
            rows.append((str(number), "", "", "", "", "skipped", "", "", step.text))
            continue
        start, end, pause = _tenths(step.start), _tenths(step.end), pauses.get(step.start, 0)
        times = format_time(pause) * (pause >= _LEAST_PAUSE), *map(format_time, (start, end, end - start))
        marks = "yes" if step.match else "weak", step.judged or "", "out of order" * step.out_of_order
        rows.append((str(number), *times, *marks, step.text))
    header = "", "pause", "start", "end", "length", "match", "judge", "", "step"
    shown = [True] * 6 + [any(row[column] for row in rows) for column in (6, 7)] + [True]
    print_table(list(compress(header, shown)), [list(compress(row, shown)) for row in rows])
    print_line(_FITTING[steps.verdict] + " The judge did not check it all." * steps.unchecked)


def _tenths(seconds: float) -> float:
    """So that a row adds up as it is shown."""
    return round(seconds * 10) / 10


def _print_runs(runs: "timespot.Runs") -> None:
    from timespot.api.front_ends import labels

    if not any(runs.counted):
        print_line("The list fits none of these videos.")
        return
    rows = [
        ([_cell(step) * (run.verdict != "absent") for step in row], label)
        for run, label, row in zip(runs, labels(runs), runs.table, strict=True)
    ]
    for first in range(0, len(runs.steps), _ACROSS):
        numbers = [f"{number + 1} " for number in range(len(runs.steps))[first : first + _ACROSS]]
        print_table([*numbers, "run"], [[*cells[first : first + _ACROSS], name] for cells, name in rows])
        print_line("")
    marks = {mark for cells, _ in rows for cell in cells for mark in cell}
    if key := "   ".join(f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in marks):
        print_line(key)
        print_line("")
    lines = []
    for number, each in enumerate(runs.steps, start=1):
        median, low, high = ("" if time is None else format_time(time) for time in (each.median, each.low, each.high))
        counts = str(each.runs), str(each.unsure or ""), str(each.skipped or "")
        lines.append((str(number), median, low and f"{low}–{high}", *counts, each.text))
    print_table(("", "median", "middle half", "runs", "unsure", "skipped", "step"), lines)


def _cell(step: Step | None) -> str:
    if step is None or step.length is None:
        return "skipped" if step else ""
    applying = not step.match, step.out_of_order, step.unusual == "long", step.unusual == "short"
    return format_time(step.length) + ("".join(compress(_MARKS, applying)) or " ")
