"""What is to be exported, in one form for moments and steps, and the files that it comes from."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.core.report import reading
from timespot.core.spans import Evidence, Moment, Span, Step
from timespot.media.decode.probe import Video, inspect_any, log_warnings

log = logging.getLogger(__name__)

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
    selections = []
    for result in results if isinstance(results, Iterable) else [results]:
        if isinstance(result, Moment):
            span = Span(result.start, result.end)
            selection = Selection(
                result.video, span, title, result.score, result.match, result.recorded, result.evidence
            )
        elif isinstance(result, Step):
            done = None if result.start is None or result.end is None else Span(result.start, result.end)
            selection = Selection(os.fspath(video or ""), done, result.text, result.score, result.match)
        else:
            raise UsageError(f"Export takes what `search` or `steps` gives, not a {type(result).__name__}.")
        if selection.span and not 0 <= selection.span.start <= selection.span.end < float("inf"):
            raise UsageError(
                f"A clip needs 0 <= start <= end, not {selection.span.start:g} and {selection.span.end:g}."
            )
        selections.append(selection)
    return selections


def padded(selections: Sequence[Selection], pad: float, opener: Opener, *, apart: bool = False) -> list[Selection]:
    """Longer by `pad` seconds on each side, within the video. Without its file, a video's end is not known.

    If they are to stay `apart`, two neighbours share what lies between them.
    """
    if not pad:
        return list(selections)
    durations = {}
    for path in {selection.video for selection in selections}:
        with suppress(TimespotError):
            durations[path] = opener(path).duration
    spans = [selection.span for selection in selections if selection.span] if apart else []
    return [_padded(selection, pad, durations.get(selection.video, float("inf")), spans) for selection in selections]


def _padded(selection: Selection, pad: float, duration: float, others: Sequence[Span]) -> Selection:
    if selection.span is None or selection.span.start >= duration:
        return selection
    start, end = selection.span
    before = min([pad, *(max(0, start - other.end) / 2 for other in others if other.start < start)])
    after = min([pad, *(max(0, other.start - end) / 2 for other in others if other.end > end)])
    span = Span(max(0.0, start - before), min(duration, end + after))
    recorded = selection.recorded
    if recorded:
        recorded = (datetime.fromisoformat(recorded) - timedelta(seconds=selection.span.start - span.start)).isoformat()
    return replace(selection, span=span, recorded=recorded)


def with_files(selections: Sequence[Selection], opener: Opener) -> list[tuple[Selection, Span, Video]]:
    """Those that can be played, each with its span cut to its video. There is a warning for each file left out."""
    timed = [(selection, selection.span) for selection in selections if selection.span]
    if not timed:
        raise nothing_to_export(selections)
    if not all(selection.video for selection, _ in timed):
        raise UsageError("Steps do not say which file they are in. Name it with video=.")
    videos, faults = {}, {}
    for path in dict.fromkeys(selection.video for selection, _ in timed):
        try:
            videos[path] = opener(path)
            log_warnings(videos[path])
        except TimespotError as error:
            faults[path] = str(error)
    playable = []
    for selection, span in timed:
        video = videos.get(selection.video)
        if video and span.start < video.duration:
            playable.append((selection, Span(span.start, min(span.end, video.duration)), video))
        elif video:
            faults[f"{video.path} {span.start}"] = f"{video.path} ends before the clip at {span.start:g} s."
    if not playable:
        raise TimespotError(f"There is nothing to export. {next(iter(faults.values()))}")
    for path, fault in faults.items():
        count = sum(selection.video == path for selection, _ in timed)
        log.warning("%s %s left out.", fault, f"Its {count} clips are" if count > 1 else "Its clip is")
    return playable


def nothing_to_export(selections: Sequence[Selection]) -> TimespotError:
    return TimespotError(f"There is nothing to export: {'every step was skipped' if selections else 'no results'}.")
