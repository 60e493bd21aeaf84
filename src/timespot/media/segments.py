"""Measuring a file from its packets, and finding the recordings that were joined into it byte by byte.

Each such recording has a clock of its own. It becomes a segment, which is opened as if it were a whole file, and the
segments are played end to end.
"""

import math
import mmap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path

import av

from timespot.common.errors import TimespotError
from timespot.media.source import (
    MATROSKA,
    MP4,
    TRANSPORT_STREAM,
    UNSEEKABLE_FORMATS,
    Segment,
    Source,
    moving_streams,
    open_video,
    read_packets,
)
from timespot.media.structure import EBML_HEADER, mp4_end

MAX_SEGMENTS = 1000
"""A clock that restarts more often is damaged."""

_HEADERLESS = TRANSPORT_STREAM, "mpeg", "dhav"  # a recording may begin at any packet
_HEADERS = {MATROSKA: EBML_HEADER, "flv": b"FLV\x01", "ogg": b"OggS\x00\x02"}  # what one begins with
_BACK, _BACK_WITH_HEADER = 0.5, 5.0  # seconds by which a clock must fall; the latter formats store frames out of order
_AHEAD = 10.0  # seconds with neither picture nor sound that are a jump and not a pause, as for the ffmpeg program
_PERSISTENCE = 5  # frames in a row on another clock; fewer are damaged timestamps
_SAMPLE_BYTES = 16 << 20  # between readings of a large file's clock; about 6 s of AVCHD
_READ_WHOLE = 8 * _SAMPLE_BYTES  # up to here, reading every packet takes well under a second
_UNEVEN = 10  # times the usual step between readings, from which the clock may have jumped ahead
_TABLE_BYTES = 4 * 192  # before a transport stream's first frame, in which its program tables lie
_TAIL = 2.0  # seconds before the claimed end at which measuring starts


@dataclass(frozen=True)
class Measured:
    """What the packets of a file show.

    Attributes:
        first_frame: Of the first segment.
        clock_at_end: The latest time of any picture or sound in the last segment, on its own clock.
        ends_mid_packet: Whether the file stops inside a packet.
        rest_is_unread: Whether the clock restarts after the last segment, in a way that cannot be followed.
    """

    segments: tuple[Segment, ...]
    first_frame: av.VideoFrame
    clock_at_end: float
    ends_mid_packet: bool
    rest_is_unread: bool


@dataclass
class _Walk:
    """The packets so far, on one clock. Positions are bytes from the segment's offset."""

    picture_end: float = -math.inf
    any_end: float = -math.inf
    last_position: int = 0
    jump_position: int | None = None
    ends_mid_packet: bool = False


def measure(path: Path) -> Measured:
    segment, first_frame, walk = _measure_segment(path, Segment())
    segments, following = [segment], _following(path, segment, walk)
    while following is not None and len(segments) < MAX_SEGMENTS:
        try:
            segment, _, walk = _measure_segment(path, following)
        except TimespotError:
            break
        segments[-1:] = [replace(segments[-1], stop=segment.offset), segment]
        following = _following(path, segment, walk)
    is_unread = bool(segment.stop)
    return Measured(tuple(segments), first_frame, walk.any_end, walk.ends_mid_packet, is_unread)


def _measure_segment(path: Path, segment: Segment) -> tuple[Segment, av.VideoFrame, _Walk]:
    """Of `segment`, only the offset, format and start are known beforehand."""
    with open_video(path, segment) as source:
        first = next(source.decode(source.packets(-math.inf)), None)
        if first is None:
            raise TimespotError(f"{path} has no frame that can be decoded; it may be cut off.")
        if first.pts is None:
            raise TimespotError(f"{path} has no timestamps. Put it in a container such as MP4.")
        origin, shortest = source.time(first) - segment.start, 1 / source.frame_rate
        length = (source.stream.duration or 0) * source.tick or (source.container.duration or 0) / av.time_base
        is_mp4, may_jump = source.format == MP4, source.format in _HEADERLESS and not _runs_evenly(source)
    stop = mp4_end(path, segment.offset) if is_mp4 else 0
    segment = replace(segment, origin=origin, stop=stop if stop < path.stat().st_size else 0)
    if is_mp4 and segment.stop:  # FFmpeg has added up the fragments of both files
        length = 0
    with open_video(path, segment) as source:
        walk = _walk(source, segment.start + (0 if may_jump else length - _TAIL))
        segment = replace(segment, format=source.format)
    stop = segment.stop if walk.jump_position is None else segment.offset + walk.jump_position
    return replace(segment, stop=stop, end=max(walk.picture_end - origin, segment.start + shortest)), first, walk


def _runs_evenly(source: Source) -> bool:
    """Whether a large file's clock rises steadily from sample to sample, so that it need not be read whole."""
    size = source.path.stat().st_size - source.segment.offset
    if size <= _READ_WHOLE or source.format in UNSEEKABLE_FORMATS:
        return False
    places = [*range(0, size - _SAMPLE_BYTES // 4, _SAMPLE_BYTES), size - _SAMPLE_BYTES // 8]
    steps = [later - earlier for earlier, later in pairwise(_clock_at(source, place) for place in places)]
    return all(step > 0 for step in steps) and max(steps) < _UNEVEN * sorted(steps)[len(steps) // 2]


def _clock_at(source: Source, position: int) -> float:
    """NaN where the picture stream has ended."""
    with suppress(av.FFmpegError):
        source.container.seek(position, unsupported_byte_offset=True)
        for packet in filter(None, read_packets(source.container, [source.stream])):
            if packet.dts is not None:
                return packet.dts * source.tick
    return math.nan


def _walk(source: Source, start: float) -> _Walk:
    """From `start` to the end of the file, or to where its clock jumps."""
    walk, strays, clocks = _Walk(), list[int](), dict[int, float]()
    is_headerless = source.format in _HEADERLESS
    back = _BACK if is_headerless else _BACK_WITH_HEADER if source.format in _HEADERS else math.inf
    ahead = max(_AHEAD, 3 / source.frame_rate) if is_headerless else math.inf
    firsts, picture_position = dict[int, int](), 0
    lasts = dict[int, int]()
    for packet in _picture_and_sound(source, start):
        index, tick = packet.stream.index, float(packet.time_base or 0)
        is_picture, position = index == source.stream.index, packet.pos or picture_position
        shown = (packet.pts if packet.pts is not None else packet.dts or 0) * tick
        clock = packet.dts * tick if packet.dts is not None and is_headerless else shown
        walk.ends_mid_packet = packet.is_corrupt and not is_headerless
        if packet.is_discard or (packet.pts is None and packet.dts is None):
            continue
        if clock < clocks.get(index, -math.inf) - back or clock > max(clocks.values(), default=math.inf) + ahead:
            strays += [position] * is_picture
            if len(strays) == _PERSISTENCE:
                break
            continue
        clocks[index], lasts[index] = clock, position
        firsts.setdefault(index, position)
        end = shown + ((packet.duration or 0) * tick or is_picture / source.frame_rate)
        walk.any_end = max(walk.any_end, end)
        if is_picture:
            walk.picture_end, picture_position = max(walk.picture_end, end), position
            strays.clear()
    walk.jump_position = strays[0] if len(strays) == _PERSISTENCE else None
    own = [lasts[index] for index in firsts if firsts[index] <= picture_position]  # later ones are another recording's
    walk.last_position = max(own, default=0) if walk.jump_position is None else picture_position
    return walk


def _picture_and_sound(source: Source, start: float) -> Iterator[av.Packet]:
    pictures = source.packets(start)
    if source.format in UNSEEKABLE_FORMATS:
        yield from pictures
        return
    yield from islice(pictures, 1)  # seeks
    streams = *moving_streams(source.container), *source.container.streams.audio
    yield from filter(None, read_packets(source.container, streams))


def _following(path: Path, segment: Segment, walk: _Walk) -> Segment | None:
    """Where the next recording would begin."""
    after = segment.offset + walk.last_position + 1
    if segment.format in _HEADERS:
        offset = _find(path, _HEADERS[segment.format], after, segment.stop or path.stat().st_size)
    elif segment.format == TRANSPORT_STREAM:  # a recording with other stream numbers shows no jump
        tables = _find(path, b"\x47\x40\x00", max(after, segment.stop - _TABLE_BYTES), segment.stop)
        offset = tables or segment.stop or after
    else:
        offset = segment.stop
    return Segment(offset, format=segment.format, start=segment.end) if offset > segment.offset else None


def _find(path: Path, pattern: bytes, start: int, stop: int) -> int:
    """0 if it is not there."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return max(0, content.find(pattern, start, stop))
