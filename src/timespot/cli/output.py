"""Results go to standard output; progress, warnings and errors to standard error."""

import json
import logging
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from itertools import compress
from typing import TYPE_CHECKING, NoReturn

from timespot.api.library import IndexedVideo
from timespot.api.results import Results
from timespot.core.clock import format_time
from timespot.core.progress import Progress, show_preparations, silent
from timespot.core.spans import Moment, Step

if TYPE_CHECKING:
    import rich.progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_LOG_EVERY = 15.0
_LONGEST_NOTE = 60  # characters of evidence in a table of moments
_CITING = {"speech": "said", "screen": "shown", "notes": "note"}
_LEAST_PAUSE = 1.0  # seconds; a shorter one is within the error of the bounds

_live_bars: list["rich.progress.Progress"] = []


def _plain(text: str) -> str:
    """A file's name must not be able to steer the terminal."""
    return _CONTROL.sub("?", text)


def tell(message: str) -> None:
    print(_plain(message), file=sys.stderr)


def fail(message: str, status: int) -> NoReturn:
    tell(f"error: {message}")
    raise SystemExit(status)


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def show_log() -> None:
    log = logging.getLogger("timespot")
    log.handlers, log.propagate = [_Log()], False
    log.setLevel(logging.INFO)
    show_preparations(_preparation_shown)


def speak_from_one_process() -> None:
    """The processes of `accelerate launch` share a terminal. All but the first show only their errors."""
    if _is_second_voice():
        logging.getLogger("timespot").setLevel(logging.ERROR)
        show_preparations(None)


def _is_second_voice() -> bool:
    return os.environ.get("WORLD_SIZE", "1") != "1" and os.environ.get("RANK", "0") != "0"


@contextmanager
def progress_shown(*, at_once: bool = True) -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a line now and then. Unless `at_once`, the bar waits for the first report."""
    if _is_second_voice():
        yield silent
        return
    if not sys.stderr.isatty():
        yield _Lines()
        return
    with _live_bar() as bar:
        task = bar.add_task("Starting", total=None, visible=at_once)
        yield lambda label, done, total: bar.update(
            task, description=_plain(label), completed=done, total=total, visible=True
        )


@contextmanager
def _preparation_shown(label: str) -> Iterator[Progress]:
    """As `progress_shown`. The bar takes the place of the job that waits for it."""
    if not sys.stderr.isatty():
        yield _Lines()
        return
    with nullcontext(_live_bars[-1]) if _live_bars else _live_bar() as bar:
        waiting = [task for task in bar.tasks if task.visible]
        for other in waiting:
            other.visible = False
        task = bar.add_task(_plain(label), total=None)
        try:
            yield lambda _, done, total: bar.update(task, completed=done, total=total)
        finally:
            bar.remove_task(task)
            for other in waiting:
                other.visible = True


@contextmanager
def _live_bar() -> Iterator["rich.progress.Progress"]:
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), *progress.Progress.get_default_columns()[1:]
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        _live_bars.append(bar)
        try:
            yield bar
        finally:
            _live_bars.remove(bar)


class _Lines:
    def __init__(self) -> None:
        self._total, self._began, self._first, self._told = 0.0, 0.0, 0.0, time.monotonic()
        self._done = 0.0

    def __call__(self, label: str, done: float, total: float) -> None:
        now = time.monotonic()
        if total != self._total or done < self._done:  # another pass
            self._total, self._began, self._first = total, now, done
        self._done = done
        if now - self._told > _LOG_EVERY and self._first < done < total:
            left, self._told = (total - done) * (now - self._began) / (done - self._first), now
            tell(f"{label}: {done / total:.0%}, about {format_time(round(left)).removesuffix('.0')} left")


def print_line(text: str) -> None:
    print(_plain(text))


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Right-aligned, apart from the last column, which is never cut or wrapped so that paths can be copied."""
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header) - 1)]
    for line in lines:
        print_line("  ".join([*map(str.rjust, line, widths), line[-1]]))


def recorded(time: str | None, source: str | None) -> str:
    return f"{time.replace('T', ' ')} ({source})" if time else ""


def print_files(files: Sequence[IndexedVideo], heading: str) -> None:
    rows = []
    for file in files:
        when = recorded(file.recorded, file.recorded_from)
        rows.append((format_time(file.duration), when, file.timecode or "", "missing" * file.missing, file.path))
        rows += [("", "", "", "copy", copy) for copy in file.copies]
    _print_filled_columns(("length", "recorded (from)", "timecode", "", heading), rows)


def _print_filled_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    filled = [any(cell.strip() for cell in column) for column in zip(*rows, strict=True)]
    print_table(list(compress(header, filled)), [list(compress(row, filled)) for row in rows])


def print_moments(moments: Results, as_json: bool) -> None:
    understood = moments.understood
    if as_json:
        print_json(moments.as_json())
    elif str(understood):
        print_line(f"Understood as: {understood}")
    if moments and not as_json:
        _print_moment_table(moments)
    if understood.count is not None and not as_json:
        print_line(f"{understood.count} {'match' if understood.count == 1 else 'matches'}.")
    for warning in understood.warnings():
        tell(warning)
    if not moments and not as_json and not understood.remarks:
        tell("Nothing like those words is there.")
    elif moments and not as_json and not any(moment.match for moment in moments):
        tell("Only weak matches. The first may still be right, so have a look.")


def _print_moment_table(moments: Sequence[Moment]) -> None:
    width, rows = max(len(_cited(moment)) for moment in moments), []
    for moment in moments:
        times, verdict = map(format_time, (moment.start, moment.end)), "yes" if moment.match else "weak"
        when = (moment.recorded or "").replace("T", " ")
        why, state = _cited(moment).ljust(width), "missing" * moment.missing
        rows.append((*times, f"{moment.score:.2f}", verdict, when, why, state, moment.video))
    _print_filled_columns(("start", "end", "score", "match", "recorded", "why".ljust(width), "", "video"), rows)


def _cited(moment: Moment) -> str:
    cited = (f"{_CITING[each.channel]}: {each.text}" for each in moment.evidence if each.channel in _CITING)
    text = next(cited, "")
    return text if len(text) <= _LONGEST_NOTE else text[: _LONGEST_NOTE - 1] + "…"


def print_steps(video: str, steps: Sequence[Step], as_json: bool) -> None:
    if as_json:
        print_json({"video": video, "steps": [asdict(step) | {"score": round(step.score, 4)} for step in steps]})
        return
    rows, ended = list[Sequence[str]](), None
    for number, step in enumerate(steps, start=1):
        if step.start is None or step.end is None:
            rows.append((str(number), "", "", "", "", "skipped", step.text))
            continue
        start, end = round(step.start * 10) / 10, round(step.end * 10) / 10  # so that the row adds up as shown
        times = map(format_time, (start, end, end - start))
        pause = format_time(start - ended) if ended is not None and start - ended >= _LEAST_PAUSE else ""
        rows.append((str(number), pause, *times, "yes" if step.match else "weak", step.text))
        ended = end
    print_table(("", "pause", "start", "end", "length", "match", "step"), rows)
