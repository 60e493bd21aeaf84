"""Into seconds, the times of notes that depend on their video: frames, timecode, and numbers without a unit."""

import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low
from typing import NamedTuple, cast

from timespot.core.errors import TimespotError, UsageError
from timespot.media.decode.probe import inspect
from timespot.media.metadata.timecode import Timebase, timecode_of
from timespot.notes.written import Frames, Time, WrittenNote
from timespot.store.catalogue import Entry

log = logging.getLogger(__name__)

GRACE = 0.5
"""Seconds by which a rounded time may pass the end."""
_TIMELINE_STARTS = "00:00:00:00", "01:00:00:00"  # Premiere's; Resolve's and Avid's


class FrameClock(NamedTuple):
    """Counts one video's frames."""

    rate: float
    """Frames in a second of the file, on average. Timecode may count at a round rate near it."""
    base: Timebase
    origin: str
    """The timecode of its first frame, as the notes count."""
    duration: float

    def holds(self, time: Frames) -> bool:
        try:
            return 0 <= self.seconds(time) <= self.duration + GRACE
        except UsageError:
            return False

    def seconds(self, time: Time) -> float:
        if not isinstance(time, Frames):
            return time
        if time.after is None:
            return time.number / self.rate
        *_, minutes, seconds, frames = time.after.replace(";", ":").split(":")
        if int(minutes) > 59 or int(seconds) > 59:
            raise UsageError(f"{time.after} is not a timecode: minutes and seconds stop at 59.")
        if int(frames) >= self.base.count or (len(frames) == 3 and self.base.count <= 100):
            raise UsageError(f"{time.after} counts more than the video's {self.base.count} frames a second.")
        base = Timebase(self.base.rate, self.base.can_drop and ";" in time.after + self.origin)
        since = base.frame(time.after) - base.frame(self.origin)
        if since < -base.day / 2:  # the recording ran past midnight
            since += base.day
        return float((since + time.number) / base.rate)


class NoteClock:
    """For the notes of one file about one video, which is at these places. `origin` is its first frame's timecode."""

    def __init__(self, notes: Sequence[WrittenNote], places: Sequence[Entry], origin: str | None, source: str) -> None:
        self._in_a_second = _units_in_a_second(notes, places[0], source)
        self._frames = _frame_clock(notes, places, origin, source) if any(map(_counts_frames, notes)) else None

    def bounds(self, note: WrittenNote) -> tuple[float, float | None]:
        """In seconds. A marker that lasts one frame or none marks a point."""
        if note.start is None:
            raise UsageError("the note has no time.")
        if not (clock := self._frames) or not _counts_frames(note):
            start, end = cast(tuple[float, float | None], (note.start, note.end))
            return start / self._in_a_second, end and end / self._in_a_second
        start, end = clock.seconds(note.start), None if note.end is None else clock.seconds(note.end)
        if isinstance(note.start, Frames) and note.start.after and not clock.holds(note.start):
            where = f"the video's {clock.duration:.1f} s, counted from {clock.origin}"
            remedy = "If a file's notes count from elsewhere, give that with --timecode-start."
            raise UsageError(f"{note.start.after} is outside {where}.", remedy, kind="timecode-outside")
        return start, None if end is None or 0 <= end - start < 1.5 / clock.base.rate else end


def _counts_frames(note: WrittenNote) -> bool:
    return isinstance(note.start, Frames) or isinstance(note.end, Frames)


def _units_in_a_second(notes: Sequence[WrittenNote], video: Entry, source: str) -> int:
    """Whole numbers are seconds, unless most spans would be very long and end past the video."""
    spans = cast(list[tuple[float, float]], [(note.start, note.end) for note in notes if note.is_unitless and note.end])
    length = median_low([end - start for start, end in spans] or [0])
    if length < 100 or (end := median_low(end for _, end in spans)) <= video.duration * (1 if spans[1:] else 3) + GRACE:
        return 1
    if isinstance(notes[0].video, Path) and length >= 500:  # Whisper's tables name neither unit nor video
        log.warning("%s: start and end are read as milliseconds, as Whisper writes them.", source)
        return 1000
    cause = f"times such as {end:.0f} are not seconds of {video.path}, which lasts {video.duration:.1f} s."
    raise UsageError(cause, "Put the unit in the headings, as in 'start (s)', 'start (ms)' or 'start (frames)'.")


def _frame_clock(notes: Sequence[WrittenNote], places: Sequence[Entry], origin: str | None, source: str) -> FrameClock:
    """Without an `origin`, timecode counts from whichever of the usual starts puts the most notes inside the video."""
    entry = next((place for place in places if place.state() in ("ready", "indexing")), None)
    if entry is None:
        raise UsageError(f"frames and timecode need the frame rate of {places[0].path}, which is missing or changed.")
    video = inspect(Path(entry.path))
    timecode = timecode_of(video)
    labels = [note.start for note in notes if isinstance(note.start, Frames) and note.start.after]
    own = timecode.base.label(timecode.start or 0)
    origins = [origin] if origin else [own, *(start for start in _TIMELINE_STARTS if start != own.replace(";", ":"))]
    clocks = [FrameClock(video.frame_rate, timecode.base, start, entry.duration) for start in origins]
    counts = [sum(map(clock.holds, labels)) for clock in clocks]
    best, *rivals = (clock for clock, count in zip(clocks, counts, strict=True) if count == max(counts))
    if rivals and max(counts):
        cause = f"{source}: its timecodes fit {entry.path} whether it begins at {best.origin} or at {rivals[0].origin}."
        remedy = f"Say which, as in: timespot notes import --timecode-start '{best.origin}'"
        raise TimespotError(cause, remedy, kind="unclear-timecode")
    if best is not clocks[0]:
        log.warning("%s: timecode is counted from %s, where a timeline starts.", source, best.origin)
    return best
