"""Times as people write them, and the time at which a video was recorded."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta

from timespot.core.errors import UsageError

_LONGEST = 40  # characters, which also keeps the patterns quick
_NUMBER = r"\d+(?:[.,]\d+)?"
_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+)")
_UNITS = re.compile(
    rf"""(?:({_NUMBER}) \s* (?:h|hrs?|hours?) \s*)?
         (?:({_NUMBER}) \s* (?:m|mins?|minutes?|['’′]) \s*)?
         (?:({_NUMBER}) \s* (?:s|secs?|seconds?|["”]|['’′]{{2}}) \s*)?
         (?:({_NUMBER}) \s* (?:ms|msec|milliseconds?))?""",
    re.VERBOSE,
)


def parse_time(text: str) -> float:
    """Seconds from `65`, `65.5`, `1:05`, `00:01:05,5`, `1m05s` or `1.5 min`."""
    typed = unicodedata.normalize("NFKC", text).strip().lower()
    if unsaid := re.fullmatch(r"[\dh ]{0,8}\d ?(h|m|min|['’′]) ?[0-5]\d", typed):  # 1m30 and 1h05
        typed += "m" if unsaid[1] == "h" else "s"
    if is_timecode(typed):
        raise UsageError(f"{text!r} is timecode, whose frames cannot be counted here. Write h:mm:ss, as in 0:01:05.5.")
    match = 0 < len(typed) <= _LONGEST and (_CLOCK.fullmatch(typed) or _UNITS.fullmatch(typed))
    if not match:
        raise UsageError(f"{text[:_LONGEST]!r} is not a time. Write seconds (65.5), m:ss (1:05) or h:mm:ss.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}(?: ?m(?:s|illi)\w*)?", typed):
        raise UsageError(f"{text!r} could hold a decimal comma or a thousands mark. Write it with a point or no mark.")
    parts = [float((part or "0").replace(",", ".")) for part in match.groups()]
    if ":" in typed and (parts[2] >= 60 or (match[1] is not None and parts[1] >= 60)):
        raise UsageError(f"{text!r} is not a time: minutes and seconds stop at 59.")
    return sum(part * seconds for part, seconds in zip(parts, (3600, 60, 1, 0.001), strict=False))


def is_timecode(text: str) -> bool:
    """Whether it ends in frames, as `00:00:05:02` and `00:00:05;02` do."""
    return bool(re.fullmatch(r"[0-9]{1,2}[:;][0-9]{2}[:;][0-9]{2}[:;][0-9]{2,3}", text))


def split_times(text: str) -> list[str]:
    """The two sides of `1:05-1:10` or `1:05 to 1:10`; or else the one time. Both of `2-3 min` get its unit."""
    start, *end = re.split(r"(?<=\S) ?(?:--?>|[-–—−→]|\bto\b) ?", " ".join(text.split()), maxsplit=1)
    if end and re.fullmatch(_NUMBER, start) and (unit := re.fullmatch(rf"{_NUMBER} ?([a-zA-Z]+)", end[0])):
        start += unit[1]
    return [start, *end]


def parse_times(text: str) -> tuple[float, float | None]:
    """A start and an end from `1:05-1:10`; or one time, and None."""
    start, *end = split_times(text)
    return parse_time(start), parse_time(end[0]) if end else None


def format_time(seconds: float) -> str:
    """`1:05.5`, or `1:01:05.5` from an hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"


@dataclass(frozen=True)
class Recorded:
    """The time of a video's first visible frame.

    Attributes:
        time: It always has an offset.
        source: "phone" for a tag with the local time and its offset, "camera" for a camera's or recorder's own clock,
            "container" for any other tag, or "name" for the file's name.
        has_time_of_day: False if only the date is known. `time` is then the midnight that begins it.
        is_local: Whether `time` is what a clock on the spot showed. False if it is known only in UTC.
    """

    time: datetime
    source: str
    has_time_of_day: bool = True
    is_local: bool = True

    @property
    def wall_clock(self) -> datetime:
        """What a clock on the spot showed, without a zone. A time known only in UTC is put in this machine's zone."""
        return (self.time if self.is_local else in_machine_zone(self.time)).replace(tzinfo=None)

    def at(self, seconds: float) -> str:
        """That far into the video, in ISO 8601 to the second, such as "2026-03-01T10:20:30+00:00"."""
        try:
            time = self.time + timedelta(seconds=seconds)
        except OverflowError:
            time = (datetime.max if seconds > 0 else datetime.min).replace(tzinfo=self.time.tzinfo)
        return time.isoformat(timespec="seconds")


def in_machine_zone(time: datetime) -> datetime:
    """Convert a time to this machine's zone, or take one that has no zone as being in it.

    An hour that the clocks repeat is taken as its first pass, and one that they skip keeps its digits.
    """
    try:
        local = time.astimezone()
    except (OverflowError, OSError, ValueError):  # a year that the system's zone rules do not reach
        local = datetime.now().astimezone()
        return time if time.tzinfo else time.replace(tzinfo=local.tzinfo)
    return local if time.tzinfo else time.replace(tzinfo=local.tzinfo)
