"""Exporting a stretch of video as an MP4 that any browser plays."""

import logging
import math
from collections.abc import Generator, Iterator
from fractions import Fraction
from pathlib import Path

import av

from timespot.core.arguments import naming_wrong_types
from timespot.core.clock import parse_time
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, replacing
from timespot.core.outputs import Output
from timespot.media.audio.sound import samples
from timespot.media.decode.picture import fit, render
from timespot.media.decode.probe import inspect_any, log_warnings
from timespot.media.decode.sample import warn_of_damage
from timespot.media.decode.source import MAX_SIDE, Source, open_video, segments_between
from timespot.media.decode.video import Video
from timespot.media.encode.clip_tags import clip_tags
from timespot.media.encode.mp4 import FULL_QUALITY, PREVIEW_QUALITY, SOUND_RATE, PictureWriter, SoundWriter, open_mp4
from timespot.media.metadata.timecode import MAX_RATE, timecode_of

log = logging.getLogger(__name__)

PREVIEW_SIDE = 960
"""Pixels."""

_TICKS, _EPSILON = 90_000, 1e-3


@naming_wrong_types
def cut(video: PathLike, start: float | str, end: float | str, out: PathLike, *, force: bool = False) -> Path:
    """Write the frames on show from `start` to `end`, with their sound, as H.264 and AAC.

    The clip keeps the video's timecode and creation time, moved on by `start`.

    Args:
        video: A video, or a file of sound.
        start: Seconds from the first visible frame, or a time such as "1:05".
        end: Likewise. The clip ends sooner if the video does.
        out: An .mp4, .m4v or .mov file, or .m4a for sound alone.
        force: Replace `out` even if it is not an unchanged clip. The video itself is never replaced.

    Returns:
        The path of the clip.

    Example:
        >>> timespot.probe(timespot.cut("footage/day one.mp4", 6, 11, "mug.mp4")).duration
        5.0
    """
    start, end, target = _seconds(start), _seconds(end), Path(out)
    _check_order(start, end)
    source = inspect_any(Path(video))
    if target.suffix.lower() not in (".mp4", ".m4v", ".mov", *[".m4a"] * source.only_sound):
        raise UsageError(f"Clips are MP4 files; name the output {target.stem}.mp4.")
    output = Output(target, "cut", force)
    output.check([source.path])
    log_warnings(source)
    end = clip_end(source, start, end)
    with output.writing():
        write_clip(source, start, end, target)
    return target


def clip_end(video: Video, start: float, end: float) -> float:
    """Where a clip that is asked for ends. One that the video does not hold is refused."""
    _check_order(start, end)
    if start >= video.duration:
        raise TimespotError(f"{video.path} ends at {video.duration:.2f} s, before the start at {start:g} s.")
    if end > video.duration + 0.05:
        log.warning("%s ends at %.2f s, so the clip does too.", video.path, video.duration)
    return min(end, video.duration)


def _seconds(time: float | str) -> float:
    return parse_time(time) if isinstance(time, str) else float(time)


def _check_order(start: float, end: float) -> None:
    if not (0 <= start < end and math.isfinite(end)):
        raise UsageError(f"A clip needs 0 <= start < end, not {start:g} and {end:g}.")


def write_clip(video: Video, start: float, end: float, target: Path, *, preview: bool = False) -> None:
    """A `preview` is small and quick to make, and has no tags."""
    rate, tags = Fraction(min(video.frame_rate, MAX_RATE)).limit_denominator(1001), {}
    if not preview:
        timecode = timecode_of(video)
        tags = clip_tags(video, start, timecode)
        rate = timecode.base.rate if "timecode" in tags else rate  # its track counts at the picture's declared rate
    blocks = samples(video, start, end, rate=SOUND_RATE, layout="stereo")
    with replacing(target) as draft, open_mp4(draft, tags) as out:
        if video.only_sound:
            recording = SoundWriter(out)
            recording.catch_up(blocks, math.inf)
            recording.finish()
            return
        size = fit(video, PREVIEW_SIDE if preview else MAX_SIDE)
        picture = PictureWriter(out, size, rate, Fraction(1, _TICKS), PREVIEW_QUALITY if preview else FULL_QUALITY)
        sound = SoundWriter(out) if video.tracks else None
        for frame, since, until in frames_on_show(video, start, end):
            clean = render(frame, video, size, "yuv420p")
            picture.write(clean, round((since - start) * _TICKS), round((until - since) * _TICKS))
            if sound:
                sound.catch_up(blocks, until - start)
        picture.finish()
        if sound:
            sound.finish()


def frames_on_show(video: Video, start: float, end: float) -> Generator[tuple[av.VideoFrame, float, float]]:
    """Each frame visible between `start` and `end`, with the times at which it comes and goes."""
    parts = list(segments_between(video.segments, start, end))
    for segment, since, until in [part for part in parts if part[2] - part[1] > _EPSILON] or parts[:1]:
        with open_video(video.path, segment) as source:
            yield from _frames_between(source, since, until)
            warn_of_damage(video, source)


def _frames_between(source: Source, start: float, end: float) -> Iterator[tuple[av.VideoFrame, float, float]]:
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
        raise TimespotError(f"{source.path} cannot be decoded at {start:g} s.")
    yield held, since, end
