"""Exporting a stretch of video as an MP4 that any browser plays."""

import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from pathlib import Path

import av

from timespot.core.arguments import naming_wrong_types
from timespot.core.clock import parse_time
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, fingerprint
from timespot.core.outputs import Output
from timespot.media.audio.sound import samples
from timespot.media.decode.picture import fit, render
from timespot.media.decode.probe import Video, inspect_any, log_warnings, recorded_at
from timespot.media.decode.sample import EPSILON, frames_between
from timespot.media.decode.source import MAX_SIDE
from timespot.media.discovery.identity import CLIP_OF
from timespot.media.encode.mp4 import FULL_QUALITY, PREVIEW_QUALITY, SOUND_RATE, PictureFormat, Shot, write_mp4
from timespot.media.metadata.tags import APPLE_DATE
from timespot.media.metadata.timecode import MAX_RATE, timecode_of

log = logging.getLogger(__name__)

PREVIEW_SIDE = 960
"""Pixels."""

_TICKS = 90_000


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
    start, end = (parse_time(time) if isinstance(time, str) else float(time) for time in (start, end))
    source, target = inspect_any(Path(video)), Path(out)
    if target.suffix.lower() not in (".mp4", ".m4v", ".mov", *[".m4a"] * source.only_sound):
        raise UsageError(f"Clips are MP4 files; name the output {target.stem}.mp4.")
    output = Output(target, "cut", force).check([source.path])
    log_warnings(source)
    with output.writing():
        write_clip(source, start, clip_end(source, start, end), target)
    return target


def clip_end(video: Video, start: float, end: float) -> float:
    """Where a clip that is asked for ends. One that the video does not hold is refused."""
    if not 0 <= start < end < math.inf:
        raise UsageError(f"A clip needs 0 <= start < end, not {start:g} and {end:g}.")
    if start >= video.duration:
        raise TimespotError(f"{video.path} ends at {video.duration:.2f} s, before the start at {start:g} s.")
    if end > video.duration + 0.05:
        log.warning("%s ends at %.2f s, so the clip does too.", video.path, video.duration)
    return min(end, video.duration)


def write_clip(video: Video, start: float, end: float, target: Path, *, preview: bool = False) -> None:
    """A `preview` is small and quick to make. It has no tags, nor has a clip of a recording that was joined on."""
    rate, tags = Fraction(min(video.frame_rate, MAX_RATE)).limit_denominator(1001), {}
    if not preview and all(start + EPSILON < later.start for later in video.segments[1:]):
        tags, (base, first) = _date_tags(video, start), timecode_of(video)
        if first is not None and not video.only_sound:
            rate = base.rate  # the timecode's track counts at the picture's declared rate
            tags["timecode"] = base.label(first + math.floor((start + EPSILON) * rate))
    handler = "" if preview else CLIP_OF + fingerprint(video.path)
    sound = samples(video, start, end, rate=SOUND_RATE, layout="stereo")
    if video.only_sound:
        return write_mp4(target, [Shot((), sound)], None, True, tags, handler)
    side, quality = (PREVIEW_SIDE, PREVIEW_QUALITY) if preview else (MAX_SIDE, FULL_QUALITY)
    picture = PictureFormat(fit(video, side), rate, Fraction(1, _TICKS), quality)
    shot = Shot(_frames(video, start, end, picture.size), sound)
    return write_mp4(target, [shot], picture, bool(video.sound.tracks), tags, handler)


def _frames(video: Video, start: float, end: float, size: tuple[int, int]) -> Iterator[tuple[av.VideoFrame, int, int]]:
    for frame, since, until in frames_between(video, start, end):
        yield render(frame, video, size, canvas=size), round((since - start) * _TICKS), round((until - since) * _TICKS)


def _date_tags(video: Video, start: float) -> dict[str, str]:
    """The creation time, moved on by `start`. Apple's tag adds the zone, or the start where that stamps the end."""
    tags = {}
    with suppress(KeyError, ValueError, OverflowError):
        created = datetime.fromisoformat(video.tags["creation_time"])
        tags["creation_time"] = (created + timedelta(seconds=start)).isoformat()
    if (recorded := recorded_at(video)) and recorded.source != "name" and recorded.has_time_of_day:
        time = datetime.fromisoformat(recorded.at(start))
        in_utc = f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"
        if recorded.is_local or not tags.get("creation_time", "").startswith(in_utc):
            tags[APPLE_DATE] = f"{time:%Y-%m-%dT%H:%M:%S%z}" if recorded.is_local else f"{in_utc}Z"
    return tags
