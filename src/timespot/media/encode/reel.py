"""Stretches of several videos joined into one MP4 of one size and one frame rate."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, repeat
from pathlib import Path

import av
import av.filter
import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.files import replacing
from timespot.core.progress import Progress
from timespot.core.spans import Span
from timespot.media.audio.sound import samples
from timespot.media.decode.picture import render
from timespot.media.decode.probe import Video
from timespot.media.encode.cut import frames_on_show
from timespot.media.encode.mp4 import FULL_QUALITY, SOUND_RATE, PictureWriter, SoundWriter, open_mp4

log = logging.getLogger(__name__)

FADE = 0.005
"""Seconds over which the sound fades on each side of a cut, so that it does not click."""

_BLACK = 16, 128  # luma and chroma in limited range


@dataclass(frozen=True)
class Part:
    """One clip of a reel. `rate` is its video's nominal frame rate."""

    video: Video
    span: Span
    rate: Fraction


def write_reel(parts: Sequence[Part], size: tuple[int, int], rate: Fraction, target: Path, progress: Progress) -> None:
    """Each clip is fitted into `size`, on black. One whose picture cannot be decoded is left out with a warning.

    Every cut is rounded from the running total, in frames and in samples, so that no error builds up.
    """
    size = _even(size[0]), _even(size[1])
    total, elapsed, written = sum(part.span.length for part in parts), 0.0, 0
    with replacing(target) as draft, open_mp4(draft, {}) as out:
        picture = PictureWriter(out, size, rate, 1 / rate, FULL_QUALITY)
        sound = SoundWriter(out) if any(part.video.tracks for part in parts) else None
        for part in parts:
            count = max(1, round((elapsed + part.span.length) * rate) - written)
            grid = max(rate, part.rate)
            start = float(math.floor((part.span.start + 1e-3) * grid) / grid)
            times = [start + (number / rate + 0.5 / grid) for number in range(count)]  # clear of the frames' edges
            frames = repeat(_black(size), count) if part.video.only_sound else _pictures(part.video, times, size)
            try:
                first = next(frames)
            except TimespotError as error:
                log.warning("%s That clip is left out.", error)
                continue
            blocks = _sound(part, start, round((written + count) / rate * SOUND_RATE) - sound.written if sound else 0)
            for frame in chain([first], frames):
                picture.write(frame, written, 1)
                written += 1
                if sound:
                    sound.catch_up(blocks, float(written / rate))
                progress("Joining clips", min(float(written / rate), total), total)
            elapsed += part.span.length
        if not written:
            raise TimespotError("There is nothing to export: none of the clips can be decoded.")
        picture.finish()
        if sound:
            sound.finish()
    progress("Joining clips", total, total)


def _even(side: float) -> int:
    return max(2, round(side) // 2 * 2)


def _black(size: tuple[int, int]) -> av.VideoFrame:
    width, height = size
    planes = np.full((height * 3 // 2, width), _BLACK[1], np.uint8)
    planes[:height] = _BLACK[0]
    return av.VideoFrame.from_ndarray(planes, "yuv420p")


def _pictures(video: Video, times: Sequence[float], size: tuple[int, int]) -> Iterator[av.VideoFrame]:
    """The frame on show at each of some rising times, in the middle of a picture of `size`."""
    scale = min(size[0] / video.width, size[1] / video.height)
    inner = _even(video.width * scale), _even(video.height * scale)
    border, done = _border(inner, size), 0
    with closing(frames_on_show(video, times[0], times[-1] + 1)) as frames:
        for frame, _, until in frames:
            if times[done] >= until:
                continue
            border.vpush(render(frame, video, inner, "yuv420p"))
            framed = border.vpull()
            while times[done] < until:
                yield framed
                done += 1
                if done == len(times):
                    return


def _border(inner: tuple[int, int], size: tuple[int, int]) -> av.filter.Graph:
    graph = av.filter.Graph()
    layout = f"video_size={inner[0]}x{inner[1]}:pix_fmt=yuv420p:time_base=1/1000:colorspace=bt709:range=tv"
    pad = graph.add("pad", f"{size[0]}:{size[1]}:-1:-1")
    graph.link_nodes(graph.add("buffer", layout), pad, graph.add("buffersink")).configure()
    return graph


def _sound(part: Part, start: float, count: int) -> Iterator[np.ndarray]:
    """Exactly `count` samples from `start`, with silence wherever the file has none."""
    done, fade = 0, FADE * SOUND_RATE
    end = start + count / SOUND_RATE
    try:
        for heard in samples(part.video, start, end, rate=SOUND_RATE, layout="stereo"):
            block = heard[:, : count - done]
            if block.size:
                places = np.arange(done, done + block.shape[1], dtype=np.float64)
                yield block * np.minimum(1, np.minimum(places, count - places) / fade).astype(np.float32)
                done += block.shape[1]
    except (TimespotError, av.FFmpegError):
        log.warning("The sound of %s cannot be decoded at %g s, so the reel is silent there.", part.video.path, start)
    for first in range(done, count, SOUND_RATE):
        yield np.zeros((2, min(SOUND_RATE, count - first)), np.float32)
