"""Telling a true time from that of a clock that was never set."""

from datetime import UTC, datetime, timedelta

_FIRST_YEAR = 1971
"""QuickTime counts from 1904 and Unix from 1970, and mixing the two up gives the years between."""
_FAT_EPOCH_YEAR = 1980
_EPOCH_DAYS = ((1999, 12, 31), (2000, 1, 1), (2001, 1, 1))
"""Clock chips start at 2000, which is the day before in UTC for half the world, and Matroska counts from 2001."""
_FUTURE = timedelta(days=2)
"""How far ahead of this machine a time may be: more than any mistake about zones."""


def is_impossible(time: datetime) -> bool:
    """Whether a time lies at a format's zero or in the future. One without a zone is judged as UTC."""
    if time.year < _FIRST_YEAR or time.year == _FAT_EPOCH_YEAR or (time.year, time.month, time.day) in _EPOCH_DAYS:
        return True
    return (time if time.tzinfo else time.replace(tzinfo=UTC)) > datetime.now(UTC) + _FUTURE


def is_factory_default(time: datetime) -> bool:
    """A camera that loses its clock starts again on 1 January of some year. Ask this of no phone: a network sets it."""
    return (time.month, time.day, time.hour) == (1, 1, 0)
