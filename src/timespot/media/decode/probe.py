"""What a player would show of a file, measured from its frames and not taken from its header."""

import logging
from functools import lru_cache
from pathlib import Path

import av
import numpy as np

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError
from timespot.core.files import PathLike
from timespot.core.recorded import Recorded
from timespot.media.audio.choice import Sound, choose_sound
from timespot.media.decode import flaws
from timespot.media.decode.segments import measure
from timespot.media.decode.source import MP4, OnlySound, Segment, Source, open_container, open_video, read_packets
from timespot.media.decode.video import Video, VideoInfo
from timespot.media.metadata.recording_time import recording_time
from timespot.media.metadata.tags import TaggedFile, read_tags

log = logging.getLogger(__name__)

MAX_DURATION = 7 * 24 * 3600

_BROWSER_SOUND, _BROWSER_SOUND_FILES = ("aac", "flac", "pcm_s16le"), (MP4, "flac", "wav")
_EXACT_SOUND_FILES = MP4, "flac", "matroska,webm"  # other formats' lengths may be guessed from the bit rate


@naming_wrong_types
def probe(video: PathLike) -> VideoInfo:
    """Measure a video's duration and displayed size, and read when it was recorded.

    What is amiss with a file that can still be read, such as being cut off, is logged as a warning.
    """
    found = inspect(Path(video))
    log_warnings(found)
    recorded = recorded_at(found)
    return VideoInfo(
        round(found.duration, 3),
        found.width,
        found.height,
        found.has_audio,
        recorded=recorded.at(0) if recorded else None,
        recorded_from=recorded.source if recorded else None,
        timecode=found.tags.get("timecode"),
    )


def recorded_at(video: Video) -> Recorded | None:
    return recording_time(TaggedFile(video.path.resolve(), video.duration, video.tags), tagged_file)


def log_warnings(video: Video) -> None:
    for warning in video.warnings:
        log.warning("%s", warning)


def tagged_file(path: Path) -> TaggedFile | None:
    """None if there is no readable video there. A file is opened only once while it stays the same."""
    try:
        status = path.stat()
        return _tagged_file(path, status.st_size, status.st_mtime_ns)
    except OSError:
        return None


@lru_cache(maxsize=1024)
def _tagged_file(path: Path, size: int, modified: int) -> TaggedFile | None:
    try:
        video = inspect(path)
    except TimespotError:
        return None
    return TaggedFile(path, video.duration, video.tags)


def inspect(path: Path) -> Video:
    try:
        measured = measure(path)
    except OSError as error:
        raise TimespotError(f"Cannot read {path}: {error.strerror}.") from error
    segments, first = measured.segments, measured.first_frame
    _check_duration(path, segments[-1].end)
    sound, (transposed, flips) = choose_sound(path, segments), _orientation(first)
    with open_video(path, segments[0]) as source:
        size = round(first.width * (source.stream.sample_aspect_ratio or 1)), first.height
        cut_off = flaws.of_cut_off(source, measured)
        return Video(
            segments[-1].end,
            *(size[::-1] if transposed else size),
            has_audio=sound.stream_count > 0,
            path=path,
            segments=segments,
            tracks=sound.tracks,
            frame_rate=source.frame_rate,
            transposed=transposed,
            flips=flips,
            plays_in_browser=len(segments) == 1 and _plays_in_browser(source, first, sound),
            cut_off=bool(cut_off),
            tags=read_tags(source.container),
            warnings=(*cut_off, *flaws.of_clock(source, measured), *flaws.of_other_pictures(source), *sound.warnings),
        )


def inspect_any(path: Path) -> Video:
    """A file of sound alone is given as a video with no width or height."""
    try:
        return inspect(path)
    except OnlySound:
        return _inspect_sound(path)


def _inspect_sound(path: Path) -> Video:
    with open_container(path) as container:
        streams, kind = [each for each in container.streams.audio if each.codec_context], container.format.name
        packets = (each for each in read_packets(container, streams) if each is not None and each.pts is not None)
        end = max((float(((each.pts or 0) + (each.duration or 0)) * each.time_base) for each in packets), default=None)
        origin = min((float((each.start_time or 0) * (each.time_base or 0)) for each in streams), default=0.0)
        claimed = (container.duration or 0) / av.time_base if kind in _EXACT_SOUND_FILES else 0.0
        tags = read_tags(container)
    duration = 0.0 if end is None else end - origin
    segments = (Segment(origin=origin, end=duration),)
    sound = choose_sound(path, segments)
    if end is None or not sound.tracks:
        raise TimespotError(sound.warnings[0] if sound.warnings else f"{path} has no sound that can be decoded.")
    _check_duration(path, duration)
    cut_off = claimed > end + flaws.SHORTFALL or flaws.is_structure_torn(path, kind)
    return Video(
        duration,
        width=0,
        height=0,
        has_audio=True,
        path=path,
        segments=segments,
        tracks=sound.tracks,
        plays_in_browser=sound.stream_count == 1
        and sound.tracks[0].codec in _BROWSER_SOUND
        and kind in _BROWSER_SOUND_FILES,
        cut_off=cut_off,
        tags=tags,
        warnings=(*[flaws.cut_off_warning(path, duration, claimed)] * cut_off, *sound.warnings),
    )


def _check_duration(path: Path, duration: float) -> None:
    if not 0 < duration <= MAX_DURATION:
        raise TimespotError(f"{path} lasts {duration / 3600:.0f} hours; the limit is a week. Its times may be damaged.")


def _orientation(frame: av.VideoFrame) -> tuple[bool, tuple[str, ...]]:
    """The display matrix as "swap the axes, then flip". It maps a pixel (x, y) to (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, ()
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    across, down = (c, b) if transposed else (a, d)
    return transposed, ("hflip",) * (across < 0) + ("vflip",) * (down < 0)


def _plays_in_browser(source: Source, frame: av.VideoFrame, sound: Sound) -> bool:
    """A browser plays only one track of sound, which may not be the one with the voice."""
    return (
        source.format == MP4
        and abs(source.segment.origin) < 0.1
        and len(source.container.streams.video) == 1
        and source.stream.codec_context.name == "h264"
        and frame.format.name in ("yuv420p", "yuvj420p")
        and [track.codec for track in sound.tracks] in ([], ["aac"], ["mp3float"])
        and len(sound.tracks) == sound.stream_count
    )
