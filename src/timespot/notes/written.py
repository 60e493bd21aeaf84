"""A note as a file has it. Some of its times cannot be turned into seconds until its video is known."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from timespot.core.clock import is_timecode
from timespot.core.errors import TimespotError
from timespot.core.spans import Span
from timespot.notes.records import seconds
from timespot.research.datasets.query import Query

MAX_NOTES = 100_000
"""In one file or list: a note every five seconds for 140 hours."""


class Frames(NamedTuple):
    """A number of frames after a timecode; or, without one, after the video's first frame."""

    number: float
    after: str | None = None


Time = float | Frames


@dataclass(frozen=True)
class WrittenNote(Query):
    in_frames: tuple[Time, ...] = ()
    """Its start and perhaps its end, in place of `spans` and `timestamp`, if either counts frames."""
    unit_doubt: Literal["milliseconds", "unknown"] | None = None
    """What its times are if they are too large for seconds. Set only where a table names no unit."""
    is_implied: bool = False
    """The file names no video, so `video` is only the file's own name."""


def written(video: str | Path, text: str, start: Time, end: Time | None = None, line: int = 0) -> WrittenNote:
    """`video` is a name, or else the path of a file that names none."""
    name, is_implied = (video.stem, True) if isinstance(video, Path) else (video, False)
    if isinstance(start, Frames) or isinstance(end, Frames):
        times = (start,) if end is None else (start, end)
        return WrittenNote("", name, text, line=line, is_implied=is_implied, in_frames=times)
    if end is None:
        return WrittenNote("", name, text, timestamp=start, line=line, is_implied=is_implied)
    return WrittenNote("", name, text, (Span(start, end),), line=line, is_implied=is_implied)


def video_name(note: Mapping[str, Any]) -> str:
    """For a listed note whose video is displaced, a name that cannot be taken for the video now at its path."""
    return f"{note['video']} (an earlier video there)" if note.get("displaced") is True else str(note["video"])


def as_written(query: Query) -> WrittenNote:
    return WrittenNote("", query.video, query.text, query.spans, query.timestamp, line=query.line)


def typed_time(text: str) -> Time:
    return Frames(0, text) if is_timecode(text) else seconds(text)


def check_count(count: int, source: object) -> None:
    if count > MAX_NOTES:
        raise TimespotError(f"{source} has over {MAX_NOTES:,} notes, which is the limit. Split it.")
