"""The command that scores predictions, and its tables."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer

import timespot
from timespot.cli import options, output

app = Typer()
ProtocolName = Literal["ego4d", "climer", "qvhighlights", "mad"]
_WIDTH = 100
_GROUP_METRICS = "R1@0.5", "mIoU"
_MANY = 10_000  # queries, from which an interval needs a second decimal


@app.command()
def evaluate(
    predictions: Annotated[
        list[Path], Argument(help="What predict wrote, or a submission. Further files are compared with the first.")
    ],
    annotations: options.Annotations,
    split: options.Split = None,
    protocol: Annotated[ProtocolName, Option(help="Whose metrics and IoU rule to use.")] = "ego4d",
    seed: Annotated[int, Option(help="Of the resampling that gives the intervals.")] = 0,
    plot: Annotated[Path | None, Option(help="Draw one file's best and worst queries to this picture.")] = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Score and compare predictions. A missing one is a miss."""
    if plot is None:
        files = timespot.evaluate_many(**options.passed_on(locals(), timespot.evaluate_many))
    elif len(predictions) == 1:
        files = [timespot.evaluate(**options.passed_on(locals() | {"predictions": predictions[0]}, timespot.evaluate))]
    else:
        raise BadParameter(f"--plot draws one file of predictions, not {len(predictions)}.")
    if as_json:
        for scores in files:
            output.print_json(asdict(scores))
        return
    names, decimals = _short_names([Path(scores.file) for scores in files]), 1 + (files[0].queries >= _MANY)
    for scores, name in zip(files, names, strict=True):
        counts = f"{scores.queries} queries, {scores.missing} without a prediction; {scores.protocol} protocol"
        output.print_line(f"{counts}; {name}" if len(files) > 1 else counts)
    _print_metrics(files, names, decimals)
    for by in (by for by, groups in files[0].breakdowns.items() if groups):
        _print_breakdown(by, files, names, decimals)
    print(
        f"\nIn percent. The 95% intervals resample whole videos: they need 10, and there are {files[0].videos} in all."
    )
    if len(files) > 1:
        print("A difference is from the first file, and has a * if its paired interval leaves out 0.")


def _short_names(paths: list[Path]) -> list[str]:
    """As few last parts of the paths as tell them apart."""
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return [str(Path(*path.parts[-depth:])) for path in paths]


def _rows(
    files: "Sequence[timespot.Scores | timespot.GroupScores]", names: list[str], metrics: Sequence[str], decimals: int
) -> list[list[str]]:
    """For each file and each difference: a figure and an interval for each metric, then its name."""

    def cells(values: dict[str, float], bounds: dict[str, tuple[float, float]], sign: str) -> list[str]:
        row = []
        for metric in metrics:
            interval = (
                "[{:{form}}, {:{form}}]".format(*bounds[metric], form=f"{sign}.{decimals}f") if metric in bounds else ""
            )
            is_clear = sign and interval and not bounds[metric][0] <= 0 <= bounds[metric][1]
            row += [f"{values[metric]:{sign}.2f}" if metric in values else "", interval + ("*" if is_clear else " ")]
        return row

    rows = []
    for scores, name in zip(files, names, strict=True):
        rows.append([*cells(scores.metrics, scores.intervals, ""), name])
        if scores.differences.keys() & set(metrics):
            rows.append([*cells(scores.differences, scores.difference_intervals, "+"), "  difference"])
    return rows


def _table(metrics: Sequence[str], last: Sequence[str], rows: list[list[str]]) -> list[list[str]]:
    return [[*(cell for metric in metrics for cell in (metric, "")), *last], *rows]


def _width(table: list[list[str]]) -> int:
    return sum(max(map(len, column)) + 2 for column in zip(*table, strict=True)) - 2


def _print_metrics(files: "list[timespot.Scores]", names: list[str], decimals: int) -> None:
    """Metrics that do not fit beside each other go on below."""
    left = list(dict.fromkeys(metric for scores in files for metric in scores.metrics))
    while left:
        for count in range(len(left), 0, -1):
            table = _table(left[:count], ["file"], _rows(files, names, left[:count], decimals))
            if _width(table) <= _WIDTH:
                break
        del left[:count]
        print()
        output.print_table(table[0], table[1:])


def _print_breakdown(by: str, files: "list[timespot.Scores]", names: list[str], decimals: int) -> None:
    """A lone file's figures stand beside their group's name, and those of several below it."""
    rows, blank = [], [""] * 2 * len(_GROUP_METRICS)
    for name, group in files[0].breakdowns[by].items():
        own = _rows([scores.breakdowns[by][name] for scores in files], names, _GROUP_METRICS, decimals)
        rows.append([*(blank if len(files) > 1 else own.pop()[:-1]), str(group.queries), name])
        rows += [[*cells, "", f"  {label}"] for *cells, label in own]
    header, *rows = _table(_GROUP_METRICS, ["queries", by], rows)
    room, lines = _WIDTH - _width([[*row[:-1], ""] for row in (header, *rows)]), []
    for *cells, label in rows:
        first, *more = textwrap.wrap(label, room, subsequent_indent="    ") or [label]
        lines += [[*cells, first], *([*blank, "", rest] for rest in more)]
    print()
    output.print_table(header, lines)
