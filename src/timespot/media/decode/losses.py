"""Noticing where a demuxer has stepped over damage, which it does without a word."""

from collections import deque

import av

_GAP = 0.5  # seconds without a frame, beyond the last one's own length
_OVERHEAD, _SLACK = 2, 2048  # a container takes up to this many times its packets' bytes, and this many more
_FRAMES = 4  # over which bytes are added up: in MPEG-TS a frame is handed over only when later ones have begun


class LossDetector:
    """Frames are lost where both time and bytes are missing. A still picture leaves out only time."""

    def __init__(self, picture_stream: int) -> None:
        self._picture_stream, self._bytes = picture_stream, deque([0], _FRAMES)
        self._position: int | None = None
        self._latest: float | None = None

    def follows_loss(self, packet: av.Packet) -> bool:
        """Give it the packets of every picture and sound stream, in the order of reading."""
        if packet.stream.index != self._picture_stream or packet.pts is None or packet.pos is None:
            self._bytes[-1] += packet.size
            return False
        tick = float(packet.time_base or 0)
        start, end = packet.pts * tick, (packet.pts + (packet.duration or 0)) * tick
        lacks_time = self._latest is not None and start > self._latest + _GAP
        room = _OVERHEAD * sum(self._bytes) + _SLACK
        lacks_bytes = self._position is not None and packet.pos - self._position > room
        self._latest = end if self._latest is None else max(end, self._latest)
        self._position = packet.pos
        self._bytes.append(packet.size)
        return lacks_time and lacks_bytes
