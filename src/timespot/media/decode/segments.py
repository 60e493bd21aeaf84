"""Measuring a file from its packets, and finding the recordings that were joined into it byte by byte.

Each such recording has a clock of its own. It becomes a segment, which is opened as if it were a whole file, and the
segments are played end to end.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import Path

import av

from timespot.core.errors import TimespotError
from timespot.media.decode import formats
from timespot.media.decode.source import Segment, Source, moving_streams, open_video, read_packets

MAX_SEGMENTS = 1000
"""A clock that restarts more often is damaged."""

_HEADERLESS = formats.TRANSPORT_STREAM, formats.PROGRAM_STREAM, "dhav"  # a recording may begin at any packet
_BACK, _BACK_WITH_HEADER = 0.5, 5.0  # seconds by which a clock must fall; the latter formats store frames out of order
_AHEAD = 10.0  # seconds with neither picture nor sound that are a jump and not a pause, as for the ffmpeg program
_PERSISTENCE = 5  # frames in a row on another clock; fewer are damaged timestamps
_SAMPLE_BYTES = 16 << 20  # between readings of a large file's clock; about 6 s of AVCHD
_READ_WHOLE = 8 * _SAMPLE_BYTES  # up to here, reading every packet takes well under a second
_UNEVEN = 10  # times the usual step between readings, from which the clock may have jumped ahead
_TABLE = b"\x47\x40\x00"  # how a transport stream's list of programs begins
_TABLE_BYTES = 4 * 192  # before a transport stream's first frame, in which its program tables lie
_TAIL = 2.0  # seconds before the claimed end at which measuring starts


@dataclass
class Ending:
    """How the packets of a segment end.

    Attributes:
        picture: The end of its last frame, on its own clock.
        clock: Likewise, of any picture or sound.
        is_mid_packet: Whether the file stops inside a packet.
        last_byte: Where the last packet of its own streams begins in the file.
        jump: Where its clock jumps, if it does.
    """

    picture: float = -math.inf
    clock: float = -math.inf
    is_mid_packet: bool = False
    last_byte: int = 0
    jump: int = 0


Measured = tuple[Segment, av.VideoFrame, Ending]


def measure(path: Path) -> tuple[tuple[Segment, ...], av.VideoFrame, Ending]:
    """The segments, the first frame of the first, and the ending of the last."""
    segment, first_frame, ending = _first_decodable(path, Segment(stop=formats.torn_fragment(path)))
    segments = [segment]
    with suppress(TimespotError):
        while len(segments) < MAX_SEGMENTS:
            is_open_ended = segment.format == formats.TRANSPORT_STREAM and not segment.stop
            offset = ending.last_byte + 1 if is_open_ended else segment.stop  # other streams may follow, with no jump
            if offset <= segment.offset:
                break
            segment, _, ending = _first_decodable(path, Segment(offset, format=segment.format, start=segment.end))
            segments[-1:] = [replace(segments[-1], stop=offset), segment]
    return tuple(segments), first_frame, ending


def _first_decodable(path: Path, rest: Segment) -> Measured:
    """A broadcast's capture may hold scraps on clocks of their own, without a keyframe. They are passed over."""
    for _ in range(MAX_SEGMENTS):
        if rest.stop or not (stop := _transport_jump(path, rest)):
            break
        with suppress(TimespotError):
            return _measure_segment(path, replace(rest, stop=stop))
        rest = replace(rest, offset=stop, format=formats.TRANSPORT_STREAM)
    return _measure_segment(path, rest)


def _measure_segment(path: Path, segment: Segment) -> Measured:
    """The segment comes with its offset and start, and is given back complete."""
    with open_video(path, segment) as source:
        first = next(source.decode(source.packets(-math.inf)), None)
        if first is None:
            raise TimespotError(f"{path} has no frame that can be decoded; it may be cut off.")
        if first.pts is None:
            raise TimespotError(f"{path} has no timestamps. Put it in a container such as MP4.")
        length = (source.stream.duration or 0) * source.tick or (source.container.duration or 0) / av.time_base
        segment = replace(segment, origin=source.time(first) - segment.start, format=source.format)
    tail = segment.start + length - _TAIL
    stop = segment.stop or _next_header(path, segment, tail if _size(path, segment) > _READ_WHOLE else segment.start)
    with open_video(path, replace(segment, stop=stop)) as source:
        ending = _walk(source, segment.start if stop or _may_jump(source) else tail)
        end = max(ending.picture - segment.origin, segment.start + 1 / source.frame_rate)
    return replace(segment, stop=ending.jump or stop, end=end), first, ending


def _transport_jump(path: Path, segment: Segment) -> int:
    """Where the clock of an MPEG-TS file jumps, or 0. The codec may change there too, so nothing is parsed."""
    with open_video(path, segment, parsed=False) as source:
        jump = source.format == formats.TRANSPORT_STREAM and _may_jump(source) and _walk(source, segment.start).jump
    return jump and (formats.find_bytes(path, _TABLE, b"", max(segment.offset + 1, jump - _TABLE_BYTES), jump) or jump)


def _next_header(path: Path, segment: Segment, since: float) -> int:
    """Where another file of the same format begins, after the time `since`; or 0."""
    if segment.format not in formats.HEADERS:
        return formats.next_mp4(path, segment.offset) if segment.format == formats.MP4 else 0
    size = path.stat().st_size
    with open_video(path, segment) as source:
        position = next((packet.pos for packet in source.packets(since) if packet.pos), size)
    return formats.find_bytes(path, *formats.HEADERS[segment.format], segment.offset + position + 1, size)


def _size(path: Path, segment: Segment) -> int:
    return (segment.stop or path.stat().st_size) - segment.offset


def _may_jump(source: Source) -> bool:
    """False for a large file whose clock rises steadily from sample to sample, so that it need not be read whole."""
    if source.format not in _HEADERLESS:
        return False
    if (size := _size(source.path, source.segment)) <= _READ_WHOLE or source.format in formats.UNSEEKABLE:
        return True
    places = [*range(0, size - _SAMPLE_BYTES // 4, _SAMPLE_BYTES), size - _SAMPLE_BYTES // 8]
    with open_video(source.path, source.segment, parsed=False) as sampled:
        steps = [later - earlier for earlier, later in pairwise(_clock_at(sampled, place) for place in places)]
    return not all(step > 0 for step in steps) or max(steps) > _UNEVEN * sorted(steps)[len(steps) // 2]


def _clock_at(source: Source, position: int) -> float:
    """NaN where the picture stream has ended."""
    with suppress(av.FFmpegError):
        source.container.seek(position, unsupported_byte_offset=True)
        for packet in filter(None, read_packets(source.container, [source.stream])):
            if packet.dts is not None:
                return packet.dts * source.tick
    return math.nan


def _walk(source: Source, start: float) -> Ending:
    """From `start` to the end of the segment, or for as long as the packets keep to one clock."""
    picture, frame, is_headerless = source.stream.index, 1 / source.frame_rate, source.format in _HEADERLESS
    back = _BACK if is_headerless else _BACK_WITH_HEADER if source.format in formats.HEADERS else math.inf
    ahead = max(_AHEAD, 3 * frame) if is_headerless else math.inf
    clocks, firsts, lasts = dict[int, float](), dict[int, int](), {picture: 0}  # by stream
    ending, strays = Ending(), list[int]()
    for packet in _picture_and_sound(source, start):
        ending.is_mid_packet = packet.is_corrupt and not is_headerless
        tick, index, position = float(packet.time_base or 0), packet.stream.index, packet.pos or lasts[picture]
        if packet.is_discard or not (stamps := [each * tick for each in (packet.pts, packet.dts) if each is not None]):
            continue
        clock = stamps[-1] if is_headerless else stamps[0]
        if not clocks.get(index, -math.inf) - back <= clock <= max(clocks.values(), default=math.inf) + ahead:
            strays += [position] * (index == picture)
            if len(strays) == _PERSISTENCE:
                ending.jump = source.segment.offset + strays[0]
                break
            continue
        clocks[index], firsts[index], lasts[index] = clock, firsts.get(index, position), position
        shown = stamps[0] if stamps[0] < clock + ahead else clock  # damage may hit just one of the two stamps
        end = shown + ((packet.duration or 0) * tick or (index == picture) * frame)
        ending.clock = max(ending.clock, end)
        if index == picture:
            ending.picture, strays = max(ending.picture, end), []
    own = (lasts[index] for index, first in firsts.items() if first <= lasts[picture])  # not a later recording's
    return replace(ending, last_byte=source.segment.offset + max(own, default=0))


def _picture_and_sound(source: Source, start: float) -> Iterator[av.Packet]:
    if source.format in formats.BARE:
        return source.packets(start)
    landed = list(islice(source.seek(start), 1)) if start > source.segment.start else []
    streams = *moving_streams(source.container), *source.container.streams.audio
    return chain(landed, filter(None, read_packets(source.container, streams)))
