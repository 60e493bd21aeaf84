"""What is to be exported, in one form for moments and steps, and the files that it comes from."""

import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.core.report import reading
from timespot.core.spans import Evidence, Moment, Span, Step
from timespot.media.decode.probe import Video, inspect_any

UNFIT = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]"
"""Characters that end a line, or that XML or UTF-8 cannot hold."""

Opener = Callable[[str], Video]
"""Gives the video at a path, or raises a TimespotError that says why not."""


@dataclass(frozen=True)
class Selection:
    """A moment or a step.

    Attributes:
        video: Its file. Empty for a step whose video was not named.
        span: None for a skipped step.
        text: The sentence that found it, or the step's words.
        recorded: The ISO time of the span's start, if that is known.
    """

    video: str
    span: Span | None
    text: str
    score: float | None = None
    match: bool | None = None
    recorded: str | None = None
    evidence: Sequence[Evidence] = ()


def open_file(path: str) -> Video:
    with reading(Path(path)):
        return inspect_any(Path(path).absolute())


def as_selections(results: Iterable[Moment] | Iterable[Step], video: PathLike | None, title: str) -> list[Selection]:
    """A lone result counts as a list of one."""
    listed = results if isinstance(results, Iterable) else [results]
    return [_selection(result, os.fspath(video or ""), title) for result in listed]


def _selection(result: object, video: str, title: str) -> Selection:
    if not isinstance(result, Moment | Step):
        raise UsageError(f"Export takes what `search` or `steps` gives, not a {type(result).__name__}.")
    span = None if result.start is None or result.end is None else Span(result.start, result.end)
    if span and not 0 <= span.start <= span.end < math.inf:
        raise UsageError(f"A clip needs 0 <= start <= end, not {span.start:g} and {span.end:g}.")
    score = None if result.score is None else float(result.score)
    if isinstance(result, Step):
        return Selection(video, span, result.text, score, result.match)
    return Selection(result.video, span, title, score, result.match, result.recorded, result.evidence)


def padded(selections: Sequence[Selection], pad: float, opener: Opener, *, apart: bool = False) -> list[Selection]:
    """Longer by `pad` seconds on each side, within the video. Without its file, a video's end is not known.

    If they are to stay `apart`, two neighbours share what lies between them.
    """
    others = [selection.span for selection in selections if selection.span and apart]
    return [_padded(selection, pad, opener, others) if pad else selection for selection in selections]


def _padded(selection: Selection, pad: float, opener: Opener, others: Sequence[Span]) -> Selection:
    duration = math.inf
    with suppress(TimespotError):
        duration = opener(selection.video).duration
    if selection.span is None or selection.span.start >= duration:
        return selection
    start, end = selection.span
    before = min([pad, start, *(max(0, start - other.end) / 2 for other in others if other.start < start)])
    after = min([pad, *(max(0, other.start - end) / 2 for other in others if other.end > end)])
    if recorded := selection.recorded:
        recorded = (datetime.fromisoformat(recorded) - timedelta(seconds=before)).isoformat()
    return replace(selection, span=Span(start - before, min(duration, end + after)), recorded=recorded)


def timed(selections: Sequence[Selection]) -> list[tuple[Selection, Span]]:
    """Those that have a span, with it. It is an error if none has."""
    if found := [(selection, selection.span) for selection in selections if selection.span]:
        return found
    raise TimespotError(f"There is nothing to export: {'every step was skipped' if selections else 'no results'}.")


def one_line(text: str) -> str:
    return " ".join(re.sub(UNFIT, " ", text).split())
