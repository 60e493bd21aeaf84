"""Stretches of several videos joined into one MP4 of one size and one frame rate."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from timespot.core.progress import Progress
from timespot.core.spans import Span
from timespot.media.audio.sound import samples
from timespot.media.decode.picture import even, render
from timespot.media.decode.probe import Video
from timespot.media.decode.sample import frames_at
from timespot.media.discovery.identity import REEL
from timespot.media.encode.mp4 import SOUND_RATE, PictureFormat, Shot, write_mp4

FADE = 0.005
"""Seconds over which the sound fades on each side of a cut, so that it does not click."""


class Part(NamedTuple):
    """One clip of a reel. `rate` is its video's nominal frame rate."""

    video: Video
    span: Span
    rate: Fraction


def write_reel(parts: Sequence[Part], size: tuple[int, int], rate: Fraction, target: Path, progress: Progress) -> None:
    """Each clip is fitted into `size`, on black."""
    picture, has_sound = PictureFormat(even(*size), rate, 1 / rate), any(part.video.sound.tracks for part in parts)
    write_mp4(target, _shots(parts, picture.size, rate, progress), picture, has_sound, {}, REEL)


def _shots(parts: Sequence[Part], size: tuple[int, int], rate: Fraction, progress: Progress) -> Iterator[Shot]:
    """Every cut is rounded from the running total, in frames and in samples, so that no error builds up."""
    total, elapsed, written = sum(part.span.length for part in parts), 0.0, 0

    def counted(frames: Iterator[av.VideoFrame], first: int) -> Iterator[tuple[av.VideoFrame, int, int]]:
        for number, frame in enumerate(frames, first):
            progress("Joining clips", min(float(number / rate), total), total)
            yield frame, number, 1

    for video, span, own_rate in parts:
        count, grid = max(1, round((elapsed + span.length) * rate) - written), max(rate, own_rate)
        start = float(math.floor((span.start + 1e-3) * grid) / grid)
        times = [start + (number / rate + 0.5 / grid) for number in range(count)]  # clear of the frames' edges
        length = round((written + count) / rate * SOUND_RATE) - round(written / rate * SOUND_RATE)
        yield Shot(counted(_letterboxed(video, times, size), written), _sound(video, start, length))
        elapsed, written = elapsed + span.length, written + count
    progress("Joining clips", total, total)


def _letterboxed(video: Video, times: Sequence[float], size: tuple[int, int]) -> Iterator[av.VideoFrame]:
    if video.only_sound:
        black = av.VideoFrame.from_ndarray(np.zeros((size[1], size[0], 3), np.uint8))
        return repeat(black.reformat(format="yuv420p"), len(times))
    scale = min(size[0] / video.width, size[1] / video.height)
    inner = even(video.width * scale, video.height * scale)
    return frames_at(video, times, lambda frame: render(frame, video, inner, canvas=size))


def _sound(video: Video, start: float, count: int) -> Iterator[np.ndarray]:
    """Exactly `count` samples from `start`, with silence wherever the file has none."""
    done, fade = 0, FADE * SOUND_RATE
    for heard in samples(video, start, start + count / SOUND_RATE, rate=SOUND_RATE, layout="stereo"):
        if (block := heard[:, : count - done]).size:
            places = np.arange(done, done + block.shape[1], dtype=np.float64)
            yield block * np.minimum(1, np.minimum(places, count - places) / fade).astype(np.float32)
            done += block.shape[1]
    for first in range(done, count, SOUND_RATE):
        yield np.zeros((2, min(SOUND_RATE, count - first)), np.float32)
