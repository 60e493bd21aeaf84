"""A note as a file has it. Some of its times cannot be turned into seconds until its video is known."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from timespot.core.clock import is_timecode
from timespot.core.errors import TimespotError, UsageError
from timespot.notes.records import name, parse_rows, seconds

MAX_NOTES = 100_000
"""In one file or list: a note every five seconds for 140 hours."""


class Frames(NamedTuple):
    """A number of frames after a timecode; or, without one, after the video's first frame."""

    number: float
    after: str | None = None


Time = float | Frames


class WrittenNote(NamedTuple):
    video: str | Path
    """Its name; or the path of the file of notes, if that names no video."""
    text: str
    start: Time | None
    end: Time | None = None
    line: int = 0
    scales: tuple[int, ...] = ()
    """If its table has only whole numbers and names no unit: how many may make a second, the likeliest first."""
    fingerprint: str = ""
    """Of its footage, where an export gives that."""


def parse_notes(rows: Sequence[tuple[int, Any]], parse: Callable[[Any], WrittenNote], path: Path) -> list[WrittenNote]:
    """A note for each row, with the row's line."""
    return [note._replace(line=line) for (line, _), note in zip(rows, parse_rows(rows, parse, path), strict=True)]


def mapped_note(fields: Mapping[str, Any]) -> WrittenNote:
    """From video, text, and start and end or a timestamp."""
    start, end, timestamp = (typed_time(fields.get(key)) for key in ("start", "end", "timestamp"))
    times = (timestamp, None) if start is None else (start, end)
    fingerprint = given.strip() if isinstance(given := fields.get("fingerprint"), str) else ""
    return WrittenNote(video_name(fields), str(fields["text"] or ""), *times)._replace(fingerprint=fingerprint)


def video_name(note: Mapping[str, Any]) -> str:
    """For a listed note whose video is displaced, a name that cannot be taken for the video now at its path."""
    video = name(str(note["video"]) if isinstance(note["video"], Path) else note["video"])
    return f"{video} (an earlier video there)" if note.get("displaced") is True else video


def typed_time(time: object) -> Time | None:
    """From seconds, a clock's time or timecode. None for an empty cell, which a data frame gives as NaN."""
    if isinstance(time, str):
        return Frames(0, text) if is_timecode(text := time.strip()) else seconds(text) if text else None
    if time is not None and not isinstance(time, Real):
        raise UsageError(f"{time!r:.60} is not a time. Give seconds, or text such as 1:05.")
    return None if time is None or time != time else float(time)


def check_count(count: int, source: object) -> None:
    if count > MAX_NOTES:
        raise TimespotError(f"{source} has over {MAX_NOTES:,} notes, which is the limit. Split it.")
