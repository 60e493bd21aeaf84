"""Exporting a stretch of video as an MP4 that any browser plays."""

import logging
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from timespot.common.errors import TimespotError, UsageError
from timespot.common.files import PathLike, replacing
from timespot.media.audio import samples
from timespot.media.picture import fit, render
from timespot.media.probe import Video, inspect_any
from timespot.media.source import MAX_SIDE, open_video

log = logging.getLogger(__name__)

_TICKS, _RATE, _EPSILON = 90_000, 48_000, 1e-3
_BT709 = 1


def cut(video: PathLike, start: float, end: float, out: PathLike) -> Path:
    """Write the frames on show from `start` to `end` seconds, with their sound, as H.264 and AAC."""
    target = Path(out)
    if not (0 <= start < end and math.isfinite(end)):
        raise UsageError(f"A clip needs 0 <= start < end, not {start:g} and {end:g}.")
    source = inspect_any(Path(video))
    if target.exists() and target.samefile(source.path):
        raise TimespotError(f"{target} is the source video. Choose another name for the clip.")
    if target.suffix.lower() not in (".mp4", ".m4v", ".mov", *[".m4a"] * source.only_sound):
        raise UsageError(f"Clips are MP4 files; name the output {target.stem}.mp4.")
    if start >= source.duration:
        raise TimespotError(f"{source.path} ends at {source.duration:.2f} s, before the start at {start:g} s.")
    if end > source.duration + 0.05:
        log.warning("%s ends at %.2f s, so the clip does too.", source.path, source.duration)
    write_clip(source, start, min(end, source.duration), target)
    return target


def write_clip(video: Video, start: float, end: float, target: Path, *, preview: bool = False) -> None:
    """A `preview` is small and quick to make."""
    if video.only_sound:
        _write_sound(video, start, end, target)
        return
    size = fit(video, 960 if preview else MAX_SIDE)
    quality = {"crf": "26", "preset": "ultrafast", "g": "30"} if preview else {"crf": "18", "preset": "veryfast"}
    with replacing(target) as draft, av.open(str(draft.absolute()), "w", "mp4", {"movflags": "faststart"}) as out:
        rate = Fraction(min(video.frame_rate, 240)).limit_denominator(1001)
        picture = out.add_stream("libx264", rate=rate, options={**quality, "bf": "0"})
        assert isinstance(picture, av.VideoStream)
        codec = picture.codec_context
        codec.width, codec.height = size
        codec.pix_fmt, codec.time_base, codec.thread_type = "yuv420p", Fraction(1, _TICKS), "AUTO"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        sound = out.add_stream("aac", rate=_RATE, layout="stereo") if video.has_audio else None
        blocks, written = samples(video, start, end, rate=_RATE, layout="stereo"), 0
        lengths: dict[int | None, int] = {}

        def mux_picture(frame: av.VideoFrame | None) -> None:
            for packet in picture.encode(frame):
                packet.duration = lengths.pop(packet.pts)
                out.mux(packet)

        for frame, since, until in _shown(video, start, end):
            clean = render(frame, video, size, "yuv420p")
            clean.pts, clean.time_base = round((since - start) * _TICKS), Fraction(1, _TICKS)
            clean.pict_type = av.video.frame.PictureType.NONE
            lengths[clean.pts] = round((until - since) * _TICKS)
            mux_picture(clean)
            while sound and written < (until - start) * _RATE and (block := next(blocks, None)) is not None:
                out.mux(sound.encode(_sound_frame(block, written)))
                written += block.shape[1]
        mux_picture(None)
        if sound:
            out.mux(sound.encode(None))


def _write_sound(video: Video, start: float, end: float, target: Path) -> None:
    with replacing(target) as draft, av.open(str(draft.absolute()), "w", "mp4", {"movflags": "faststart"}) as out:
        sound, written = out.add_stream("aac", rate=_RATE, layout="stereo"), 0
        for block in samples(video, start, end, rate=_RATE, layout="stereo"):
            out.mux(sound.encode(_sound_frame(block, written)))
            written += block.shape[1]
        out.mux(sound.encode(None))


def _sound_frame(block: np.ndarray, first: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", "stereo")
    frame.sample_rate, frame.pts, frame.time_base = _RATE, first, Fraction(1, _RATE)
    return frame


def _shown(video: Video, start: float, end: float) -> Iterator[tuple[av.VideoFrame, float, float]]:
    """Each frame visible between `start` and `end`, with the times at which it comes and goes."""
    with open_video(video.path, video.origin) as source:
        held, since = None, start
        for frame in source.decode(source.packets(start)):
            time = source.time(frame)
            if held is not None and time >= end - _EPSILON:
                break
            if held is not None and time > since + _EPSILON:
                yield held, since, time
                since = time
            held = frame
        if held is None:
            raise TimespotError(f"{video.path} cannot be decoded at {start:g} s.")
        yield held, since, end
