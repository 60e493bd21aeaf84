"""When a file was recorded: from its tags, or else from its name. Never from its modification time."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from itertools import product
from pathlib import Path

from timespot.core.clock import Recorded, in_machine_zone
from timespot.media.metadata import gopro
from timespot.media.metadata.dates import is_factory_default, parse_offset, parse_time_tag, time_in_name
from timespot.media.metadata.tags import ANDROID_RATE, ANDROID_VERSION, APPLE_DATE, SAMSUNG_OFFSET, TaggedFile, rate_in

_LOCAL_FORMATS = "avi", "wav", "w64"  # their dates are a device's own clock; other formats define theirs as UTC
_RETIMED = 3  # times above or below the playing rate, from which a capture rate is slow motion or time lapse
_LONGEST_TIME_LAPSE = 31 * 24 * 3600  # seconds; a capture rate that implies more is taken to be wrong
_AGREEMENT = 10  # seconds by which a name and a tag of one instant may differ, as a file is slow to open and close
_ZONES = *range(-11, 15), -9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75  # hours from UTC


def recording_time(file: TaggedFile, find: Callable[[Path], TaggedFile | None]) -> Recorded | None:
    """`find` gives the file at a path, if there is one. It is asked only for the earlier chapters of a GoPro's."""
    named = time_in_name(file.path.stem)
    if tagged := _time_in_tags(file, named):
        earlier = gopro.earlier_chapters(file.path) if "creation_time" in file.tags else []
        return _chapter_time(file, tagged, list(map(find, earlier))) if earlier else tagged
    texts = (file.tags.get(name, "") for name in ("creation_time", "date_recorded", "date", "creationdate"))
    days = (parse_time_tag(f"{text} 00:00") for text in texts if len(text) <= len("2026-03-01"))
    day = next((day for day in days if day and not is_factory_default(day)), None)  # 1 January may stand for a year
    if day is None or (named and named.has_time_of_day and named.wall_clock.date() == day.date()):
        return named
    return Recorded(in_machine_zone(day), "container", has_time_of_day=False)


def _chapter_time(file: TaggedFile, own: Recorded, earlier: list[TaggedFile | None]) -> Recorded:
    """Count on from the first chapter with the same creation time. `earlier` has None for those that are missing.

    Without timecodes, a missing chapter is taken to be as long as the first: the camera cuts them at one size.
    """
    chapters, stamp = [*(each if each and each.tags else None for each in earlier), file], file.tags["creation_time"]
    place, first = next((n, c) for n, c in enumerate(chapters) if c and c.tags.get("creation_time") == stamp)
    start, between = _time_in_tags(first, None) or own, chapters[place:-1]
    by_timecode = 0.0 if all(between) else gopro.seconds_between(first.tags, file.tags)
    seconds = by_timecode or sum((chapter or first).duration for chapter in between)
    if place and not any(chapters[:place]) and gopro.is_gopro(first.tags):  # the recording began in a missing file
        seconds += gopro.timecode_lead(start, first.tags)
    return replace(start, time=start.time + timedelta(seconds=seconds))


def _time_in_tags(file: TaggedFile, named: Recorded | None) -> Recorded | None:
    """From the most telling tag that has a plausible time of day.

    Apple's tag outlives trimming and export, which reset the creation time. Early iPhones have it as `date`.
    """
    tags = file.tags
    if time := parse_time_tag(tags.get(APPLE_DATE, "")):
        says_utc = tags[APPLE_DATE].endswith("Z")
        return Recorded(time if time.tzinfo else in_machine_zone(time), "phone", is_local=not says_utc)
    if (time := parse_time_tag(tags.get("date", ""))) and time.tzinfo and not tags["date"].endswith(("Z", "UTC")):
        return Recorded(time, "phone" if "mov" in tags.get("format", "") else "container")
    found = _date_tag(file, "date_recorded") or _creation_time(file, named)
    return found or _date_tag(file, "date") or _date_tag(file, "creationdate")


def _date_tag(file: TaggedFile, name: str) -> Recorded | None:
    if (time := parse_time_tag(file.tags.get(name, ""))) is None or is_factory_default(time):
        return None
    if time.tzinfo or "matroska" in file.tags.get("format", ""):
        return Recorded(time.replace(tzinfo=time.tzinfo or UTC), "container", is_local=bool(time.utcoffset()))
    return Recorded(in_machine_zone(time), "camera")


def _creation_time(file: TaggedFile, named: Recorded | None) -> Recorded | None:
    tags, kind = file.tags, file.tags.get("format")
    text = tags.get("creation_time") or (tags.get("modification_date", "") if kind == "mxf" else "")
    if 0 < len(text) <= len("10:20:30"):  # Broadcast WAV keeps the day and the time of day apart
        text = f"{tags.get('date')} {text}"
    stamp = parse_time_tag(text)
    if stamp and (ANDROID_VERSION in tags or SAMSUNG_OFFSET in tags):
        return _android_time(stamp.replace(tzinfo=stamp.tzinfo or UTC), file, named)
    if stamp is None or is_factory_default(stamp):
        return None
    if stamp.utcoffset():
        return Recorded(stamp, "container")
    if gopro.is_gopro(tags):
        return gopro.gopro_time(stamp.replace(tzinfo=None), tags)
    if kind in _LOCAL_FORMATS and not stamp.tzinfo:
        return Recorded(in_machine_zone(stamp), "camera")
    if named and named.has_time_of_day and named.is_local:
        later = (stamp.replace(tzinfo=None) - named.wall_clock).total_seconds()
        if min(abs(later), abs(later - file.duration)) <= _AGREEMENT:  # a dashcam knows no zone, and its "UTC" is local
            return replace(named, source="camera")
    stamp = stamp.replace(tzinfo=UTC)
    return _by_name(named, stamp, stamp - timedelta(seconds=round(file.duration)))


def _android_time(stamp: datetime, file: TaggedFile, named: Recorded | None) -> Recorded:
    """Android's MPEG4Writer reads the clock as it closes the file. A name may show that another writer did not."""
    captured, played = rate_in(file.tags, ANDROID_RATE), rate_in(file.tags, "frame_rate")
    ratio = played / captured if played and captured else 1.0
    is_retimed = not 1 / _RETIMED < ratio < _RETIMED and file.duration * ratio < _LONGEST_TIME_LAPSE
    start = stamp - timedelta(seconds=round(file.duration * (ratio if is_retimed else 1)))
    found = _by_name(named, start, stamp) if ANDROID_VERSION in file.tags else _by_name(named, stamp)
    zone = parse_offset(file.tags.get(SAMSUNG_OFFSET, ""))
    return Recorded(found.time.astimezone(zone), "phone") if zone else found


def _by_name(named: Recorded | None, *starts: datetime) -> Recorded:
    """Of the instants that a tag may mean, the first that the name shows in some zone; or else the first, in UTC."""
    if named and named.has_time_of_day:
        for start, hours in product(starts, _ZONES if named.is_local else [0]):
            zone = timezone(timedelta(hours=hours))
            if abs((named.time.replace(tzinfo=zone) - start).total_seconds()) <= _AGREEMENT:
                return Recorded(start.astimezone(zone), "container", is_local=named.is_local)
    return Recorded(starts[0], "container", is_local=False)
