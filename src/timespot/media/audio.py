"""A video's sound, on the same clock as its pictures."""

from collections.abc import Iterator

import av
import numpy as np

from timespot.common.errors import TimespotError
from timespot.media.probe import Video
from timespot.media.source import open_container

_MAX_DRIFT = 0.04  # seconds by which samples may stray from their timestamps before they are realigned


def sound_tracks(video: Video) -> list[int]:
    """The indices of those that can be decoded."""
    with open_container(video.path) as container:
        return [stream.index for stream in container.streams.audio if stream.codec_context]


def samples(
    video: Video, start: float, end: float, *, rate: int, layout: str, track: int | None = None
) -> Iterator[np.ndarray]:
    """Gapless (channels, n) float32 blocks from `start` until the sound or `end` comes. Gaps become silence."""
    position, stop = round(start * rate), round(end * rate)
    for time, block in _blocks(video, start, rate, layout, track):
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


def _blocks(
    video: Video, start: float, rate: int, layout: str, track: int | None
) -> Iterator[tuple[float, np.ndarray]]:
    with open_container(video.path) as container:
        stream = container.streams.best("audio") if track is None else container.streams[track]
        if not isinstance(stream, av.AudioStream):
            raise TimespotError(f"{video.path} has sound in a codec that cannot be decoded.")
        if start > 2:
            container.seek(int((start - 2 + video.origin) * av.time_base))
        resampler, shape, is_summed = None, None, False
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                continue  # the gap is filled with silence
            for frame in frames:
                if resampler is None or shape != (frame.format.name, frame.layout.name, frame.rate):
                    shape = frame.format.name, frame.layout.name, frame.rate
                    is_summed = layout == "mono" and frame.layout.nb_channels > 2  # FFmpeg would drop the fourth
                    resampler = av.AudioResampler("flt" if is_summed else "fltp", None if is_summed else layout, rate)
                for block in resampler.resample(frame):
                    sound = block.to_ndarray()
                    sound = sound.reshape(1, block.samples, -1).mean(2) if is_summed else sound
                    yield (frame.time or 0) - video.origin, sound
