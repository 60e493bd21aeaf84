"""Into seconds, the times of notes that depend on their video: frames, timecode, and numbers without a unit."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median, median_low
from typing import NamedTuple, cast

from timespot.core.errors import TimespotError, UsageError
from timespot.media.decode.probe import inspect
from timespot.media.metadata.timecode import Timebase, timecode_of
from timespot.notes.written import Frames, Time, WrittenNote
from timespot.store.catalogue import Entry

log = logging.getLogger(__name__)

GRACE = 0.5
"""Seconds by which a rounded time may pass the end."""
_ZERO, _TIMELINE = "00:00:00:00", "01:00:00:00"  # where Premiere starts a timeline, and where Resolve and Avid do
_DOUBTFUL_LENGTH = 100
"""Spans of whole numbers that are usually this long may be in milliseconds or frames."""
_OVERRUN = 3
"""Numbers that reach this many times the video's length are not its seconds."""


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
    """Whole numbers are seconds, unless only a smaller unit fits. Whisper's tables name neither unit nor video."""
    spans = [
        (n.start, n.end) for n in notes if n.is_unitless and isinstance(n.start, float) and isinstance(n.end, float)
    ]
    if not spans or (length := median(end - start for start, end in spans)) < _DOUBTFUL_LENGTH:
        return 1
    ends = [end for _, end in spans]
    is_transcript = isinstance(notes[0].video, Path) and (length >= 1000 or all(end % 10 == 0 for end in ends))
    if is_transcript and median_low(ends) > video.duration * (_OVERRUN if len(ends) == 1 else 1) + GRACE:
        log.warning("%s: start and end are read as milliseconds, as Whisper writes them.", source)
        return 1000
    if len(ends) > 1 and median_low(ends) > _OVERRUN * video.duration:
        raise UsageError(
            f"times up to {max(ends):.0f} are not seconds of {video.path}, which lasts {video.duration:.1f} s. "
            "Put the unit in the headings, as in 'start (ms)' or 'start (frames)'."
        )
    return 1


def _frame_clock(notes: Sequence[WrittenNote], places: Sequence[Entry], origin: str | None, source: str) -> FrameClock:
    """Without an `origin`, timecode counts from whichever of the usual starts puts the most notes inside the video."""
    entry = next((place for place in places if place.state() in ("ready", "indexing")), None)
    if entry is None:
        raise UsageError(f"frames and timecode need the frame rate of {places[0].path}, which is missing or changed.")
    video = inspect(Path(entry.path))
    timecode = timecode_of(video)
    labels = [note.start for note in notes if isinstance(note.start, Frames) and note.start.after]
    own = timecode.base.label(timecode.start or 0)
    is_early = any(
        re.match("0+[:;]", str(label.after)) for label in labels
    )  # a timeline has no marker before its start
    others = [start for start in ([_ZERO] if is_early else [_ZERO, _TIMELINE]) if start != own.replace(";", ":")]
    origins = [origin] if origin else [own, *others]
    clocks = [FrameClock(video.frame_rate, timecode.base, start, entry.duration) for start in origins]
    counts = [sum(map(clock.holds, labels)) for clock in clocks]
    best, *rivals = (clock for clock, count in zip(clocks, counts, strict=True) if count == max(counts))
    if rivals and max(counts):
        raise TimespotError(
            f"{source}: its timecodes fit {entry.path} whether that begins at {best.origin} or at {rivals[0].origin}.",
            f"Say which, as in: timespot notes import --timecode-start '{best.origin}'",
            kind="unclear-timecode",
        )
    if best is not clocks[0]:
        log.warning("%s: timecode is counted from %s, where a timeline starts.", source, best.origin)
    return best
