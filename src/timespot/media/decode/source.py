"""Opening a video and walking its packets and frames, in seconds from the first visible frame."""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition, Stream

from timespot.core.errors import TimespotError
from timespot.media.decode.losses import LossDetector
from timespot.media.decode.structure import is_whole_avi

MAX_SIDE = 16384
"""Pixels."""
MAX_BYTES = 2**41

MP4, MATROSKA, TRANSPORT_STREAM, PROGRAM_STREAM = "mov,mp4,m4a,3gp,3g2,mj2", "matroska,webm", "mpegts", "mpeg"
"""FFmpeg's names for formats."""
BARE_FORMATS = "h264", "hevc"
"""Frames with no container and no timestamps, as some security cameras write them."""
UNSEEKABLE_FORMATS = *BARE_FORMATS, "dhav"
"""Read from the start. After a seek, FFmpeg puts a Dahua file's times back to a whole second."""

_OPTIONS = {"protocol_whitelist": "file"}  # a playlist dressed as a video must not reach the network
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails
_MAX_ERRORS = 100  # in a row, after which a demuxer is taken to be stuck
_PROGRAM_STREAM_LEAD = 2.0  # seconds; just after a seek in MPEG-PS, frames may carry their neighbours' times
_STRAY = 10.0  # seconds past a segment's measured end, from which a timestamp is damaged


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


def open_container(
    path: Path, segment: Segment = WHOLE_FILE, hardware: str | None = None, *, parsed: bool = True
) -> InputContainer:
    """Unless `parsed`, packets come as they are stored, and not as whole frames of the codec that FFmpeg expects."""
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise TimespotError(f"{path} is {kind}, not a video." if path.exists() else f"{path} does not exist.")
    size = path.stat().st_size
    if size == 0:
        raise TimespotError(f"{path} is empty.")
    if size > MAX_BYTES:
        raise TimespotError(f"{path} is larger than the limit of 2 TiB. Split it.")
    accel = HWAccel(hardware, allow_software_fallback=True) if hardware else None
    url, options = str(path.absolute()), _OPTIONS
    if not parsed:
        options = options | {"fflags": "+noparse+nofillin"}
    elif path.suffix.lower() == ".avi" and is_whole_avi(path):
        options = options | {"fflags": "+sortdts"}  # read by the index, so that lost frames do not shift later ones
    if segment.offset or segment.stop:
        url = f"subfile:{url}"
        options = options | {"protocol_whitelist": "file,subfile"}
        options |= {"start": str(segment.offset), "end": str(segment.stop)}
    try:
        return av.open(url, format=segment.format, metadata_errors="replace", container_options=options, hwaccel=accel)
    except av.FFmpegError as error:
        raise TimespotError(f"{path} is not a readable video; it may be cut off ({error.strerror}).") from error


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
    if not moving or container.format.name == "tty":  # FFmpeg would render a text file as a film
        held = "audio with cover art" if container.streams.video else "audio"
        if container.streams.audio:
            raise OnlySound(f"{path} has no video, only {held}.")
        raise TimespotError(f"{path} has no video.")
    decodable = [stream for stream in moving if stream.codec_context]
    if not decodable:
        raise TimespotError(f"{path} uses a video codec that cannot be decoded.")
    usable = [stream for stream in decodable if stream.width] or decodable
    is_in_order = container.format.name == TRANSPORT_STREAM  # a later stream may be that of a later recording
    best = None if is_in_order else container.streams.best("video")
    stream = next((each for each in usable if best is not None and each.index == best.index), usable[0])
    if max(stream.width, stream.height) > MAX_SIDE:
        raise TimespotError(f"{path} is {stream.width}×{stream.height}; the limit is {MAX_SIDE} pixels a side.")
    return stream


class Source:
    """The main picture stream of one segment of a file."""

    def __init__(self, path: Path, segment: Segment, hardware: str | None, parsed: bool) -> None:
        self.path, self.segment, self._hardware, self._parsed = path, segment, hardware, parsed
        self.damaged_packets = 0
        self._open()

    def _open(self) -> None:
        self.container = open_container(self.path, self.segment, self._hardware, parsed=self._parsed)
        try:
            self.stream = _main_stream(self.container, self.path)
        except TimespotError:
            self.container.close()
            raise
        self.stream.thread_type = "AUTO"
        self.tick, self.format = float(self.stream.time_base or 0), self.container.format.name
        self.stamps_out_of_order = self.format in ("avi", *BARE_FORMATS)

    @property
    def frame_rate(self) -> float:
        stream = self.stream
        average = None if self.format in BARE_FORMATS else stream.average_rate  # there it is always 25
        return float(average or stream.guessed_rate or 30)

    def time(self, item: av.Packet | av.VideoFrame) -> float:
        return (item.pts if item.pts is not None else item.dts or 0) * self.tick - self.segment.origin

    def _demux(self) -> Iterator[av.Packet]:
        losses, count = LossDetector(self.stream.index), 0
        is_listed = self.format == MP4  # its index names every frame, so none is stepped over
        streams = [self.stream] if is_listed else [*self.container.streams.video, *self.container.streams.audio]
        for packet in read_packets(self.container, streams):
            self.damaged_packets += packet is None or (not is_listed and losses.follows_loss(packet))
            if packet is None or packet.stream.index != self.stream.index:
                continue
            if self.format in BARE_FORMATS:
                packet.pts = packet.dts = round(count / self.frame_rate / self.tick)
                count += 1
            if self.time(packet) > self.segment.end + _STRAY and not packet.is_discard:
                self.damaged_packets += 1
            else:
                yield packet

    def packets(self, start: float = 0.0) -> Iterator[av.Packet]:
        """Packets from a keyframe at or before `start`. Call it once."""
        if self.format in UNSEEKABLE_FORMATS:
            return self._skipped_to(start, self._demux())
        if self.format == PROGRAM_STREAM:
            return self._skipped_to(start, self.seek(start - _PROGRAM_STREAM_LEAD))
        return self.seek(start)

    def _skipped_to(self, start: float, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        group = list[av.Packet]()
        for packet in packets:
            is_past = self.time(packet) > start + 1e-4
            if packet.is_keyframe and not is_past:
                group.clear()
            group.append(packet)
            if is_past:
                break
        yield from group
        yield from packets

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
                yield first
                yield from packets
                return
            back = max(1.0, back * 4)
        if start > first_time:
            self.container.close()
            self._open()
        yield from self._demux()

    def decode(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        """Every frame of the packets, in display order. Damaged packets are counted and passed over."""
        frames = self._decode(packets)
        return _in_time_order(frames) if self.stamps_out_of_order else frames

    def _decode(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        for packet in packets:
            yield from self._send(packet)
        yield from self._send(None)
        self.stream.codec_context.flush_buffers()

    def _send(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            frames = self.stream.codec_context.decode(packet)
        except av.FFmpegError as error:
            if self._hardware:  # it may be the decoder that is at fault, so the CPU should try
                raise TimespotError(f"The GPU's decoder failed on {self.path}: {error}") from error
            self.damaged_packets += 1
            return []
        self.damaged_packets += sum(frame.is_corrupt for frame in frames)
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
    path: Path, segment: Segment = WHOLE_FILE, hardware: str | None = None, *, parsed: bool = True
) -> Iterator[Source]:
    source = Source(path, segment, hardware, parsed)
    try:
        yield source
    except av.FFmpegError as error:
        raise TimespotError(f"{path} could not be processed: {error.strerror}.") from error
    finally:
        source.container.close()
