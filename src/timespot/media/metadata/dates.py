"""Dates as tags and names spell them, and telling a true one from that of a clock that was never set."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo

from dateutil import parser

from timespot.core.clock import Recorded, in_machine_zone

_TAG = re.compile(r"(\d{4})[-:/._ ]?(\d\d)[-:/._ ]?(\d\d)[T ]+(\d\d)[-:._ ]?(\d\d)(?:[-:._ ]?(\d\d))?(.*)")
"""ISO 8601, and the same with the separators of EXIF or those that Broadcast WAV allows."""
_CTIME = re.compile(r"[A-Za-z]{3} [A-Za-z]{3} +\d\d? \d\d:\d\d:\d\d \d{4}")
"""As in "Sun Mar  1 10:20:30 2026", which Flash video and some AVI files have."""
_EPOCH_DAYS = (1999, 12, 31), (2000, 1, 1), (2001, 1, 1)
"""Clock chips start at 2000, which is the day before in UTC for half the world, and Matroska counts from 2001."""

_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?:(?P<mark>[-_.])\d\d(?P=mark)\d\d(?!\d)|_?\d{4})", re.ASCII)
"""In a name. The year must come first, since 03-04-2026 could be March or April."""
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


def parse_time_tag(text: str) -> datetime | None:
    """A possible date with its time of day. It has a zone only if the text gives one."""
    with suppress(ValueError, OverflowError):
        if found := _TAG.fullmatch(text):
            iso = found.expand(r"\1\2\3T\4\5\6\7").replace(" ", "").replace("UTC", "Z")
            return _possible(datetime.fromisoformat(iso))
        return _possible(parser.parse(text, ignoretz=True)) if _CTIME.fullmatch(text) else None
    return None


def parse_offset(text: str) -> tzinfo | None:
    """Such as "+0900"."""
    with suppress(ValueError):
        return datetime.strptime(text, "%z").tzinfo
    return None


def _possible(time: datetime) -> datetime | None:
    """None at a format's zero: QuickTime's 1904 to Unix's 1970, or FAT's 1980. Or further ahead than zones explain."""
    is_zero = time.year <= 1970 or time.year == 1980 or (time.year, time.month, time.day) in _EPOCH_DAYS
    return None if is_zero or time.replace(tzinfo=time.tzinfo or UTC) > datetime.now(UTC) + timedelta(days=2) else time


def is_factory_default(time: datetime) -> bool:
    """A camera that loses its clock starts again on 1 January of some year. Ask this of no phone: a network sets it."""
    return (time.month, time.day, time.hour) == (1, 1, 0)


def time_in_name(stem: str) -> Recorded | None:
    """The first plausible date in a name without its suffix, with the time of day if one follows."""
    name = _HASH.sub("#", stem.lower())
    return next(filter(None, (_read(d, name[: d.start()], name[d.end() :]) for d in _DATE.finditer(name))), None)


def _read(date: re.Match[str], before: str, after: str) -> Recorded | None:
    digits, clock = re.sub(r"\D", "", date[0]), _SEPARATED_TIME.match(after) or _COMPACT_TIME.match(after)
    time = clock and parse_time_tag(f"{digits} {_in_24_hours(clock)}")
    if not date["mark"] and _is_only_a_number(date[0], before, after, time):
        return None
    if clock is None or time is None:
        day = parse_time_tag(f"{digits} 00:00")
        return Recorded(in_machine_zone(day), "name", has_time_of_day=False) if day else None
    if is_factory_default(time) and not _NETWORKED.search(before):
        return None
    if _UTC_PREFIX.search(before) or _UTC_SUFFIX.match(after, clock.end()):
        return Recorded(time.replace(tzinfo=UTC), "name", is_local=False)
    zone = (offset := _OFFSET_SUFFIX.match(after, clock.end())) and parse_offset(offset[0])
    return Recorded(time.replace(tzinfo=zone) if zone else in_machine_zone(time), "name")


def _is_only_a_number(digits: str, before: str, after: str, time: datetime | None) -> bool:
    """Eight digits are a date only where they stand apart. A dashcam's 2026_0301 also needs its time."""
    if _SERIAL_PREFIX.search(before) or (re.search("[a-z]$", before) and not _GLUED_PREFIX.search(before)):
        return True
    return time is None and ("_" in digits or bool(re.match("[a-z0-9]", after)))


def _in_24_hours(clock: re.Match[str]) -> str:
    parts, hour = clock.groupdict(), int(clock["hour"])
    if (half := parts.get("half")) and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    return f"{hour:02}:{parts['minute'] or parts['lone_minute']}:{parts['second'] or '00'}"
