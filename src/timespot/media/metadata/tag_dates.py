"""What a file's tags say about when it was recorded."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from timespot.core.recorded import Recorded, in_machine_zone
from timespot.media.metadata import gopro
from timespot.media.metadata.date_text import Reading, parse_date, parse_offset
from timespot.media.metadata.tags import (
    ANDROID_CAPTURE_RATE,
    ANDROID_VERSION,
    APPLE_DATE,
    SAMSUNG_OFFSET,
    TaggedFile,
    Tags,
    rate_in,
)
from timespot.media.metadata.unset_clocks import is_factory_default, is_impossible

_LOCAL_FORMATS = ("avi", "wav", "w64")
"""Their dates are a camera's or recorder's own clock. Other formats define a creation time as UTC."""
_RETIMED = 3
"""A capture rate this many times above or below the playing rate is slow motion or time lapse, and not dim light."""
_LONGEST_TIME_LAPSE = 31 * 24 * 3600
"""Seconds. A capture rate that implies more is taken to be wrong."""
_ZONE_STEP = 15 * 60
"""Seconds. Every zone's offset is a multiple of it."""
_AGREEMENT = 3
"""Seconds by which a name and a tag of the same instant may differ."""


def time_in_tags(file: TaggedFile, named: Recorded | None) -> Recorded | None:
    """The time from the most telling tag that has a plausible one. `named` is the time in the file's name."""
    tags = file.tags
    return (
        _local_time(tags)
        or _date_tag(tags, "date_recorded", only_with_time=True)
        or _creation_time(file, named)
        or _date_tag(tags, "date_recorded")
        or _date_tag(tags, "date")
        or _date_tag(tags, "creationdate")
    )


def _plausible(text: str | None) -> Reading | None:
    reading = parse_date(text) if text else None
    return None if reading is None or is_impossible(reading.time) else reading


def _only_date(day: datetime) -> Recorded:
    return Recorded(in_machine_zone(day), "container", has_time_of_day=False)


def _local_time(tags: Tags) -> Recorded | None:
    """Apple's tag outlives trimming and export, which reset the creation time. Early iPhones have it as `date`."""
    if reading := _plausible(tags.get(APPLE_DATE)):
        time, has_time_of_day = reading
        says_utc = tags[APPLE_DATE].endswith("Z")
        return Recorded(time if time.tzinfo else in_machine_zone(time), "phone", has_time_of_day, not says_utc)
    if (reading := _plausible(tags.get("date"))) and reading.time.tzinfo and not tags["date"].endswith(("Z", "UTC")):
        return Recorded(reading.time, "phone" if "mov" in tags.get("format", "") else "container")
    return None


def _date_tag(tags: Tags, name: str, *, only_with_time: bool = False) -> Recorded | None:
    reading = _plausible(tags.get(name))
    if reading is None or (only_with_time and not reading.has_time_of_day):
        return None
    time, has_time_of_day = reading
    if is_factory_default(time):  # a bare 1 January too, which is how programs fill out a year
        return None
    if not has_time_of_day:
        return _only_date(time)
    if time.tzinfo or "matroska" in tags.get("format", ""):
        return Recorded(time.replace(tzinfo=time.tzinfo or UTC), "container", is_local=bool(time.utcoffset()))
    return Recorded(in_machine_zone(time), "camera")


def _creation_time(file: TaggedFile, named: Recorded | None) -> Recorded | None:
    tags = file.tags
    text = tags.get("creation_time") or (tags.get("modification_date") if tags.get("format") == "mxf" else None)
    is_local = tags.get("format") in _LOCAL_FORMATS
    if is_local and text and "date" in tags and parse_date(f"{tags['date']} {text}"):
        text = f"{tags['date']} {text}"  # Broadcast WAV keeps the day and the time of day apart
    reading = _plausible(text)
    if reading is None:
        return None
    stamp, has_time_of_day = reading
    if has_time_of_day and (ANDROID_VERSION in tags or SAMSUNG_OFFSET in tags):
        return _android_time(stamp.replace(tzinfo=stamp.tzinfo or UTC), file, named)
    if is_factory_default(stamp):
        return None
    if not has_time_of_day:
        return _only_date(stamp)
    if stamp.utcoffset():
        return Recorded(stamp, "container")
    if gopro.is_gopro(tags):
        return gopro.gopro_time(stamp.replace(tzinfo=None), tags)
    if is_local and not stamp.tzinfo:
        return Recorded(in_machine_zone(stamp), "camera")
    if named and _shows_same_clock(named, stamp, file.duration):
        return replace(named, source="camera")
    return Recorded(stamp.replace(tzinfo=UTC), "container", is_local=False)


def _shows_same_clock(named: Recorded, stamp: datetime, duration: float) -> bool:
    """A camera that knows no zone, as dashcams do not, puts the same digits in the name and in its "UTC" tag."""
    later = (stamp.replace(tzinfo=None) - named.time.replace(tzinfo=None)).total_seconds()
    return named.has_time_of_day and named.is_local and min(abs(later), abs(later - duration)) <= _AGREEMENT


def _android_time(stamp: datetime, file: TaggedFile, named: Recorded | None) -> Recorded:
    """Android's MPEG4Writer reads the clock as it closes the file. A name may show that another writer did not."""
    start = stamp - timedelta(seconds=round(_seconds_recording(file)))
    if ANDROID_VERSION not in file.tags or (named and _agrees(named, stamp) and not _agrees(named, start)):
        start = stamp
    recorded = Recorded(start, "container", is_local=False)
    if zone := parse_offset(file.tags.get(SAMSUNG_OFFSET, "")):
        return replace(recorded, time=start.astimezone(zone), source="phone", is_local=True)
    return recorded


def _seconds_recording(file: TaggedFile) -> float:
    captured, played = rate_in(file.tags, ANDROID_CAPTURE_RATE), rate_in(file.tags, "frame_rate")
    ratio = played / captured if played and captured else 1.0
    is_retimed = not 1 / _RETIMED < ratio < _RETIMED and file.duration * ratio < _LONGEST_TIME_LAPSE
    return file.duration * ratio if is_retimed else file.duration


def _agrees(named: Recorded, time: datetime) -> bool:
    """Whether they are the same instant, for some zone that the name could be in."""
    apart = abs((named.time - time).total_seconds())
    return named.has_time_of_day and apart < 24 * 3600 and (apart + _AGREEMENT) % _ZONE_STEP <= 2 * _AGREEMENT
