"""GoPro's clock and chapters.

Up to HERO10 the camera writes its local time as if it were UTC. From HERO12 it writes UTC, and the timecode, which is
the local time of day, gives the offset. A long recording is split into chapters, which may all have the first's time.
"""

import re
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from timespot.core.clock import Recorded, in_machine_zone
from timespot.media.metadata.tags import Tags, rate_in

_CHAPTER = re.compile(r"(?:gopr|(?P<kind>g[phxs])(?P<chapter>\d\d))(?P<number>\d{4})", re.IGNORECASE | re.ASCII)
_FIRMWARE = re.compile(r"H(?:D(?P<hero>[5-9])|(?P<year>[12]\d))\.", re.ASCII)
"""HD5 to HD9 are HERO5 to HERO9, one a year. Other models have their year in the name, as HERO12 has in H23."""
_YEAR_OF_HERO_ZERO = 2011
_EARLIEST_LAUNCH = 3  # a month; nearly every model comes out in autumn, and its clock starts on the 1 January before
_LAST_LOCAL_YEAR, _FIRST_UTC_YEAR = 2021, 2023  # of the model; HERO11, between them, goes by its timecode
_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.])\d+")
_DAY, _ZONE_STEP = 24 * 3600, 15 * 60
_WESTMOST = -10.5 * 3600  # a time of day gives the offset only to within a day; this takes in Hawaii and New Zealand
_AGREEMENT = 10  # seconds by which the timecode and the creation time of one instant may differ
_NTSC = 1.001  # how much longer a frame lasts at 29.97 a second than at 30
_LONGEST_RECORDING = 12 * 3600  # seconds; a timecode further than this after another is taken to be before it


def is_gopro(tags: Tags) -> bool:
    named = "gopro" in (tags.get("handler_name", "") + tags.get("encoder", "")).lower()
    return named or _model_year(tags) is not None


def gopro_time(stamp: datetime, tags: Tags) -> Recorded | None:
    """From the creation time without its zone. None if that is before the model was made: its clock was not set."""
    year = _model_year(tags)
    if year and (stamp.year, stamp.month) < (year, _EARLIEST_LAUNCH):
        return None
    offset = None if year and year <= _LAST_LOCAL_YEAR else _offset_by_timecode(stamp, tags)
    if offset:
        return Recorded(stamp.replace(tzinfo=UTC).astimezone(timezone(offset)), "camera")
    if year and year >= _FIRST_UTC_YEAR:
        return Recorded(stamp.replace(tzinfo=UTC), "camera", is_local=offset is not None)
    return Recorded(in_machine_zone(stamp), "camera")


def earlier_chapters(path: Path) -> list[Path]:
    """Where the chapters before this one would be, from the first. Empty for any other name."""
    found = _CHAPTER.fullmatch(path.stem)
    if not found or not found["kind"]:
        return []
    kind, number = found["kind"], found["number"]
    stems = [f"{kind}{chapter:02}{number}" for chapter in range(1, int(found["chapter"]))]
    if kind.lower() == "gp" and int(found["chapter"]):  # up to HERO5: GOPR0001, GP010001, GP020001
        stems.insert(0, ("GOPR" if kind.isupper() else "gopr") + number)
    return [path.with_stem(stem) for stem in stems]


def seconds_between(earlier: Tags, later: Tags) -> float:
    """From one chapter's start to another's, if their timecodes say; or else 0."""
    first, second = _times_of_day(earlier), _times_of_day(later)
    seconds = (second[0] - first[0]) % _DAY if first and second else 0.0
    return seconds if seconds < _LONGEST_RECORDING else 0.0


def timecode_lead(recorded: Recorded, tags: Tags) -> float:
    """Seconds by which a later chapter's timecode is ahead of its creation time, when that is the first chapter's."""
    leads = _leads(recorded.time, tags) if recorded.is_local else []
    return max(0.0, leads[0]) if leads and min(map(abs, leads)) > _AGREEMENT else 0.0


def _model_year(tags: Tags) -> int | None:
    if found := _FIRMWARE.match(tags.get("firmware", "")):
        return _YEAR_OF_HERO_ZERO + int(found["hero"]) if found["hero"] else 2000 + int(found["year"])
    return None


def _offset_by_timecode(stamp: datetime, tags: Tags) -> timedelta | None:
    for lead in _leads(stamp, tags):
        if abs(lead - (offset := round(lead / _ZONE_STEP) * _ZONE_STEP)) <= _AGREEMENT:
            return timedelta(seconds=(offset - _WESTMOST) % _DAY + _WESTMOST)
    return None


def _leads(time: datetime, tags: Tags) -> list[float]:
    """Seconds from a time to the nearest passing of each time of day that the timecode may mean."""
    own = time.hour * 3600 + time.minute * 60 + time.second
    return [(each - own + _DAY / 2) % _DAY - _DAY / 2 for each in _times_of_day(tags)]


def _times_of_day(tags: Tags) -> list[float]:
    """The timecode's frames counted, then its digits: at 29.97 and its kin, one that drops none loses 86 s a day."""
    if not (found := _TIMECODE.fullmatch(tags.get("timecode", ""))):
        return []
    seconds, rate = int(found[1]) * 3600 + int(found[2]) * 60 + int(found[3]), rate_in(tags, "frame_rate") or 30
    is_slow = found[4] == ":" and abs(rate * _NTSC - round(rate)) < abs(rate - round(rate))
    return [seconds * _NTSC, seconds] if is_slow else [seconds]
