"""A camera's timecode, and the frame rate at which an editor counts it."""

import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from av.container import InputContainer
from av.stream import Discard

from timespot.media.decode.formats import mxf_timecode_count
from timespot.media.decode.probe import Video
from timespot.media.decode.source import open_container, open_video, read_packets

NTSC = Fraction(1000, 1001)
"""What turns 24, 30 and 60 into 23.976, 29.97 and 59.94."""
MAX_RATE = 240
"""Frames a second. A header that claims more is usually giving its clock's tick."""
RATE_TOLERANCE = 0.02
"""The share by which a variable rate's average may miss the rate that the camera was set to."""
STANDARD_RATES = (
    *map(Fraction, (24, 25, 30, 48, 50, 60, 100, 120, 200, 240)),
    *(count * NTSC for count in (15, 24, 30, 48, 60, 120, 240)),
    Fraction(15),
)


@dataclass(frozen=True)
class Timebase:
    """How frames are numbered as timecode.

    Attributes:
        rate: Frames a second: a whole number, or one times 1000/1001.
        drop: Whether labels are skipped, in nine minutes of ten, to keep up with the clock.
    """

    rate: Fraction
    drop: bool = False

    @property
    def count(self) -> int:
        """The labels in one second of timecode."""
        return round(self.rate)

    @property
    def is_ntsc(self) -> bool:
        return self.rate.denominator != 1

    @property
    def can_drop(self) -> bool:
        return self.is_ntsc and self.count % 30 == 0

    @property
    def day(self) -> int:
        """The frames after which timecode returns to zero."""
        return self._frames(24 * 60, 0, 0)

    @property
    def _skipped(self) -> int:
        return self.count // 15 if self.drop else 0

    def _frames(self, minutes: int, seconds: int, frames: int) -> int:
        return (minutes * 60 + seconds) * self.count + frames - self._skipped * (minutes - minutes // 10)

    def frame(self, label: str) -> int:
        """The frames since midnight of a label such as `19:26:48:04`."""
        hours, minutes, seconds, frames = map(int, re.split("[:;]", label))
        return self._frames(hours * 60 + minutes, seconds, frames)

    def label(self, frame: int) -> str:
        """`19:26:48:04`, or `19:26:48;04` for drop-frame. It starts again at midnight."""
        tens, rest = divmod(frame % self.day, self._frames(10, 0, 0))
        short_minute = 60 * self.count - self._skipped
        units = max(0, rest - self._skipped) // short_minute
        seconds, frames = divmod(rest - units * short_minute, self.count)
        hours, minutes = divmod(10 * tens + units, 60)
        return f"{hours:02}:{minutes:02}:{seconds:02}{';' if self.drop else ':'}{frames:02}"


class Timecode(NamedTuple):
    """The picture's nominal rate; and its first frame, in frames since midnight, or None if the file does not say."""

    base: Timebase
    start: int | None = None


def nominal_rate(average: Fraction | None, guessed: Fraction | None = None) -> Fraction:
    """The rate that a camera was set to, from a stream's average rate and FFmpeg's guess from its first frames."""
    usable = [rate for rate in (average, guessed) if rate and 0 < rate <= MAX_RATE * (1 + RATE_TOLERANCE)]
    if not usable:
        return Fraction(30)
    if usable[0] == usable[-1] and usable[0].denominator == 1:
        return usable[0]
    for rate in usable:
        near = [standard for standard in STANDARD_RATES if abs(rate / standard - 1) < RATE_TOLERANCE]
        if near:
            return guessed if guessed in near else min(near, key=lambda standard: abs(standard - rate))
    rate = usable[-1]
    return Fraction(rate.numerator if rate.numerator <= 60 else max(1, round(rate)))  # 12.5 is every other frame of 25


def timecode_of(video: Video, sound_base: Timebase | None = None) -> Timecode:
    """A file's start in frames of its picture. Sound alone has no frames, and is counted in `sound_base`."""
    if video.only_sound:
        with open_container(video.path) as container:  # Broadcast WAV gives its start in samples since midnight
            base, samples = sound_base or Timebase(Fraction(30)), container.metadata.get("time_reference", "")
        seconds = Fraction(int(samples), video.sound.tracks[0].rate) if samples.isdecimal() else None
        return Timecode(base, None if seconds is None else round(seconds * base.rate))
    with open_video(video.path, video.segments[0]) as source:
        rate = nominal_rate(source.stream.average_rate, source.stream.guessed_rate)
        label = video.tags.get("timecode", "")
        base = Timebase(rate, ";" in label and Timebase(rate).can_drop)
        if not label:
            return Timecode(base)
        track = _timecode_samples(source.container, base.count + 1)
    if ahead := _frames_to_next_second(track, label):
        return Timecode(base, base.frame(f"{label[:8]}:00") + base.count - ahead)
    stored = int.from_bytes(track[0][:4]) if track else None
    return Timecode(base, _start(label, base, mxf_timecode_count(video.path) if source.format == "mxf" else stored))


def _timecode_samples(container: InputContainer, most: int) -> list[bytes]:
    """Of the track from which FFmpeg made the label. QuickTime's holds a count of frames."""
    for stream in container.streams:
        stream.discard = Discard.default if stream.type == "data" and "timecode" in stream.metadata else Discard.all
    tracks = [stream for stream in container.streams if stream.discard != Discard.all]
    return list(map(bytes, islice(filter(None, read_packets(container, tracks[:1])), most)))


def _frames_to_next_second(samples: list[bytes], label: str) -> int:
    """Sony's rtmd track labels every frame, so this holds whether it counts frames, pairs or fours. 0 for others."""
    second = bytes(map(int, label[:8].split(":")))
    return next((n for n, sample in enumerate(samples) if sample[13:16] != second), 0)


def _start(label: str, base: Timebase, stored: int | None) -> int:
    """Fast footage often has timecode at a half or a quarter of its rate.

    PyAV does not give the track's rate, but only one rate turns the stored count into the label's second.
    """
    for step in (1, 2, 4, 8):
        slower = Timebase(base.rate / step, base.drop)
        if stored is not None and base.count % step == 0 and slower.label(stored)[:8] == label[:8]:
            return stored % slower.day * step
    return base.frame(label)
