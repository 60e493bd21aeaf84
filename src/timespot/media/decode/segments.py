"""Measuring a file from its packets, and finding the recordings that were joined into it byte by byte.

Each such recording has a clock of its own. It becomes a segment, which is opened as if it were a whole file, and the
segments are played end to end.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path

import av

from timespot.core.errors import TimespotError
from timespot.media.decode.source import (
    BARE_FORMATS,
    MP4,
    PROGRAM_STREAM,
    TRANSPORT_STREAM,
    UNSEEKABLE_FORMATS,
    Segment,
    Source,
    moving_streams,
    open_video,
    read_packets,
)
from timespot.media.decode.structure import HEADERS, find_bytes, mp4_end, torn_fragment

MAX_SEGMENTS = 1000
"""A clock that restarts more often is damaged."""

_HEADERLESS = TRANSPORT_STREAM, PROGRAM_STREAM, "dhav"  # a recording may begin at any packet
_BACK, _BACK_WITH_HEADER = 0.5, 5.0  # seconds by which a clock must fall; the latter formats store frames out of order
_AHEAD = 10.0  # seconds with neither picture nor sound that are a jump and not a pause, as for the ffmpeg program
_PERSISTENCE = 5  # frames in a row on another clock; fewer are damaged timestamps
_SAMPLE_BYTES = 16 << 20  # between readings of a large file's clock; about 6 s of AVCHD
_READ_WHOLE = 8 * _SAMPLE_BYTES  # up to here, reading every packet takes well under a second
_UNEVEN = 10  # times the usual step between readings, from which the clock may have jumped ahead
_TABLE = b"\x47\x40\x00"  # how a transport stream's list of programs begins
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


class _Walk:
    """The packets of a segment so far, for as long as they keep to one clock. Positions count from its offset."""

    def __init__(self, source: Source) -> None:
        self._picture, self._frame = source.stream.index, 1 / source.frame_rate
        self._is_headerless = source.format in _HEADERLESS
        self._back = _BACK if self._is_headerless else _BACK_WITH_HEADER if source.format in HEADERS else math.inf
        self._ahead = max(_AHEAD, 3 * self._frame) if self._is_headerless else math.inf
        self._clocks, self._firsts, self._lasts = dict[int, float](), dict[int, int](), dict[int, int]()
        self._strays = list[int]()
        self.picture_end = self.any_end = -math.inf
        self.ends_mid_packet = False

    @property
    def jump_position(self) -> int | None:
        return self._strays[0] if len(self._strays) >= _PERSISTENCE else None

    @property
    def last_position(self) -> int:
        """Streams that begin after the last picture belong to another recording."""
        picture = self._lasts.get(self._picture, 0)
        return max((self._lasts[index] for index, first in self._firsts.items() if first <= picture), default=0)

    def add(self, packet: av.Packet) -> None:
        self.ends_mid_packet = packet.is_corrupt and not self._is_headerless
        stamps = [stamp * float(packet.time_base or 0) for stamp in (packet.pts, packet.dts) if stamp is not None]
        if packet.is_discard or not stamps:
            return
        index, clock = packet.stream.index, stamps[-1] if self._is_headerless else stamps[0]
        is_picture, position = index == self._picture, packet.pos or self._lasts.get(self._picture, 0)
        if self._is_stray(index, clock):
            self._strays += [position] * is_picture
            return
        self._clocks[index], self._lasts[index] = clock, position
        self._firsts.setdefault(index, position)
        shown = stamps[0] if stamps[0] < clock + self._ahead else clock  # damage may hit just one of the two stamps
        end = shown + (float((packet.duration or 0) * (packet.time_base or 0)) or is_picture * self._frame)
        self.any_end = max(self.any_end, end)
        if is_picture:
            self.picture_end = max(self.picture_end, end)
            self._strays.clear()

    def _is_stray(self, stream: int, clock: float) -> bool:
        has_fallen = clock < self._clocks.get(stream, -math.inf) - self._back
        return has_fallen or clock > max(self._clocks.values(), default=math.inf) + self._ahead


def measure(path: Path) -> Measured:
    whole = Segment(stop=torn_fragment(path) if path.is_file() else 0)
    segment, first_frame, walk = _first_decodable(path, whole)
    segments = [segment]
    while len(segments) < MAX_SEGMENTS and (offset := _next_offset(segment, walk)) > segment.offset:
        try:
            segment, _, walk = _first_decodable(path, Segment(offset, format=segment.format, start=segment.end))
        except TimespotError:
            break
        segments[-1:] = [replace(segments[-1], stop=offset), segment]
    is_unread = segment.stop not in (0, whole.stop)
    return Measured(tuple(segments), first_frame, walk.any_end, walk.ends_mid_packet, is_unread)


def _first_decodable(path: Path, rest: Segment) -> tuple[Segment, av.VideoFrame, _Walk]:
    """A broadcast's capture may hold scraps on clocks of their own, without a keyframe. They are passed over."""
    for _ in range(MAX_SEGMENTS):
        if rest.stop or not (stop := _transport_jump(path, rest)):
            break
        with suppress(TimespotError):
            return _measure_segment(path, replace(rest, stop=stop))
        rest = replace(rest, offset=stop, format=TRANSPORT_STREAM)
    return _measure_segment(path, rest)


def _measure_segment(path: Path, segment: Segment) -> tuple[Segment, av.VideoFrame, _Walk]:
    """The segment comes with its offset and start, and is given back complete."""
    with open_video(path, segment) as source:
        first = next(source.decode(source.packets(-math.inf)), None)
        if first is None:
            raise TimespotError(f"{path} has no frame that can be decoded; it may be cut off.")
        if first.pts is None:
            raise TimespotError(f"{path} has no timestamps. Put it in a container such as MP4.")
        length = (source.stream.duration or 0) * source.tick or (source.container.duration or 0) / av.time_base
        origin, shortest = source.time(first) - segment.start, 1 / source.frame_rate
        may_jump, is_large = _may_jump(source), _size(source) > _READ_WHOLE
        segment = replace(segment, origin=origin, format=source.format)
    tail = segment.start + length - _TAIL
    stop = segment.stop or _next_header(path, segment, tail if is_large else segment.start)
    with open_video(path, replace(segment, stop=stop)) as source:
        walk = _walk(source, segment.start if may_jump or stop else tail)
    stop = stop if walk.jump_position is None else segment.offset + walk.jump_position
    return replace(segment, stop=stop, end=max(walk.picture_end - origin, segment.start + shortest)), first, walk


def _transport_jump(path: Path, segment: Segment) -> int:
    """Where the clock of an MPEG-TS file jumps, or 0. The codec may change there too, so nothing is parsed."""
    with open_video(path, segment, parsed=False) as source:
        is_suspect = source.format == TRANSPORT_STREAM and _may_jump(source)
    if not is_suspect:
        return 0
    with open_video(path, segment, parsed=False) as source:
        jump = _walk(source, segment.start).jump_position
    if jump is None:
        return 0
    stop = segment.offset + jump
    return find_bytes(path, _TABLE, b"", max(segment.offset + 1, stop - _TABLE_BYTES), stop) or stop


def _next_header(path: Path, segment: Segment, since: float) -> int:
    """Where another file of the same format begins, after the time `since`; or 0."""
    size = path.stat().st_size
    if segment.format == MP4:
        return end if (end := mp4_end(path, segment.offset)) < size else 0
    if segment.format not in HEADERS:
        return 0
    with open_video(path, segment) as source:
        position = next((packet.pos for packet in source.packets(since) if packet.pos), size)
    return find_bytes(path, *HEADERS[segment.format], segment.offset + position + 1, size)


def _size(source: Source) -> int:
    return (source.segment.stop or source.path.stat().st_size) - source.segment.offset


def _may_jump(source: Source) -> bool:
    """False for a large file whose clock rises steadily from sample to sample, so that it need not be read whole."""
    if source.format not in _HEADERLESS:
        return False
    if (size := _size(source)) <= _READ_WHOLE or source.format in UNSEEKABLE_FORMATS:
        return True
    places = [*range(0, size - _SAMPLE_BYTES // 4, _SAMPLE_BYTES), size - _SAMPLE_BYTES // 8]
    steps = [later - earlier for earlier, later in pairwise(_clock_at(source, place) for place in places)]
    return not all(step > 0 for step in steps) or max(steps) > _UNEVEN * sorted(steps)[len(steps) // 2]


def _clock_at(source: Source, position: int) -> float:
    """NaN where the picture stream has ended."""
    with suppress(av.FFmpegError):
        source.container.seek(position, unsupported_byte_offset=True)
        for packet in filter(None, read_packets(source.container, [source.stream])):
            if packet.dts is not None:
                return packet.dts * source.tick
    return math.nan


def _walk(source: Source, start: float) -> _Walk:
    """From `start` to the end of the segment, or to where its clock jumps."""
    walk = _Walk(source)
    for packet in _picture_and_sound(source, start):
        walk.add(packet)
        if walk.jump_position is not None:
            break
    return walk


def _picture_and_sound(source: Source, start: float) -> Iterator[av.Packet]:
    if source.format in BARE_FORMATS:
        yield from source.packets(start)
        return
    if start > source.segment.start:
        yield from islice(source.seek(start), 1)
    streams = *moving_streams(source.container), *source.container.streams.audio
    yield from filter(None, read_packets(source.container, streams))


def _next_offset(segment: Segment, walk: _Walk) -> int:
    """Where the next recording would begin, or 0."""
    if segment.format == TRANSPORT_STREAM and not segment.stop:  # a recording with other stream numbers shows no jump
        return segment.offset + walk.last_position + 1
    return segment.stop
