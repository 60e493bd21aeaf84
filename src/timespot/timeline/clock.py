"""Times as people write them."""

import re

from timespot.common.errors import UsageError

_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+)")
_UNITS = re.compile(r"(?:(\d+)\s*h\s*)?(?:(\d+)\s*m(?:in)?\s*)?(?:(\d+(?:[.,]\d+)?)\s*s(?:ec)?)?")


def parse_time(text: str) -> float:
    """Seconds from `65`, `65.5`, `1:05`, `00:01:05,5` or `1m05s`."""
    typed = text.strip().lower()
    match = _CLOCK.fullmatch(typed) or _UNITS.fullmatch(typed)
    if not typed or len(typed) > 40 or match is None:
        raise UsageError(f"{text[:40]!r} is not a time. Write seconds (65.5), m:ss (1:05) or h:mm:ss.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", typed):
        raise UsageError(f"{text!r} could hold a decimal comma or a thousands mark. Write it with a point or no mark.")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    if ":" in typed and (seconds >= 60 or (match[1] is not None and minutes >= 60)):
        raise UsageError(f"{text!r} is not a time: minutes and seconds stop at 59.")
    return hours * 3600 + minutes * 60 + seconds


def parse_times(text: str) -> tuple[float, float | None]:
    """A start and an end from `1:05-1:10`; or one time, and None."""
    start, *end = re.split(r"(?<=\S)\s*[-–—]\s*", text, maxsplit=1)
    return parse_time(start), parse_time(end[0]) if end else None


def format_time(seconds: float) -> str:
    """`1:05.5`, or `1:01:05.5` from an hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"
