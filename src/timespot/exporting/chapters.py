"""Selections as chapters, in SRT or WebVTT."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from timespot.core.clock import format_time
from timespot.core.errors import TimespotError
from timespot.core.outputs import is_among, written_by
from timespot.core.spans import Span
from timespot.core.words import Utterance
from timespot.exporting.selections import Selection, nothing_to_export
from timespot.exporting.text import one_line
from timespot.exporting.transcripts import formatted
from timespot.media.discovery.kinds import SOUND_SUFFIXES, VIDEO_SUFFIXES
from timespot.notes.subtitles import is_named_for

_WORD_JOINER = "\u2060"  # invisible
_MARKUP = {"srt": re.compile(r"\\(?=\w)|<(?=[/a-zA-Z])|\{"), "vtt": re.compile(r"\\(?=\w)")}
"""What players, or pysubs2, take for the start of a tag and have no escape for."""


def as_chapters(selections: Sequence[Selection], kind: str) -> str:
    """Of one video, in its own time. Of several, in the time of the reel that the same selections make."""
    timed = [(selection, selection.span) for selection in selections if selection.span]
    if not timed:
        raise nothing_to_export(selections)
    is_one_video = len({selection.video for selection, _ in timed}) == 1
    chapters = _in_own_time(timed) if is_one_video else _end_to_end(timed)
    defused = (Utterance(c.start, c.end, _MARKUP[kind].sub(rf"\g<0>{_WORD_JOINER}", c.text)) for c in chapters)
    return formatted(defused, kind)


def _in_own_time(timed: Sequence[tuple[Selection, Span]]) -> list[Utterance]:
    """WebVTT lets one chapter lie within another, but not overlap its end: there the earlier one is cut short."""
    later: list[Utterance] = []
    for selection, (start, end) in sorted(timed, key=lambda pair: (pair[1].start, -pair[1].end), reverse=True):
        for other in later:
            if other.start < end < other.end:
                end = other.start
        later.append(Utterance(start, end, one_line(selection.text) or _origin(selection, start)))
    return later[::-1]


def _end_to_end(timed: Sequence[tuple[Selection, Span]]) -> list[Utterance]:
    chapters, elapsed = [], 0.0
    for selection, span in timed:
        text, origin = one_line(selection.text), _origin(selection, span.start)
        chapters.append(Utterance(elapsed, elapsed + span.length, f"{text} ({origin})" if text else origin))
        elapsed += span.length
    return chapters


def _origin(selection: Selection, start: float) -> str:
    name = one_line(PureWindowsPath(selection.video).name)  # it splits at either slash
    return f"{name}, {format_time(start)}" if name else format_time(start)


def check_not_transcript(out: Path, force: bool) -> None:
    """Refuse a name under which `index` would take the chapters for what is said in some footage."""
    video = transcribed_by(out)
    if video and not force and not written_by(video):
        raise TimespotError(
            f"`timespot index` would take {out} for the transcript of {video.name}. "
            f"Name it {video.stem}.chapters{out.suffix}, or insist with --force."
        )


def check_own_transcript(out: Path, force: bool, places: Iterable[str]) -> None:
    """The same for a transcript, which may lie beside the places of its own video."""
    if (video := transcribed_by(out)) and not force and not is_among(video, places):
        raise TimespotError(
            f"`timespot index` would take {out} for the transcript of {video.name}. "
            "Choose another name, or insist with --force."
        )


def transcribed_by(subtitles: Path) -> Path | None:
    """The video in the same folder whose subtitles a file of this name would be."""
    with suppress(OSError):
        for path in sorted(subtitles.parent.iterdir()):
            if path.suffix.lower() in VIDEO_SUFFIXES | SOUND_SUFFIXES and is_named_for(subtitles, path):
                return path
    return None
