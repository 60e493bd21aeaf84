"""What a user should be told about the pictures of a file that can be read nevertheless."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from timespot.core.clock import format_time, parse_time
from timespot.core.errors import TimespotError
from timespot.media.decode.segments import Measured
from timespot.media.decode.source import BARE_FORMATS, MATROSKA, MP4, Source, moving_streams, read_packets
from timespot.media.decode.structure import declared_size, ends_inside_cluster, mp4_end

SHORTFALL = 2.0
"""Seconds by which a whole file may fall short of its header's length."""

_LOOK_AHEAD = 3000  # packets among which a stream must have two pictures, to be more than a thumbnail
_JOINS_LISTED = 5


def cut_off_warning(path: Path, duration: float, claimed: float) -> str:
    """`claimed` is the header's length in seconds, if that is of any use."""
    if claimed > duration + SHORTFALL:
        return f"{path} is cut off: only the first {duration:.0f} of its {claimed:.0f} s are there."
    return f"{path} is cut off: it breaks off after {duration:.1f} s."


def of_cut_off(source: Source, measured: Measured) -> list[str]:
    """`source` has the first segment open."""
    duration = measured.segments[-1].end
    claimed = _claimed_duration(source, measured) if len(measured.segments) == 1 else 0.0
    is_torn = measured.ends_mid_packet or is_structure_torn(source.path, source.format, measured.segments[-1].offset)
    is_cut_off = (is_torn or claimed > duration + SHORTFALL) and not measured.rest_is_unread
    return [cut_off_warning(source.path, duration, claimed)] * is_cut_off


def is_structure_torn(path: Path, format_name: str, offset: int = 0) -> bool:
    if format_name == MP4:
        return mp4_end(path, offset) > path.stat().st_size
    if format_name == MATROSKA:
        return ends_inside_cluster(path)
    return declared_size(path, format_name) > path.stat().st_size


def _claimed_duration(source: Source, measured: Measured) -> float:
    stream, container = source.stream, source.container
    if source.format == "avi":  # FFmpeg shortens its duration to fit the file, but not its count of frames
        return stream.frames * source.tick
    if stream.duration:
        return stream.duration * source.tick
    claimed = _tagged_end(container, stream) or (0 if container.streams.subtitles else container.duration or 0) / 1e6
    return claimed if claimed > measured.clock_at_end + SHORTFALL else 0.0  # sound may outlast the picture


def _tagged_end(container: InputContainer, stream: Stream) -> float:
    """Matroska's tag for one stream. A remux may have left one that is too long."""
    with suppress(TimespotError):
        return min(parse_time(stream.metadata.get("DURATION", "")), (container.duration or 0) / av.time_base)
    return 0.0


def of_clock(source: Source, measured: Measured) -> list[str]:
    path, joins, warnings = source.path, [segment.start for segment in measured.segments[1:]], []
    if joins:
        places = ", ".join(map(format_time, joins[:_JOINS_LISTED])) + " and later" * (len(joins) > _JOINS_LISTED)
        warnings.append(
            f"{path} holds {len(joins) + 1} recordings: its clock restarts or jumps at {places}. "
            "They are read end to end; a player or an editor may show other times."
        )
    if measured.rest_is_unread:
        warnings.append(
            f"{path} has a clock that restarts at {format_time(measured.segments[-1].end)}, and what follows is not "
            "read. Rewrite the file with ffmpeg to use all of it."
        )
    if source.format in BARE_FORMATS:
        warnings.append(f"{path} has no timestamps, so it is taken to run at {source.frame_rate:g} frames a second.")
    return warnings


def of_other_pictures(source: Source) -> list[str]:
    """It reads packets, so the source is of no further use."""
    streams = moving_streams(source.container)
    others = {stream.index for stream in streams} - {source.stream.index}
    packets = islice(read_packets(source.container, list(source.container.streams)), _LOOK_AHEAD if others else 0)
    counts = Counter(packet.stream.index for packet in packets if packet is not None)
    moving = [stream.index for stream in streams if stream.index not in others or counts[stream.index] > 1]
    if len(moving) < 2:
        return []
    used = f"number {moving.index(source.stream.index) + 1} ({source.stream.width}×{source.stream.height})"
    return [f"{source.path} has {len(moving)} picture streams; only {used} is used."]
