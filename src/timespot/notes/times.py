"""Into seconds, the times of notes that depend on their video: frames, timecode, and numbers without a unit."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from statistics import median_low

from timespot.core.errors import TimespotError, UsageError
from timespot.media.decode.probe import inspect
from timespot.media.decode.sample import frame_times
from timespot.media.metadata.timecode import Timebase, timecode_of
from timespot.notes.written import Frames, Time, WrittenNote
from timespot.store.catalogue import Entry

GRACE = 0.5  # seconds by which a rounded time may pass the end
_TIMELINE_STARTS = "00:00:00:00", "01:00:00:00"  # Premiere's; Resolve's and Avid's


class NoteClock:
    """For the notes of one file about one video, which is at these places. `origin` is its first frame's timecode."""

    def __init__(self, notes: Sequence[WrittenNote], places: Sequence[Entry], origin: str | None, source: str) -> None:
        self._video, self._scale = places[0], _fitting_scale(notes, places[0])
        if not any(isinstance(time, Frames) for note in notes for time in (note.start, note.end)):
            return
        if not (at_hand := [place for place in places if place.state() in ("ready", "indexing")]):
            raise UsageError(f"frames and timecode need the frame rate of {places[0].path}, which is gone or changed.")
        timecode = timecode_of(video := inspect(Path(at_hand[0].path)))
        self._rate, self._base = video.frame_rate, timecode.base  # timecode may count at a round rate near the true one
        self._frame_times = cache(partial(frame_times, video))
        self._origin = origin or self._fitting_origin(notes, timecode.base.label(timecode.start or 0), source)

    def bounds(self, note: WrittenNote) -> tuple[float, float | None]:
        """In seconds. A marker that lasts one frame or none marks a point."""
        if note.start is None:
            raise UsageError("the note has no time.")
        start, end = self._seconds(note.start), None if note.end is None else self._seconds(note.end)
        if isinstance(note.start, Frames) and note.start.after and not self._holds(note.start, self._origin):
            where = f"the video's {self._video.duration:.1f} s, counted from {self._origin}"
            remedy = "If a file's notes count from elsewhere, give that with --timecode-start."
            raise UsageError(f"{note.start.after} is outside {where}.", remedy, kind="timecode-outside")
        is_point = isinstance(note.end, Frames) and end is not None and 0 <= end - start < 1.5 / self._base.rate
        return start, None if is_point else end

    def _seconds(self, time: Time, origin: str = "") -> float:
        if not isinstance(time, Frames):
            return time / self._scale
        if time.after is None:
            shown = self._frame_times()  # a phone's frames are not evenly spaced
            known = min(max(0, int(time.number)), len(shown) - 1)
            return shown[known] + (time.number - known) / self._rate
        *_, minutes, seconds, frames = time.after.replace(";", ":").split(":")
        if int(minutes) > 59 or int(seconds) > 59:
            raise UsageError(f"{time.after} is not a timecode: minutes and seconds stop at 59.")
        if int(frames) >= self._base.count or (len(frames) == 3 and self._base.count <= 100):
            raise UsageError(f"{time.after} counts more than the video's {self._base.count} frames a second.")
        origin = origin or self._origin
        base = Timebase(self._base.rate, self._base.can_drop and ";" in time.after + origin)
        since = base.frame(time.after) - base.frame(origin)
        if since < -base.day / 2:  # the recording ran past midnight
            since += base.day
        return float((since + time.number) / base.rate)

    def _holds(self, time: Frames, origin: str) -> bool:
        with suppress(UsageError):
            return 0 <= self._seconds(time, origin) <= self._video.duration + GRACE
        return False

    def _fitting_origin(self, notes: Sequence[WrittenNote], own: str, source: str) -> str:
        """The video's own timecode; or a timeline's usual start, if that alone puts every note inside the video."""
        labels = [note.start for note in notes if isinstance(note.start, Frames) and note.start.after]
        origins = [own, *(start for start in _TIMELINE_STARTS if start != own.replace(";", ":"))]
        counts = {origin: sum(self._holds(label, origin) for label in labels) for origin in origins}
        best, *rivals = (origin for origin in origins if counts[origin] == max(counts.values()))
        if not counts[best] or (not rivals and (best == own or counts[best] == len(labels))):
            return best
        doubt = f"whether that begins at {best} or at {rivals[0]}" if rivals else f"only in part, from {best} on"
        remedy = f"Say where it begins, as in: timespot notes import --timecode-start '{best}'"
        raise TimespotError(f"{source}: its timecodes fit {self._video.path} {doubt}.", remedy, kind="unclear-timecode")


def _fitting_scale(notes: Sequence[WrittenNote], video: Entry) -> int:
    """If most whole numbers lie past the video's end as seconds, the few that would fit are not seconds either."""
    ends = [end for note in notes if note.scales and isinstance(end := note.end or note.start, float) and end]
    usual, most = median_low(ends or [0]), video.duration * (1 if ends[1:] else 3) + GRACE
    for scale in notes[0].scales or (1,):
        if usual / scale <= most:
            return scale
    cause = f"times such as {usual:.0f} are not seconds of {video.path}, which lasts {video.duration:.1f} s."
    raise UsageError(cause, "Put the unit in the headings, as in 'start (s)', 'start (ms)' or 'start (frames)'.")
