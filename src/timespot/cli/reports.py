"""The end of a long job: what was done, and what was not and why."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from timespot import Report
from timespot.cli.output import print_json, tell

_NAMED = 3  # files for each reason


def finish(report: Report, verb: str, as_json: bool = False) -> None:
    show(report, verb, as_json)
    if report.failed:
        raise SystemExit(1)


def show(report: Report, verb: str, as_json: bool) -> None:
    if as_json:
        print_json(asdict(report))
    else:
        counts = ((len(report.done), verb), (len(report.unchanged), "already there"), (len(report.failed), "failed"))
        print(", ".join(f"{count} {what}" for count, what in counts if count or what == verb) + ".", flush=True)
        _tell_skipped(report)
        tell_missing(report.missing)


def tell_missing(paths: Sequence[str]) -> None:
    if paths:
        kept = "Features and notes are kept. To drop what will not come back: timespot forget --missing"
        tell(f"{len(paths)} missing ({_some(paths)}). {kept}")


def _tell_skipped(report: Report) -> None:
    by_reason = defaultdict(list)
    for path, reason in report.skipped.items():
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        tell(f"Skipped {len(paths)} ({_some(paths)}): {reason}.")
    for what, paths in (("Failed", list(report.failed)), ("Used only in part", list(report.warnings))):
        if paths:
            tell(f"{what}, as said above: {_some(paths)}.")


def _some(paths: Sequence[str]) -> str:
    """A few names, with as many different suffixes as there are."""
    names = [Path(path).name for path in paths]
    one_of_each = {Path(name).suffix.lower(): name for name in reversed(names)}
    chosen = list(dict.fromkeys([*sorted(one_of_each.values()), *names]))[:_NAMED]
    return ", ".join(chosen + ["…"] * (len(names) > len(chosen)))
