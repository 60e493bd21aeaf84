"""Writing an MP4 that any browser plays: H.264 in BT.709, and stereo AAC."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from timespot.media.metadata.tags import APPLE_DATE

SOUND_RATE = 48_000
"""Samples a second."""
FULL_QUALITY = {"crf": "18", "preset": "veryfast"}
PREVIEW_QUALITY = {"crf": "26", "preset": "ultrafast", "g": "30"}

_BT709 = 1


@contextmanager
def open_mp4(path: Path, tags: Mapping[str, str]) -> Iterator[OutputContainer]:
    flags = "faststart" + "+use_metadata_tags" * (APPLE_DATE in tags)  # FFmpeg drops the tags that it does not know
    with av.open(str(path.absolute()), "w", "mp4", {"movflags": flags}) as out:
        out.metadata.update(tags)
        yield out


class PictureWriter:
    """A stream of yuv420p frames of one `size`, whose times are counted in `tick` seconds."""

    def __init__(
        self, out: OutputContainer, size: tuple[int, int], rate: Fraction, tick: Fraction, quality: Mapping[str, str]
    ) -> None:
        stream = out.add_stream("libx264", rate=rate, options={**quality, "bf": "0"})
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height = size
        codec.pix_fmt, codec.time_base, codec.thread_type = "yuv420p", tick, "AUTO"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        self._out, self._stream, self._tick = out, stream, tick
        self._lengths: dict[int | None, int] = {}

    def write(self, frame: av.VideoFrame, start: int, length: int) -> None:
        frame.pts, frame.time_base = start, self._tick
        frame.pict_type = av.video.frame.PictureType.NONE
        self._lengths[start] = length
        self._encode(frame)

    def finish(self) -> None:
        self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._lengths.pop(packet.pts)
            self._out.mux(packet)


class SoundWriter:
    """A stream of (2, n) float32 blocks at SOUND_RATE. `written` counts the samples so far."""

    def __init__(self, out: OutputContainer) -> None:
        self._out, self._stream = out, out.add_stream("aac", rate=SOUND_RATE, layout="stereo")
        self.written = 0

    def write(self, block: np.ndarray) -> None:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", "stereo")
        frame.sample_rate, frame.pts, frame.time_base = SOUND_RATE, self.written, Fraction(1, SOUND_RATE)
        self._out.mux(self._stream.encode(frame))
        self.written += block.shape[1]

    def catch_up(self, blocks: Iterator[np.ndarray], seconds: float) -> None:
        """Write blocks until the sound reaches the picture's time, so that the two lie close in the file."""
        while self.written < seconds * SOUND_RATE and (block := next(blocks, None)) is not None:
            self.write(block)

    def finish(self) -> None:
        self._out.mux(self._stream.encode(None))
