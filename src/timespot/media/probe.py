"""What a player would show of a file, measured from its frames and not taken from its header."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import av
import numpy as np

from timespot.common.errors import TimespotError
from timespot.common.files import PathLike
from timespot.media.recording_time import recording_time
from timespot.media.source import OnlySound, Source, open_container, open_video
from timespot.media.tags import TaggedFile, Tags, read_tags

MAX_DURATION = 7 * 24 * 3600

_BROWSER_SOUND, _BROWSER_SOUND_FILES = ("aac", "flac", "pcm_s16le"), ("mov,mp4,m4a,3gp,3g2,mj2", "flac", "wav")
_PQ, _HLG = 16, 18  # transfer characteristics in ITU-T H.273


@dataclass(frozen=True)
class VideoInfo:
    """A video as displayed.

    Attributes:
        duration: Seconds from the first visible frame to the end of the last.
        recorded: When the first frame was recorded, in ISO 8601 with an offset, if the file or its name says.
        recorded_from: What said so: "phone", "camera", "container" or "name".
        timecode: That of the first frame, such as "19:26:48:04", if the file has one.
    """

    duration: float
    width: int
    height: int
    has_audio: bool
    recorded: str | None = field(default=None, kw_only=True, compare=False)
    recorded_from: str | None = field(default=None, kw_only=True, compare=False)
    timecode: str | None = field(default=None, kw_only=True, compare=False)


@dataclass(frozen=True)
class Video(VideoInfo):
    """All that is needed to decode a file as a player shows it. Its time is left as raw `tags`."""

    path: Path
    origin: float
    claimed_duration: float
    frame_rate: float
    transposed: bool
    flips: tuple[str, ...]
    hdr: bool
    plays_in_browser: bool
    tags: Tags = field(default_factory=dict, compare=False)

    @property
    def only_sound(self) -> bool:
        return not self.width

    @property
    def cut_off(self) -> bool:
        return self.claimed_duration > self.duration + 2


def probe(video: PathLike) -> VideoInfo:
    """Measure a video's duration and displayed size, and read when it was recorded."""
    found = inspect(Path(video))
    recorded = recording_time(TaggedFile(found.path.resolve(), found.duration, found.tags), tagged_file)
    return VideoInfo(
        round(found.duration, 3),
        found.width,
        found.height,
        found.has_audio,
        recorded=recorded.at(0) if recorded else None,
        recorded_from=recorded.source if recorded else None,
        timecode=found.tags.get("timecode"),
    )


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
    with open_video(path) as source:
        first = next(source.decode(source.packets()), None)
        if first is None:
            raise TimespotError(f"{path} has no frame that can be decoded; it may be cut off.")
        if first.pts is None:
            raise TimespotError(f"{path} has no timestamps. Put it in a container such as MP4.")
        origin, stream = source.time(first), source.stream
        claimed = (stream.duration or 0) * source.tick
        rough_length = claimed or (source.container.duration or 0) / av.time_base
        rate = float(stream.average_rate or stream.guessed_rate or 30)
        size = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
        has_audio, playable = bool(source.container.streams.audio), _plays_in_browser(source, first)
        tags = read_tags(source.container)
    duration = _measure(path, origin, rough_length, rate)
    if duration > MAX_DURATION:
        raise TimespotError(f"{path} lasts {duration / 3600:.0f} hours; the limit is a week. Its times may be damaged.")
    transposed, flips = _orientation(first)
    width, height = size[::-1] if transposed else size
    hdr = first.color_trc in (_PQ, _HLG)
    playable = playable and abs(origin) < 0.1
    return Video(
        duration, width, height, has_audio, path, origin, claimed, rate, transposed, flips, hdr, playable, tags
    )


def inspect_any(path: Path) -> Video:
    """A file of sound alone is given as a video with no width or height."""
    try:
        return inspect(path)
    except OnlySound:
        pass
    with open_container(path) as container:
        stream, end = next((each for each in container.streams.audio if each.codec_context), None), None
        with suppress(av.FFmpegError):  # what comes before the damage is still of use
            for packet in container.demux(stream) if stream else ():
                if packet.pts is not None and packet.time_base:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
        if stream is None or end is None:
            raise TimespotError(f"{path} has no sound that can be decoded.")
        origin = float((stream.start_time or 0) * (stream.time_base or 0))
        playable = stream.codec_context.name in _BROWSER_SOUND and container.format.name in _BROWSER_SOUND_FILES
        tags = read_tags(container)
    if not 0 < (duration := end - origin) <= MAX_DURATION:
        raise TimespotError(f"{path} lasts {duration / 3600:.0f} hours; the limit is a week. Its times may be damaged.")
    return Video(duration, 0, 0, True, path, origin, duration, 30, False, (), False, playable, tags)


def _measure(path: Path, origin: float, rough_length: float, rate: float) -> float:
    with open_video(path, origin) as source:
        visible = (packet for packet in source.packets(rough_length - 2) if not packet.is_discard)
        ends = (source.time(packet) + ((packet.duration or 0) * source.tick or 1 / rate) for packet in visible)
        return max(ends, default=1 / rate)


def _orientation(frame: av.VideoFrame) -> tuple[bool, tuple[str, ...]]:
    """The display matrix as "swap the axes, then flip". It maps a pixel (x, y) to (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, ()
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    across, down = (c, b) if transposed else (a, d)
    return transposed, ("hflip",) * (across < 0) + ("vflip",) * (down < 0)


def _plays_in_browser(source: Source, frame: av.VideoFrame) -> bool:
    streams = source.container.streams
    sound = {audio.codec_context.name if audio.codec_context else "" for audio in streams.audio}
    return (
        "mp4" in source.container.format.name
        and len(streams.video) == 1
        and source.stream.codec_context.name == "h264"
        and frame.format.name in ("yuv420p", "yuvj420p")
        and sound <= {"aac", "mp3float"}
    )
