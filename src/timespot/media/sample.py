"""Frames at chosen times, decoding as little else as the codec allows."""

import logging
from bisect import bisect_right
from collections.abc import Iterator, Sequence

import av
import numpy as np

from timespot.common.errors import TimespotError
from timespot.media.picture import fit, render
from timespot.media.probe import Video
from timespot.media.source import Source, open_video

log = logging.getLogger(__name__)

_MAX_GROUP = 600  # packets held at once, however far apart the keyframes are
_EPSILON = 1e-3


def pictures(
    video: Video,
    times: Sequence[float],
    size: tuple[int, int],
    *,
    slack: float = 0.0,
    method: str = "bicubic",
    hardware: str | None = None,
) -> Iterator[np.ndarray]:
    """The (height, width, 3) RGB picture on show at each of the rising `times`.

    Where keyframes are so dense that one lies within `slack` seconds, it stands in, and nothing else is decoded.
    """
    with open_video(video.path, video.origin, hardware) as source:
        last, picture = None, np.empty(0)
        for frame in _frames_at(source, times, slack):
            if frame is not last:
                last, picture = frame, render(frame, video, size, method=method).to_ndarray()
            yield picture
        if source.damaged_packets and not video.cut_off:
            log.warning("%s is damaged in places; the last good frame stands in there.", video.path)


def thumbnail(video: Video, time: float, longest: int = 320) -> np.ndarray:
    (picture,) = pictures(video, [time], fit(video, longest), slack=0.5)
    return picture


def _groups(source: Source, start: float) -> Iterator[tuple[list[av.Packet], av.Packet | None]]:
    """Runs of packets from one keyframe to the next, each with the packet that follows it."""
    group: list[av.Packet] = []
    for packet in source.packets(start):
        if group and (packet.is_keyframe or len(group) >= _MAX_GROUP):
            yield group, packet
            group = []
        group.append(packet)
    if group:
        yield group, None


def _frames_at(source: Source, times: Sequence[float], slack: float) -> Iterator[av.VideoFrame]:
    served, held = 0, None

    def needed(group: list[av.Packet], following: av.Packet | None) -> Iterator[av.Packet]:
        """The packets that the unserved times depend on; then those of the same group that were not yet read."""
        while True:
            complete = following is None or following.is_keyframe
            end = source.time(following) if following is not None and complete else np.inf
            stamps = sorted(source.time(packet) for packet in group)
            wanted = times[served : bisect_right(times, min(end, stamps[-1] + 1e6) - _EPSILON)]
            wanted = wanted[: bisect_right(wanted, stamps[-1]) + 1]
            shown = {stamps[max(0, bisect_right(stamps, time + _EPSILON) - 1)] for time in wanted}
            if complete:
                group = group[: max((i + 1 for i, p in enumerate(group) if source.time(p) in shown), default=0)]
            for packet in group:
                source.stream.codec_context.skip_frame = "DEFAULT" if source.time(packet) in shown else "NONREF"
                yield packet
            if complete or served == len(times):
                return
            group, following = next(groups)

    groups = _groups(source, times[0])
    for group, following in groups:
        start = source.time(group[0])
        end = source.time(following) if following is not None else np.inf
        dense = end - start <= 2.1 * slack and group[0].is_keyframe and not group[0].is_discard
        if dense:
            end = (start + end) / 2 + 2 * _EPSILON  # later times are nearer to the next keyframe
            source.stream.codec_context.skip_frame = "DEFAULT"
        packets = group[: times[served] < end - _EPSILON] if dense else needed(group, following)
        fresh = False
        for frame in source.decode(packets):
            if source.time(frame) < start - _EPSILON:  # an open group's leading frames lack their references
                continue
            while held is not None and fresh and served < len(times) and times[served] + _EPSILON < source.time(frame):
                served += 1
                yield held
            held, fresh = frame, True
        while held is not None and served < len(times) and times[served] < end - _EPSILON:
            served += 1
            yield held
        if served == len(times):
            return
    if held is None:
        raise TimespotError(f"{source.path} cannot be decoded from {times[0]:.0f} s on.")
    yield from [held] * (len(times) - served)
