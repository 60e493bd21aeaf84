"""The date and time in a file's name. The year must come first, since 03-04-2026 could be March or April."""

import re
from datetime import UTC, datetime

from timespot.core.recorded import Recorded, in_machine_zone
from timespot.media.metadata.date_text import parse_offset
from timespot.media.metadata.unset_clocks import is_factory_default, is_impossible

_DATE = re.compile(
    r"""(?<!\d) (?P<year>(?:19|20)\d\d)
    (?: (?P<mark>[-_.]) (?P<month>\d\d) (?P=mark) (?P<day>\d\d) (?!\d) | _? (?P<month_day>\d{4}) )""",
    re.VERBOSE | re.ASCII,
)
_SEPARATED_TIME = re.compile(
    r"""(?: [-_.t,\s]{1,3} | \s (?:at|um|om|à|às|alle|kl\.|a\slas) \s )
    (?P<hour>\d\d?) (?: [-_.:h] (?P<minute>\d\d) [-_.:m] (?P<second>\d\d) | [.:h] (?P<lone_minute>\d\d) ) (?!\d)
    (?: \s? (?P<half>[ap]) \.? \s? m (?![a-z]) )?""",
    re.VERBOSE,
)
"""As in "10-20-30" and "at 1.20.30 PM". `\\s` covers the narrow no-break space that macOS puts before "PM"."""
_COMPACT_TIME = re.compile(r"[-_.t\s]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?:\d{3})?(?!\d)")
"""As in "102030", perhaps with milliseconds."""

_GLUED_PREFIX = re.compile(r"(?:^|[^a-z0-9])(?:vid|video|img|mov|rec|record|recording|file|gmt|utc|dji|no|ev|pa)$")
"""Words that devices write straight before a date. Any other letter there suggests a serial number or a hash."""
_SERIAL_PREFIX = re.compile(r"(?:^|[^a-z])(?:sn|serial|id|order|invoice)[-_ #]*$")
_HASH = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{16,}")
_UTC_PREFIX = re.compile(r"(?:pxl_|gmt|utc[-_ ]?)$")
"""Pixel phones and Zoom name their files in UTC."""
_UTC_SUFFIX = re.compile(r"(?:\.\d+)?(?:z|[-_ ]?utc)(?![a-z+])")
_OFFSET_SUFFIX = re.compile(r"(?:\+\d\d|-(?:0[2-9]|1[01]))(?:00|30|45)(?!\d)")
"""As in "+0100" or "-0500", but not a counter such as "-0001"."""
_NETWORKED = re.compile(r"vid|pxl|gmt|screen|whatsapp|signal")
"""In the names that phones and computers give, whose clocks can be trusted at New Year."""


def time_in_name(stem: str) -> Recorded | None:
    """The first plausible date in a name without its suffix, with the time of day if one follows."""
    name = _HASH.sub("#", stem.lower())
    for date in _DATE.finditer(name):
        if recorded := _read(date, name[: date.start()], name[date.end() :]):
            return recorded
    return None


def _read(date: re.Match[str], before: str, after: str) -> Recorded | None:
    month_day = date["month_day"] or date["month"] + date["day"]
    try:
        day = datetime(int(date["year"]), int(month_day[:2]), int(month_day[2:]))
    except ValueError:
        return None
    clock = _SEPARATED_TIME.match(after) or _COMPACT_TIME.match(after)
    time = _on_day(day, clock) if clock else None
    if is_impossible(time or day) or (date["month_day"] and _is_only_a_number(date[0], before, after, time)):
        return None
    if clock is None or time is None:
        return Recorded(in_machine_zone(day), "name", has_time_of_day=False)
    if is_factory_default(time) and not _NETWORKED.search(before):
        return None
    if _UTC_PREFIX.search(before) or _UTC_SUFFIX.match(after, clock.end()):
        return Recorded(time.replace(tzinfo=UTC), "name", is_local=False)
    if (offset := _OFFSET_SUFFIX.match(after, clock.end())) and (zone := parse_offset(offset[0])):
        return Recorded(time.replace(tzinfo=zone), "name")
    return Recorded(in_machine_zone(time), "name")


def _is_only_a_number(digits: str, before: str, after: str, time: datetime | None) -> bool:
    """Eight digits are a date only where they stand apart. A dashcam's 2026_0301 also needs its time."""
    if _SERIAL_PREFIX.search(before):
        return True
    if before[-1:].isascii() and before[-1:].isalpha() and not _GLUED_PREFIX.search(before):
        return True
    return time is None and ("_" in digits or (after[:1].isascii() and after[:1].isalnum()))


def _on_day(day: datetime, clock: re.Match[str]) -> datetime | None:
    parts = clock.groupdict()
    hour, minute = int(parts["hour"]), int(parts["minute"] or parts["lone_minute"])
    if (half := parts.get("half")) and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    try:
        return day.replace(hour=hour, minute=minute, second=int(parts["second"] or 0))
    except ValueError:
        return None
