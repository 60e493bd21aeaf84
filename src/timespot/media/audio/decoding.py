"""One track of sound as samples, on the same clock as the pictures."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from timespot.core.errors import TimespotError
from timespot.media.decode.source import UNSEEKABLE_FORMATS, Segment, open_container, read_packets, segments_between

Fold = Callable[[np.ndarray, Sequence[str]], np.ndarray]
"""From a (channels, n) block and FFmpeg's names for its channels, to a block of a fixed number of channels."""

_MAX_DRIFT = 0.04  # seconds by which samples may stray from their timestamps before they are realigned
_LEAD_IN = 2.0  # seconds decoded before the start, since a seek may land late and a decoder needs earlier packets
_SAMPLES, _SAMPLE_SECONDS, _SAMPLE_RATE = 12, 2.0, 8000  # enough to tell what a track is like, in a few milliseconds


@dataclass(frozen=True)
class Track:
    """A stream of sound that can be decoded.

    Attributes:
        number: Its place among the file's streams of sound, from 0.
        channels: FFmpeg's names for them, such as "FL" and "FC".
    """

    number: int
    codec: str
    channels: tuple[str, ...]


@dataclass(frozen=True)
class TrackReader:
    path: Path
    segments: Sequence[Segment]
    track: Track

    def read(self, start: float, end: float, rate: int, fold: Fold) -> Iterator[np.ndarray]:
        """Gapless (channels, n) float32 blocks from `start` until the sound or `end` comes. Gaps become silence."""
        position, stop = round(start * rate), round(end * rate)
        parts = segments_between(self.segments, start, end)
        for time, block in chain.from_iterable(self._timed(*part, rate, fold) for part in parts):
            gap = round(time * rate) - position
            if abs(gap) < _MAX_DRIFT * rate and position > round(start * rate):
                gap = 0
            while gap > 0 and position < stop:
                count = min(gap, rate, stop - position)
                yield np.zeros((len(block), count), np.float32)
                position, gap = position + count, gap - count
            block = block[:, max(0, -gap) :][:, : stop - position]
            if block.size:
                yield block
                position += block.shape[1]
            if position >= stop:
                return

    def excerpts(self, fold: Fold) -> Iterator[np.ndarray]:
        """Blocks from a few seconds here and there, all through the file."""
        step = max(_SAMPLE_SECONDS, self.segments[-1].end / _SAMPLES)
        for start in np.arange(0, self.segments[-1].end, step).tolist():
            yield from self.read(start, start + _SAMPLE_SECONDS, _SAMPLE_RATE, fold)

    def _timed(
        self, segment: Segment, start: float, end: float, rate: int, fold: Fold
    ) -> Iterator[tuple[float, np.ndarray]]:
        resampler, shape, is_last = None, None, segment is self.segments[-1]
        for frame in self._frames(segment, start):
            time = (frame.time or 0) - segment.origin
            if time >= end and not is_last:
                return
            if resampler is None or shape != (frame.format.name, frame.layout.name, frame.rate):
                shape, names = (frame.format.name, frame.layout.name, frame.rate), channel_names(frame.layout)
                resampler = av.AudioResampler("flt", None, rate)  # packed: PyAV mishandles eight planes or more
            for block in resampler.resample(frame):
                yield time, fold(block.to_ndarray().reshape(block.samples, -1).T, names)

    def _frames(self, segment: Segment, start: float) -> Iterator[av.AudioFrame]:
        try:
            with open_container(self.path, segment) as container:
                for stream in container.streams.audio[self.track.number :][:1]:  # a segment may have fewer
                    if stream.codec_context:
                        is_midway = start - _LEAD_IN > segment.start
                        yield from _decoded(container, stream, start - _LEAD_IN + segment.origin if is_midway else None)
        except av.FFmpegError as error:
            raise TimespotError(f"The sound of {self.path} could not be read: {error.strerror}.") from error


def channel_names(layout: av.AudioLayout) -> tuple[str, ...]:
    return tuple(channel.name for channel in layout.channels)


def _decoded(container: InputContainer, stream: av.AudioStream, since: float | None) -> Iterator[av.AudioFrame]:
    """From about `since` on the file's own clock, or from the first frame."""
    if since is not None and container.format.name not in UNSEEKABLE_FORMATS:
        with suppress(av.FFmpegError):
            container.seek(int(since * av.time_base))
    for packet in filter(None, read_packets(container, [stream])):
        if since is None or packet.pts is None or (packet.pts + (packet.duration or 0)) * packet.time_base >= since:
            with suppress(av.FFmpegError):  # the gap is filled with silence
                yield from stream.codec_context.decode(packet)
