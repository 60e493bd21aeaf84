"""Opening a video and walking its packets and frames, in seconds from the first visible frame."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition

from timespot.common.errors import TimespotError

MAX_SIDE = 16384
"""Pixels."""
MAX_BYTES = 2**41

_OPTIONS = {"protocol_whitelist": "file"}  # a playlist dressed as a video must not reach the network


class OnlySound(TimespotError):
    pass


def open_container(path: Path, hardware: str | None = None) -> InputContainer:
    if not path.is_file():
        raise TimespotError(f"{path} is a folder, not a video." if path.is_dir() else f"{path} does not exist.")
    size = path.stat().st_size
    if size == 0:
        raise TimespotError(f"{path} is empty.")
    if size > MAX_BYTES:
        raise TimespotError(f"{path} is larger than the limit of 2 TiB. Split it.")
    accel = HWAccel(hardware, allow_software_fallback=True) if hardware else None
    try:
        return av.open(str(path.absolute()), metadata_errors="replace", container_options=_OPTIONS, hwaccel=accel)
    except av.FFmpegError as error:
        raise TimespotError(f"{path} is not a readable video; it may be cut off ({error.strerror}).") from error


def _main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not moving or container.format.name == "tty":  # FFmpeg would render a text file as a film
        held = "audio with cover art" if container.streams.video else "audio"
        if container.streams.audio:
            raise OnlySound(f"{path} has no video, only {held}.")
        raise TimespotError(f"{path} has no video.")
    best = container.streams.best("video")
    stream = next((s for s in moving if best is not None and s.index == best.index), moving[0])
    if stream.codec_context is None:
        raise TimespotError(f"{path} uses a video codec that cannot be decoded.")
    if max(stream.width, stream.height) > MAX_SIDE:
        raise TimespotError(f"{path} is {stream.width}×{stream.height}; the limit is {MAX_SIDE} pixels a side.")
    return stream


class Source:
    """An open video's main stream. `origin` is the stream time of its first visible frame."""

    def __init__(self, path: Path, origin: float, hardware: str | None) -> None:
        self.path, self.origin, self._hardware = path, origin, hardware
        self.damaged_packets = 0
        self._open()

    def _open(self) -> None:
        self.container = open_container(self.path, self._hardware)
        self.stream = _main_stream(self.container, self.path)
        self.stream.thread_type = "AUTO"
        self.tick = float(self.stream.time_base or 0)
        self.stamps_out_of_order = self.container.format.name == "avi"

    def time(self, item: av.Packet | av.VideoFrame) -> float:
        return (item.pts if item.pts is not None else item.dts or 0) * self.tick - self.origin

    def _demux(self) -> Iterator[av.Packet]:
        try:
            yield from (packet for packet in self.container.demux(self.stream) if packet.size)
        except av.InvalidDataError:
            self.damaged_packets += 1

    def packets(self, start: float = 0.0) -> Iterator[av.Packet]:
        """Packets from a keyframe at or before `start`. Call it once."""
        back = 0.0
        while start - back > 0:  # formats without an index, such as MPEG-TS, land late and between keyframes
            try:
                self.container.seek(int((start - back + self.origin) / self.tick), stream=self.stream)
            except av.FFmpegError:
                break
            packets = self._demux()
            first = next((packet for packet in packets if packet.is_keyframe), None)
            if first is not None and self.time(first) <= start + 1e-4:
                yield first
                yield from packets
                return
            back = max(1.0, back * 4)
        if start > 0:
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
            return self.stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.damaged_packets += 1
            return []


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
def open_video(path: Path, origin: float = 0.0, hardware: str | None = None) -> Iterator[Source]:
    source = Source(path, origin, hardware)
    try:
        yield source
    except av.FFmpegError as error:
        raise TimespotError(f"{path} could not be processed: {error.strerror}.") from error
    finally:
        source.container.close()
