"""Opening a video and walking its packets and frames, in seconds from the first visible frame."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition, Stream

from timespot.core.errors import TimespotError
from timespot.media.decode.formats import BARE, MP4, PROGRAM_STREAM, TRANSPORT_STREAM, UNSEEKABLE, is_whole_avi

MAX_SIDE = 16384
"""Pixels."""
MAX_BYTES = 2**41

_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails
_MAX_ERRORS = 100  # in a row, after which a demuxer is taken to be stuck
_PROGRAM_STREAM_LEAD = 2.0  # seconds; just after a seek in MPEG-PS, frames may carry their neighbours' times
_STRAY = 10.0  # seconds past a segment's measured end, from which a timestamp is damaged
_GAP = 0.5  # seconds without a frame, beyond the last one's own length
_OVERHEAD, _SLACK = 2, 2048  # a container takes up to this many times its packets' bytes, and this many more
_FRAMES = 4  # over which bytes are added up: in MPEG-TS a frame is handed over only when later ones have begun


class OnlySound(TimespotError):
    pass


@dataclass(frozen=True)
class Segment:
    """The bytes of a file that share one clock. Most files are a single segment.

    Attributes:
        offset: Its first byte.
        stop: The byte after its last, or 0 for the end of the file.
        format: FFmpeg's name for it, where its bytes may begin without a header to go by.
        origin: What to subtract from its clock, to get seconds from the file's first visible frame.
        start: Its first visible frame, in those seconds.
        end: Likewise, the end of its last.
    """

    offset: int = 0
    stop: int = 0
    format: str | None = None
    origin: float = 0.0
    start: float = 0.0
    end: float = math.inf


WHOLE_FILE = Segment()


def segments_between(segments: Sequence[Segment], start: float, end: float) -> Iterator[tuple[Segment, float, float]]:
    """Each segment's part of a stretch of time. The last one's may run on past its end."""
    for segment in segments:
        since, until = max(start, segment.start), end if segment is segments[-1] else min(end, segment.end)
        if since < until:
            yield segment, since, until


@contextmanager
def open_container(
    path: Path, segment: Segment = WHOLE_FILE, hardware: str | None = None, parsed: bool = True
) -> Iterator[InputContainer]:
    """Unless `parsed`, packets come as they are stored, and not as whole frames of the codec that FFmpeg expects."""
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise TimespotError(f"{path} is {kind}, not a video." if path.exists() else f"{path} does not exist.")
    if not 0 < (size := path.stat().st_size) <= MAX_BYTES:
        raise TimespotError(f"{path} is larger than the limit of 2 TiB. Split it." if size else f"{path} is empty.")
    accel = HWAccel(hardware, allow_software_fallback=True) if hardware else None
    url, options = str(path.absolute()), {"protocol_whitelist": "file"}  # a playlist must not reach the network
    if not parsed:
        options["fflags"] = "+noparse+nofillin"
    elif path.suffix.lower() == ".avi" and is_whole_avi(path):
        options["fflags"] = "+sortdts"  # read by the index, so that lost frames do not shift later ones
    if segment.offset or segment.stop:
        url = f"subfile:{url}"
        options.update(protocol_whitelist="file,subfile", start=str(segment.offset), end=str(segment.stop))
    fault = "is not a readable video; it may be cut off"
    try:
        with av.open(url, "r", segment.format, None, options, metadata_errors="replace", hwaccel=accel) as container:
            fault = "could not be read to its end"
            yield container
    except av.FFmpegError as error:
        raise TimespotError(f"{path} {fault} ({error.strerror}).") from error


def read_packets(container: InputContainer, streams: Sequence[Stream]) -> Iterator[av.Packet | None]:
    """The streams' packets to the end of the file, with None for each place that cannot be read."""
    errors = 0
    while streams and errors < _MAX_ERRORS:
        try:
            for packet in container.demux(list(streams)):
                if packet.size:
                    errors = 0
                    yield packet
            return
        except (av.InvalidDataError, av.error.PatchWelcomeError):
            errors += 1
            yield None
        except IndexError:  # PyAV's, at the end of a file in which more streams have turned up
            return


def moving_streams(container: InputContainer) -> list[av.VideoStream]:
    """Without cover art and chapters' thumbnails."""
    return [stream for stream in container.streams.video if not stream.disposition & _STILLS]


def _main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    moving = moving_streams(container)
    if not moving and container.streams.audio:
        raise OnlySound(f"{path} has no video, only audio{' with cover art' * bool(container.streams.video)}.")
    if not moving or container.format.name == "tty":  # FFmpeg would render a text file as a film
        raise TimespotError(f"{path} has no video.")
    if not (decodable := [stream for stream in moving if stream.codec_context]):
        raise TimespotError(f"{path} uses a video codec that cannot be decoded.")
    usable = [stream for stream in decodable if stream.width] or decodable
    is_in_order = container.format.name == TRANSPORT_STREAM  # a later stream may be that of a later recording
    best = None if is_in_order else container.streams.best("video")
    stream = next((each for each in usable if best is not None and each.index == best.index), usable[0])
    if max(stream.width, stream.height) > MAX_SIDE:
        raise TimespotError(f"{path} is {stream.width}×{stream.height}; the limit is {MAX_SIDE} pixels a side.")
    return stream


class Source:
    """The main picture stream of one segment of a file. `is_damaged` says whether any of it has been passed over."""

    def __init__(self, path: Path, segment: Segment, opener: Callable[[], InputContainer]) -> None:
        self.path, self.segment, self._opener, self.is_damaged = path, segment, opener, False
        self._open()
        self.tick, self.format = float(self.stream.time_base or 0), self.container.format.name
        self.stamps_out_of_order = self.format in ("avi", *BARE)
        average = None if self.format in BARE else self.stream.average_rate  # there it is always 25
        self.frame_rate = float(average or self.stream.guessed_rate or 30)

    def _open(self) -> None:
        self.container = self._opener()
        self.stream = _main_stream(self.container, self.path)
        self.stream.thread_type = "AUTO"

    def time(self, item: av.Packet | av.VideoFrame) -> float:
        return (item.pts if item.pts is not None else item.dts or 0) * self.tick - self.segment.origin

    def _demux(self) -> Iterator[av.Packet]:
        is_listed = self.format == MP4  # its index names every frame, so none is stepped over
        for number, packet in enumerate(read_packets(self.container, [self.stream]) if is_listed else self._checked()):
            if packet is not None and self.format in BARE:
                packet.pts = packet.dts = round(number / self.frame_rate / self.tick)
            if packet is None or (self.time(packet) > self.segment.end + _STRAY and not packet.is_discard):
                self.is_damaged = True
            else:
                yield packet

    def _checked(self) -> Iterator[av.Packet | None]:
        """A demuxer steps over damage without a word. Then both time and bytes are missing; in a still, only time."""
        sizes, position, latest = deque([0], _FRAMES), math.inf, -math.inf
        for packet in read_packets(self.container, [*self.container.streams.video, *self.container.streams.audio]):
            is_picture = packet is None or packet.stream.index == self.stream.index
            if packet is not None and is_picture and packet.pts is not None and packet.pos is not None:
                lacks_bytes = packet.pos - position > _OVERHEAD * sum(sizes) + _SLACK
                self.is_damaged |= lacks_bytes and packet.pts * self.tick > latest + _GAP
                position, latest = packet.pos, max(latest, (packet.pts + (packet.duration or 0)) * self.tick)
                sizes.append(0)
            sizes[-1] += 0 if packet is None else packet.size
            if is_picture:
                yield packet

    def packets(self, start: float = 0.0) -> Iterator[av.Packet]:
        """Packets from a keyframe at or before `start`. Call it once."""
        if self.format not in (PROGRAM_STREAM, *UNSEEKABLE):
            return self.seek(start)
        packets = self.seek(start - _PROGRAM_STREAM_LEAD) if self.format == PROGRAM_STREAM else self._demux()
        group = list[av.Packet]()
        for packet in packets:
            is_past = self.time(packet) > start + 1e-4
            if packet.is_keyframe and not is_past:
                group.clear()
            group.append(packet)
            if is_past:
                break
        return chain(group, packets)

    def seek(self, start: float) -> Iterator[av.Packet]:
        """As `packets`, by the demuxer's own seeking alone. It reads no further than the packet that it yields."""
        back, first_time = 0.0, self.segment.start
        while start - back > first_time:  # formats without an index, such as MPEG-TS, land late and between keyframes
            try:
                self.container.seek(int((start - back + self.segment.origin) / self.tick), stream=self.stream)
            except av.FFmpegError:
                break
            packets = self._demux()
            first = next((packet for packet in packets if packet.is_keyframe), None)
            if first is not None and self.time(first) <= start + 1e-4:
                return chain([first], packets)
            back = max(1.0, back * 4)
        if start > first_time:
            self._open()
        return self._demux()

    def decode(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        """Every frame of the packets, in display order. Damaged packets are passed over."""
        frames = chain.from_iterable(map(self._send, chain(packets, [None])))
        return _in_time_order(frames) if self.stamps_out_of_order else frames

    def _send(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        """None drains the decoder, and leaves it ready for another keyframe."""
        codec = self.stream.codec_context
        try:
            frames = codec.decode(packet)
        except av.FFmpegError as error:
            if codec.is_hwaccel:  # it may be the decoder that is at fault, so the CPU should try
                raise TimespotError(f"The GPU's decoder failed on {self.path}: {error}") from error
            frames, self.is_damaged = [], True
        if packet is None:
            codec.flush_buffers()
        self.is_damaged |= any(frame.is_corrupt for frame in frames)
        return frames


def _in_time_order(frames: Iterator[av.VideoFrame], depth: int = 8) -> Iterator[av.VideoFrame]:
    """AVI stamps frames in decoding order; hand the stamps out again in display order."""
    waiting: deque[av.VideoFrame] = deque()
    stamps: list[int] = []
    while (frame := next(frames, None)) is not None or waiting:
        if frame is not None:
            waiting.append(frame)
            heapq.heappush(stamps, frame.pts or 0)
        if frame is None or len(waiting) > depth:
            waiting[0].pts = heapq.heappop(stamps)
            yield waiting.popleft()


@contextmanager
def open_video(
    path: Path, segment: Segment = WHOLE_FILE, hardware: str | None = None, parsed: bool = True
) -> Iterator[Source]:
    with ExitStack() as stack:
        yield Source(path, segment, lambda: stack.enter_context(open_container(path, segment, hardware, parsed)))
