"""What a file's media are, apart from its container: digests of its coded pictures, sound and subtitles.

Tags, indexes and framing are left out, so a signature outlasts retagging and remuxing. Nothing is decoded.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Container, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from timespot.core.progress import reading
from timespot.media.decode.formats import MATROSKA, MP4
from timespot.media.decode.probe import Video
from timespot.media.decode.source import open_container, open_video, read_packets

SLIP = 0.25
"""Seconds by which two containers may differ on one time."""
_OVERHANG = 1.5  # seconds by which they may differ on how long the last frame stays
_FRAME_STARTS = {"mpeg4": b"\0\0\1\xb6", "mpeg2video": b"\0\0\1\0"}  # headers may be repeated before these

Mark = tuple[str, float]
"""The digest of a stream up to some packet, and the mean time of those packets, which a retiming moves."""


class Trace(NamedTuple):
    """One stream. `firm` leaves out its last packet, which is torn in a file that is still being written."""

    kind: str
    packets: int
    whole: Mark
    firm: Mark


@dataclass(frozen=True)
class Signature:
    """The `traces` are of the picture, the sound that is heard, and the subtitles, in that order.

    Attributes:
        opening: The digest of the first one's first packet, by which relatives are looked up.
        reach: The time of the first one's latest packet.
        shape: How the picture is displayed.
        is_closed: Whether its header says how long it is, as a recorder's does only once it has finished.
    """

    opening: str
    traces: tuple[Trace, ...]
    duration: float
    reach: float
    shape: str
    is_closed: bool

    @property
    def digest(self) -> str:
        """The same for two files that match, in any library."""
        parts = [trace.whole[0] for trace in self.traces], round(self.traces[0].whole[1]), self.shape
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]

    def matches(self, other: "Signature") -> bool:
        """Whether a player shows and sounds the same for both, at the same times."""
        if (len(self.traces), self.shape) != (len(other.traces), other.shape):
            return False
        pairs = ((ours.whole, theirs.whole) for ours, theirs in zip(self.traces, other.traces, strict=True))
        return abs(self.duration - other.duration) < _OVERHANG and all(
            a[0] == b[0] and abs(a[1] - b[1]) < SLIP for a, b in pairs
        )


class Reading(NamedTuple):
    """A file's signature, and the marks that its streams passed on the way."""

    signature: Signature
    marks: dict[str, float]

    def shift_from(self, other: Signature) -> float | None:
        """How much later it shows another file's first stream, as when an edit list is lost; or None."""
        if self.continues(lead := other.traces[0], other, 0):
            return 0.0
        (digest, middle), shift = self.signature.traces[0].whole, self.signature.reach - other.reach
        return round(shift, 3) if digest == lead.whole[0] and abs(middle - lead.whole[1] - shift) < SLIP else None

    def has_sound_of(self, other: Signature, shift: float) -> bool:
        """Whether some sound of another file goes on in it, or neither has any beside its first stream."""
        ours, theirs = ([t for t in each.traces[1:] if t.kind == "sound"] for each in (self.signature, other))
        return any(self.continues(trace, other, shift) for trace in theirs) or not (ours or theirs)

    def continues(self, trace: Trace, of: Signature, shift: float) -> bool:
        """Whether one of its streams is another file's stream, or begins with it."""
        marks = [trace.whole] if of.is_closed else [trace.whole, trace.firm]
        return any(abs(self.marks.get(digest, math.inf) - at - shift) < SLIP for digest, at in marks)


class _Tracer:
    def __init__(self) -> None:
        self.hash, self.packets, self.timed, self.total, self.reach = hashlib.sha256(), 0, 0, 0.0, 0.0
        self.firm = self.whole = "", 0.0

    def add(self, payload: bytes, time: float | None) -> None:
        self.hash.update(payload)
        self.packets += 1
        if time is not None:
            self.timed, self.total, self.reach = self.timed + 1, self.total + time, max(self.reach, time)
        self.firm, self.whole = self.whole, (self.hash.hexdigest()[:24], self.total / max(self.timed, 1))


def opening_of(video: Video) -> str:
    """As in its signature, but from one packet."""
    with reading(video.path), closing(_payloads(video)) as payloads:
        first = islice((payload for place, payload, _ in payloads if place == (video.only_sound, 0)), 1)
        return hashlib.sha256(b"".join(first)).hexdigest()[:24]


def read_media(video: Video, counts: Container[int] = ()) -> Reading:
    """Reads the whole file. Each stream leaves a mark after those numbers of packets, and at its end."""
    tracers, marks = defaultdict[tuple[int, int], _Tracer](_Tracer), dict[str, float]()
    with reading(video.path):
        for place, payload, time in _payloads(video):
            (tracer := tracers[place]).add(payload, time)
            if tracer.packets in counts:
                marks.update([tracer.whole])
        lead, kinds = tracers[video.only_sound, 0], ("picture", "sound", "subtitles")
        with open_container(video.path, video.segments[0]) as container:
            listed = max((stream.frames for stream in container.streams.video or container.streams), default=0)
            has_length = {MP4: listed >= lead.packets, MATROSKA: bool(container.duration)}.get(container.format.name)
    traces = tuple(Trace(kinds[kind], t.packets, t.whole, t.firm) for (kind, _), t in sorted(tracers.items()))
    shape = f"{video.width / (video.height or 1):.1f} {video.transposed} {video.flips}"
    is_closed = bool(has_length) and not video.cut_off
    signature = Signature(opening_of(video), traces, video.duration, lead.reach, shape, is_closed)
    return Reading(signature, marks | dict(trace.whole for trace in traces))


def _payloads(video: Video) -> Generator[tuple[tuple[int, int], bytes, float | None], None, None]:
    """For each packet: its stream's kind and number, what it codes, and its time, if it has one."""
    for segment in video.segments:
        with ExitStack() as stack:
            source = None if video.only_sound else stack.enter_context(open_video(video.path, segment))
            container = source.container if source else stack.enter_context(open_container(video.path, segment))
            heard = [each for track in video.sound.tracks for each in container.streams.audio[track.number :][:1]]
            groups: list[list] = [[source.stream] if source else [], heard, list(container.streams.subtitles)]
            places = {each.index: (kind, n) for kind, group in enumerate(groups) for n, each in enumerate(group)}
            streams = [stream for group in groups for stream in group if stream.codec_context]
            codecs = {each.index: (each.codec_context.name, each.codec_context.extradata or b"") for each in streams}
            for packet in filter(None, read_packets(container, streams)):
                if payload := _payload(bytes(packet), *codecs[index := packet.stream.index]):
                    stamp = packet.dts if packet.pts is None else packet.pts
                    time = None if stamp is None else stamp * float(packet.time_base or 0) - segment.origin
                    yield places[index], payload, time


def _payload(packet: bytes, codec: str, header: bytes) -> bytes:
    """Less what a muxer adds or rewrites."""
    if codec in ("h264", "hevc"):
        units = _nal_units(packet, header, 4 if codec == "h264" else 21)
        slices = (unit for unit in units if unit and (unit[0] & 31 <= 5 if codec == "h264" else unit[0] >> 1 < 32))
        return b"".join(unit.rstrip(b"\0") for unit in slices)
    if codec in _FRAME_STARTS:
        return packet[max(0, packet.find(_FRAME_STARTS[codec])) :].rstrip(b"\0")
    if codec == "aac" and int.from_bytes(packet[:2]) >> 4 == 0xFFF:  # an ADTS header, with or without a checksum
        return packet[7 if packet[1] & 1 else 9 :]
    return packet[2:] if codec == "mov_text" else packet


def _nal_units(packet: bytes, header: bytes, at: int) -> Iterator[bytes]:
    """MP4 and Matroska put its length before each, in as many bytes as the header says `at`; others a start code."""
    if header[:1] != b"\1" or len(header) <= at:
        yield from packet.split(b"\0\0\1")
        return
    width, end = (header[at] & 3) + 1, 0
    while (start := end + width) < len(packet):
        end = start + int.from_bytes(packet[end:start])
        yield packet[start:end]
