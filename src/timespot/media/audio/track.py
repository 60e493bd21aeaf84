"""One track of sound as samples, on the same clock as the pictures."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np

from timespot.media.decode.formats import UNSEEKABLE
from timespot.media.decode.source import Segment, open_container, read_packets, segments_between

SILENCE = 1e-3
"""The peak, of a full scale of 1, below which a track holds only dither or a codec's noise."""

_MAX_DRIFT = 0.04  # seconds by which samples may stray from their timestamps before they are realigned
_LEAD_IN = 2.0  # seconds decoded before the start, since a seek may land late and a decoder needs earlier packets
_SAMPLES, _SAMPLE_SECONDS, _SAMPLE_RATE = 12, 2.0, 8000  # enough to tell what a track is like, in a few milliseconds


@dataclass(frozen=True)
class Track:
    """A stream of sound that can be decoded.

    Attributes:
        number: Its place among the file's streams of sound, from 0.
        channels: FFmpeg's names for them, such as "FL" and "FC". Should they change later, they are mixed into these.
    """

    path: Path
    segments: tuple[Segment, ...]
    number: int
    codec: str
    rate: int
    channels: tuple[str, ...]
    language: str | None
    is_commentary: bool
    is_default: bool

    def read(self, start: float, end: float, rate: int) -> Iterator[np.ndarray]:
        """Gapless (channels, n) float32 blocks from `start` until the sound or `end` comes. Gaps become silence."""
        position, stop = round(start * rate), round(end * rate)
        parts = segments_between(self.segments, start, end)
        for time, block in chain.from_iterable(self._timed(*part, rate) for part in parts):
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

    def excerpts(self) -> Iterator[np.ndarray]:
        """Blocks from a few seconds here and there, all through the file."""
        step = max(_SAMPLE_SECONDS, self.segments[-1].end / _SAMPLES)
        for start in np.arange(0, self.segments[-1].end, step).tolist():
            yield from self.read(start, start + _SAMPLE_SECONDS, _SAMPLE_RATE)

    def _timed(self, segment: Segment, start: float, end: float, rate: int) -> Iterator[tuple[float, np.ndarray]]:
        resampler, shape, count = None, None, len(self.channels)
        for frame in self._frames(segment, start - _LEAD_IN):
            time = (frame.time or 0) - segment.origin
            if time >= end and segment is not self.segments[-1]:
                return
            if resampler is None or shape != (frame.format.name, frame.layout.name, frame.rate):
                shape = frame.format.name, frame.layout.name, frame.rate
                layout = None if frame.layout.nb_channels == count else f"{count}c"
                resampler = av.AudioResampler("flt", layout, rate)  # packed: PyAV mishandles eight planes or more
            for block in resampler.resample(frame):
                yield time, block.to_ndarray().reshape(-1, count).T

    def _frames(self, segment: Segment, start: float) -> Iterator[av.AudioFrame]:
        since = start + segment.origin if start > segment.start else -np.inf
        with open_container(self.path, segment) as container:
            if since > -np.inf and container.format.name not in UNSEEKABLE:
                with suppress(av.FFmpegError):
                    container.seek(int(since * av.time_base))
            own = [stream for stream in container.streams.audio[self.number :][:1] if stream.codec_context]
            for packet in filter(None, read_packets(container, own)):  # a later segment may lack the stream
                if packet.pts is None or (packet.pts + (packet.duration or 0)) * packet.time_base >= since:
                    with suppress(av.FFmpegError):  # the gap is filled with silence
                        yield from own[0].codec_context.decode(packet)
