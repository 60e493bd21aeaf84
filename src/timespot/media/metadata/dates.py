"""Dates and offsets as tags spell them."""

import re
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from dateutil import parser

_NUMERIC = re.compile(r"(\d{4})[-:/._ ]?(\d\d)[-:/._ ]?(\d\d)(?:[T ]+(\d\d)[-:._ ]?(\d\d)(?:[-:._ ]?(\d\d))?(.*))?")
"""ISO 8601, and the same with the separators of EXIF or those that Broadcast WAV allows."""
_CTIME = re.compile(r"[A-Za-z]{3} [A-Za-z]{3} +\d\d? \d\d:\d\d:\d\d \d{4}")
"""As in "Sun Mar  1 10:20:30 2026", which Flash video and some AVI files have."""
_OFFSET = re.compile(r"([-+])(0\d|1[0-4]):?([0-5]\d)?")


class Reading(NamedTuple):
    """`time` has a zone only if the text gave one."""

    time: datetime
    has_time_of_day: bool


def parse_date(text: str) -> Reading | None:
    """Nothing is guessed: a year alone, as songs have, is not a date."""
    try:
        if found := _NUMERIC.fullmatch(text):
            year, month, day, hour, minute, second, rest = found.groups()
            clock = f"T{hour}:{minute}:{second or '00'}{rest.replace(' ', '').replace('UTC', 'Z')}" if hour else ""
            time = datetime.fromisoformat(f"{year}-{month}-{day}{clock}")
            return Reading(time, bool(hour))
        if _CTIME.fullmatch(text):
            return Reading(parser.parse(text, ignoretz=True), True)
    except (ValueError, OverflowError):
        pass
    return None


def parse_offset(text: str) -> timezone | None:
    """Such as "+0900"."""
    found = _OFFSET.fullmatch(text)
    if not found:
        return None
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return timezone(-offset if found[1] == "-" else offset)
