"""What a player would show of a file, measured from its frames and not taken from its header; and what is amiss."""

import logging
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

import av
import numpy as np

from timespot.core.arguments import naming_wrong_types
from timespot.core.clock import Recorded, format_time
from timespot.core.errors import TimespotError
from timespot.core.files import PathLike
from timespot.media.audio.choice import Sound, choose_sound
from timespot.media.decode.formats import BARE, MATROSKA, MP4, is_torn, torn_fragment
from timespot.media.decode.segments import measure
from timespot.media.decode.source import (
    OnlySound,
    Segment,
    Source,
    moving_streams,
    open_container,
    open_video,
    read_packets,
)
from timespot.media.metadata.recording_time import recording_time
from timespot.media.metadata.tags import TaggedFile, Tags, read_tags

log = logging.getLogger(__name__)

MAX_DURATION = 7 * 24 * 3600

_SHORTFALL = 2.0  # seconds by which a whole file may fall short of its header's length
_OVERHANG = 1.0  # seconds by which sound may outlast the picture only because a recorder stops the two apart
_LOOK_AHEAD = 3000  # packets among which a stream must have two pictures, to be more than a thumbnail
_JOINS_LISTED = 5
_BROWSER_SOUND, _BROWSER_SOUND_FILES = ("aac", "flac", "pcm_s16le"), (MP4, "flac", "wav")
_EXACT_SOUND_FILES = MP4, MATROSKA, "flac"  # other formats' lengths may be guessed from the bit rate


@dataclass(frozen=True)
class Video:
    """All that is needed to decode a file as a player shows it. A file of sound alone has no width or height.

    Attributes:
        duration: Seconds from the first visible frame to the end of the last, which stays while the sound goes on.
        segments: One, unless several recordings were joined into the file.
        tags: Those that bear on when it was recorded, as the file has them.
        warnings: Whole sentences that name the file, for whatever its user should be told about it.
    """

    path: Path
    duration: float
    segments: tuple[Segment, ...]
    sound: Sound
    tags: Tags = field(compare=False)
    warnings: tuple[str, ...] = ()
    cut_off: bool = False
    plays_in_browser: bool = False
    width: int = 0
    height: int = 0
    frame_rate: float = 30
    transposed: bool = False
    flips: tuple[str, ...] = ()

    @property
    def has_audio(self) -> bool:
        """Even if none of it can be decoded."""
        return self.sound.stream_count > 0

    @property
    def only_sound(self) -> bool:
        return not self.width


@dataclass(frozen=True)
class VideoInfo:
    """A video as displayed.

    Attributes:
        duration: Seconds from the first visible frame to the end of the last, which stays while the sound goes on.
        recorded: When the first frame was recorded, in ISO 8601 with an offset, if the file or its name says.
        recorded_from: What said so: "phone", "camera", "container" or "name".
        timecode: That of the first frame, such as "19:26:48:04", if the file has one.
    """

    duration: float
    width: int
    height: int
    has_audio: bool
    recorded: str | None = None
    recorded_from: str | None = None
    timecode: str | None = None


@naming_wrong_types
def probe(video: PathLike) -> VideoInfo:
    """Measure a video's duration and displayed size, and read when it was recorded.

    What is amiss with a file that can still be read, such as being cut off, is logged as a warning.
    """
    found = inspect(Path(video))
    log_warnings(found)
    time, source = (recorded.at(0), recorded.source) if (recorded := recorded_at(found)) else (None, None)
    duration, timecode = round(found.duration, 3), found.tags.get("timecode")
    return VideoInfo(duration, found.width, found.height, found.has_audio, time, source, timecode)


def log_warnings(video: Video) -> None:
    for warning in video.warnings:
        log.warning("%s", warning)


def recorded_at(video: Video) -> Recorded | None:
    return recording_time(TaggedFile(video.path.resolve(), video.duration, video.tags), tagged_file)


def tagged_file(path: Path) -> TaggedFile | None:
    """None if there is no readable video there. A file is opened only once while it stays the same."""
    with suppress(OSError, TimespotError):
        return _tagged_file(path, path.stat().st_size, path.stat().st_mtime_ns)
    return None


@lru_cache(maxsize=1024)
def _tagged_file(path: Path, size: int, modified: int) -> TaggedFile:
    video = inspect(path)
    return TaggedFile(path, video.duration, video.tags)


def inspect(path: Path) -> Video:
    try:
        segments, first, ending = measure(path)
    except OSError as error:
        raise TimespotError(f"Cannot read {path}: {error.strerror}.") from error
    transposed, flips = _orientation(first)
    with open_video(path, segments[0]) as source:
        shown, segments = segments[-1].end, _to_end_of_sound(source, segments, ending.clock)
        duration, sound = _checked(path, segments[-1].end), choose_sound(path, segments)
        size = round(first.width * (source.stream.sample_aspect_ratio or 1)), first.height
        width, height = size[::-1] if transposed else size
        claimed = _claimed_duration(source, ending.clock) if len(segments) == 1 else 0.0
        is_broken = ending.is_mid_packet or is_torn(path, source.format, segments[-1].offset)
        rest_is_unread = segments[-1].stop not in (0, torn_fragment(path))
        cut_off = () if rest_is_unread else _of_cut_off(path, shown, claimed, is_broken)
        warnings = *cut_off, *_of_clock(source, segments, rest_is_unread), *_of_other_pictures(source), *sound.warnings
        plays_in_browser = (
            (source.format, len(segments), len(source.container.streams.video)) == (MP4, 1, 1)
            and abs(source.segment.origin) < 0.1
            and source.stream.codec_context.name == "h264"
            and first.format.name in ("yuv420p", "yuvj420p")
            and (not sound.stream_count or sound.sole_codec in ("aac", "mp3float"))
        )
        picture = width, height, source.frame_rate, transposed, flips
        tags = read_tags(source.container)
    return Video(path, duration, segments, sound, tags, warnings, bool(cut_off), plays_in_browser, *picture)


def inspect_any(path: Path) -> Video:
    """A file of sound alone is given as a video with no width or height."""
    with suppress(OnlySound):
        return inspect(path)
    with open_container(path) as container:
        streams, kind = [each for each in container.streams.audio if each.codec_context], container.format.name
        packets = (each for each in read_packets(container, streams) if each is not None and each.pts is not None)
        end = max((float(((each.pts or 0) + (each.duration or 0)) * each.time_base) for each in packets), default=None)
        origin = min((float((each.start_time or 0) * (each.time_base or 0)) for each in streams), default=0.0)
        claimed = (container.duration or 0) / av.time_base if kind in _EXACT_SOUND_FILES else 0.0
        tags = read_tags(container)
    segments = (Segment(origin=origin, end=0.0 if end is None else end - origin),)
    sound = choose_sound(path, segments)
    if end is None or not sound.tracks:
        raise TimespotError(sound.warnings[0] if sound.warnings else f"{path} has no sound that can be decoded.")
    duration = _checked(path, end - origin)
    cut_off = _of_cut_off(path, duration, claimed - origin, is_torn(path, kind))
    plays_in_browser = sound.sole_codec in _BROWSER_SOUND and kind in _BROWSER_SOUND_FILES
    return Video(path, duration, segments, sound, tags, cut_off + sound.warnings, bool(cut_off), plays_in_browser)


def _to_end_of_sound(source: Source, segments: tuple[Segment, ...], clock_at_end: float) -> tuple[Segment, ...]:
    """A time past the header's length is a damaged one."""
    container, last = source.container, segments[-1]
    claimed = (max(0, container.start_time or 0) + (container.duration or math.inf)) / av.time_base
    end = min(clock_at_end, claimed if len(segments) == 1 else math.inf) - last.origin
    return (
        (*segments[:-1], replace(last, end=end)) if container.streams.audio and end > last.end + _OVERHANG else segments
    )


def _checked(path: Path, duration: float) -> float:
    if not 0 < duration <= MAX_DURATION:
        raise TimespotError(f"{path} lasts {duration / 3600:.0f} hours; the limit is a week. Its times may be damaged.")
    return duration


def _orientation(frame: av.VideoFrame) -> tuple[bool, tuple[str, ...]]:
    """The display matrix as "swap the axes, then flip". It maps a pixel (x, y) to (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, ()
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    across, down = (c, b) if transposed else (a, d)
    return transposed, ("hflip",) * (across < 0) + ("vflip",) * (down < 0)


def _claimed_duration(source: Source, clock_at_end: float) -> float:
    """The header's length of the picture, or 0. That of the whole file takes in sound and subtitles that outlast it."""
    stream, container = source.stream, source.container
    if source.format == "avi":  # FFmpeg shortens its duration to fit the file, but not its count of frames
        return stream.frames * source.tick
    whole = 0.0 if container.streams.subtitles else (container.duration or 0) / av.time_base
    return (stream.duration or 0) * source.tick or (whole if whole > clock_at_end + _SHORTFALL else 0.0)


def _of_cut_off(path: Path, duration: float, claimed: float, is_broken: bool) -> tuple[str, ...]:
    if claimed > duration + _SHORTFALL:
        return (f"{path} is cut off: only the first {duration:.0f} of its {claimed:.0f} s are there.",)
    return (f"{path} is cut off: it breaks off after {duration:.1f} s.",) if is_broken else ()


def _of_clock(source: Source, segments: tuple[Segment, ...], rest_is_unread: bool) -> Iterator[str]:
    if joins := [format_time(segment.start) for segment in segments[1:]]:
        places = ", ".join(joins[:_JOINS_LISTED]) + " and later" * (len(joins) > _JOINS_LISTED)
        yield (
            f"{source.path} holds {len(segments)} recordings: its clock restarts or jumps at {places}. "
            "They are read end to end; a player or an editor may show other times."
        )
    if rest_is_unread:
        yield (
            f"{source.path} has a clock that restarts at {format_time(segments[-1].end)}, and what follows is not "
            "read. Rewrite the file with ffmpeg to use all of it."
        )
    if source.format in BARE:
        yield f"{source.path} has no timestamps, so it is taken to run at {source.frame_rate:g} frames a second."


def _of_other_pictures(source: Source) -> Iterator[str]:
    """It reads packets, so no frames can be taken from the source afterwards."""
    streams, used = [stream.index for stream in moving_streams(source.container)], source.stream
    packets = islice(read_packets(source.container, list(source.container.streams)), _LOOK_AHEAD if streams[1:] else 0)
    counts = Counter(packet.stream.index for packet in packets if packet is not None)
    if len(moving := [index for index in streams if index == used.index or counts[index] > 1]) > 1:
        which = f"number {moving.index(used.index) + 1} ({used.width}×{used.height})"
        yield f"{source.path} has {len(moving)} picture streams; only {which} is used."
