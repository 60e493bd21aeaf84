"""When a video was recorded, and so when each moment in it happened."""

from dataclasses import dataclass
from datetime import datetime, timedelta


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
