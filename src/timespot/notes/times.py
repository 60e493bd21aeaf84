"""Into seconds, the times of notes that depend on their video: frames, timecode, and numbers without a unit."""

import logging
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from timespot.core.clock import is_timecode
from timespot.core.errors import TimespotError, UsageError
from timespot.core.spans import Span
from timespot.media.decode.probe import inspect
from timespot.media.metadata.timecode import Timebase, Timecode, timecode_of
from timespot.notes.written import Frames, Time, WrittenNote
from timespot.store.catalogue import Entry

log = logging.getLogger(__name__)

GRACE = 0.5
"""Seconds by which a rounded time may pass the end."""
_ZERO, _TIMELINE = "00:00:00:00", "01:00:00:00"  # where Premiere starts a timeline, and where Resolve and Avid do
_OVERRUN = 3
"""Numbers that reach this many times the video's length are not its seconds."""


def in_true_unit(notes: Sequence[WrittenNote], video: Entry, source: str) -> list[WrittenNote]:
    """The notes of one table about one video. Whole numbers are seconds, unless only a smaller unit fits."""
    ends = [span.end for note in notes if note.unit_doubt for span in note.spans]
    if not ends:
        return list(notes)
    usual = statistics.median_low(ends)
    if notes[0].unit_doubt == "milliseconds" and usual > video.duration * (_OVERRUN if len(ends) == 1 else 1) + GRACE:
        log.warning("%s: start and end are read as milliseconds, as Whisper writes them.", source)
        return [_scaled(note, 1000) for note in notes]
    if len(ends) > 1 and usual > _OVERRUN * video.duration:
        raise UsageError(
            f"times up to {max(ends):.0f} are not seconds of {video.path}, which lasts {video.duration:.1f} s. "
            "Put the unit in the headings, as in 'start (ms)' or 'start (frames)'."
        )
    return list(notes)


def _scaled(note: WrittenNote, in_a_second: float) -> WrittenNote:
    spans = tuple(Span(start / in_a_second, end / in_a_second) for start, end in note.spans)
    return replace(note, spans=spans, timestamp=note.timestamp and note.timestamp / in_a_second)


@dataclass(frozen=True)
class FrameClock:
    """Counts one video's frames.

    Attributes:
        rate: Frames in a second of the file, on average. Timecode may count at a round rate near it.
        origin: The timecode of its first frame, as the notes count.
    """

    rate: float
    base: Timebase
    origin: str
    duration: float

    def in_seconds(self, note: WrittenNote) -> WrittenNote:
        """A marker that lasts one frame or none marks a point."""
        start, *rest = map(self.seconds, note.in_frames)
        if isinstance(first := note.in_frames[0], Frames) and first.after and not self.holds(first):
            raise UsageError(
                f"{first.after} is outside the {self.duration:.1f} s of {note.video}, counted from {self.origin}. "
                "If the notes count from elsewhere, give that with --timecode-start."
            )
        if not rest or 0 <= rest[0] - start < 1.5 / self.base.rate:
            return replace(note, timestamp=start)
        return replace(note, spans=(Span(start, rest[0]),))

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


def frame_clock(notes: Sequence[WrittenNote], places: Sequence[Entry], origin: str | None, source: str) -> FrameClock:
    """For the notes of one file about one video, which is at these places.

    Without an `origin`, timecode counts from whichever of the usual starts puts the most notes inside the video.
    """
    entry = next((place for place in places if place.state() in ("ready", "indexing")), None)
    if entry is None:
        raise UsageError(f"frames and timecode need the frame rate of {places[0].path}, which is missing or changed.")
    video = inspect(Path(entry.path))
    timecode = timecode_of(video)
    origins = _origins(timecode, notes, origin)
    clocks = [FrameClock(video.frame_rate, timecode.base, start, entry.duration) for start in origins]
    labels = [time for note in notes for time in note.in_frames[:1] if isinstance(time, Frames) and time.after]
    counts = [sum(map(clock.holds, labels)) for clock in clocks]
    most = max(counts)
    best, *rivals = (clock for clock, count in zip(clocks, counts, strict=True) if count == most)
    if rivals and most:
        raise TimespotError(
            f"{source}: its timecodes fit {entry.path} whether that begins at {best.origin} or at {rivals[0].origin}. "
            f"Say which, as in: timespot notes import --timecode-start '{best.origin}'"
        )
    if best is not clocks[0]:
        log.warning("%s: timecode is counted from %s, where a timeline starts.", source, best.origin)
    return best


def check_origin(origin: str | None) -> None:
    if origin is not None and not (isinstance(origin, str) and is_timecode(origin)):
        raise UsageError(f"{origin!r} is not a timecode. Write it like 01:00:00:00.")


def _origins(own: Timecode, notes: Sequence[WrittenNote], given: str | None) -> list[str]:
    """The video's own comes first. A timeline has no marker before its start."""
    if given:
        return [given]
    labels = [time.after for note in notes for time in note.in_frames if isinstance(time, Frames) and time.after]
    timeline = [_TIMELINE] if all(int(label.replace(";", ":").partition(":")[0]) for label in labels) else []
    starts = [own.base.label(own.start or 0), _ZERO, *timeline]
    return [start for n, start in enumerate(starts) if not n or start != starts[0].replace(";", ":")]
