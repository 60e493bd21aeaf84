"""Frames at chosen times, decoding as little else as the codec allows."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from numbers import Real
from pathlib import Path

import av
import numpy as np
from PIL import Image

from timespot.core.errors import TimespotError, UsageError
from timespot.media.decode.picture import fit, render
from timespot.media.decode.probe import inspect
from timespot.media.decode.source import Source, open_video
from timespot.media.decode.video import Video

log = logging.getLogger(__name__)

_MAX_GROUP = 600  # packets held at once, however far apart the keyframes are
_EPSILON = 1e-3

Group = list[av.Packet]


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
    firsts = [bisect_left(times, segment.start - _EPSILON) for segment in video.segments[1:]]
    for segment, (first, stop) in zip(video.segments, pairwise([0, *firsts, len(times)]), strict=True):
        if first == stop:
            continue
        with open_video(video.path, segment, hardware) as source:
            last, picture = None, np.ndarray(0)
            for frame in _frames_at(source, times[first:stop], slack):
                if frame is not last:
                    last, picture = frame, render(frame, video, size, method=method).to_ndarray()
                yield picture
            warn_of_damage(video, source)


def warn_of_damage(video: Video, source: Source) -> None:
    """Call it once the frames are decoded. That a file is cut off has been said already."""
    if source.damaged_packets and not video.cut_off:
        log.warning("%s is damaged in places; the last good frame stands in there.", video.path)


def thumbnail(video: Video, time: float, longest: int = 320) -> np.ndarray:
    (picture,) = pictures(video, [time], fit(video, longest), slack=0.5)
    return picture


def frame_at(path: Path, time: float, longest: int) -> Image.Image:
    """The very frame, where `thumbnail` may give a keyframe near it."""
    video = inspect(path)
    if not (isinstance(time, Real) and 0 <= time <= video.duration + _EPSILON):
        raise UsageError(f"{path} has frames from 0 to {video.duration:.2f} s. Give seconds, not {time!r}.")
    (picture,) = pictures(video, [time], fit(video, longest))
    return Image.fromarray(picture)


def _frames_at(source: Source, times: Sequence[float], slack: float) -> Iterator[av.VideoFrame]:
    served, held = 0, None
    for since, frame in _decoded(source, times, slack):
        while held is not None and times[served] + _EPSILON < since:
            yield held
            if (served := served + 1) == len(times):
                return
        held = frame
    if held is None:
        raise TimespotError(f"{source.path} cannot be decoded from {times[0]:.0f} s on.")
    yield from [held] * (len(times) - served)


def _decoded(source: Source, times: Sequence[float], slack: float) -> Iterator[tuple[float, av.VideoFrame]]:
    """At least the frames that the times need, each with the time from which it stands for the picture."""
    groups, handover = pairwise(chain(_groups(source, times[0]), [[]])), None
    for number, (group, following) in enumerate(groups):
        start, end = source.time(group[0]), source.time(following[0]) if following else np.inf
        since = handover if handover is not None else start if number else -np.inf
        if number and since > times[-1] + _EPSILON:
            return
        keyed = group[0].is_keyframe and not group[0].is_discard and bool(following) and following[0].is_keyframe
        handover = (start + end) / 2 + 2 * _EPSILON if keyed and end - start <= 2.1 * slack else None
        if handover is None:
            packets = _needed(source, times, since, group, following, groups)
        else:
            source.stream.codec_context.skip_frame = "DEFAULT"
            packets = iter(group[:1] if _between(times, since, handover) else [])
        for frame in source.decode(packets):
            time = source.time(frame)
            if time > start - _EPSILON:  # else it leads an open group, and came with the group before
                yield since if time < start + _EPSILON else time, frame


def _between(times: Sequence[float], start: float, end: float) -> Sequence[float]:
    return times[bisect_left(times, start - _EPSILON) : bisect_left(times, end - _EPSILON)]


def _groups(source: Source, start: float) -> Iterator[Group]:
    """Runs of packets from one keyframe to the next; a very long one comes in pieces."""
    group: Group = []
    for packet in source.packets(start):
        if group and (packet.is_keyframe or len(group) >= _MAX_GROUP):
            yield group
            group = []
        group.append(packet)
    if group:
        yield group


def _needed(
    source: Source,
    times: Sequence[float],
    since: float,
    group: Group,
    following: Group,
    rest: Iterator[tuple[Group, Group]],
) -> Iterator[av.Packet]:
    """The group's packets, up to the last that the times depend on, telling the decoder which it may skip."""
    while True:
        whole = not following or following[0].is_keyframe
        end = source.time(following[0]) if following and whole else np.inf
        if whole:  # in an open group, the last frames on show are stored after the next keyframe
            group = (
                group + following[: max((i + 1 for i, p in enumerate(following) if source.time(p) < end), default=0)]
            )
        stamps = sorted(source.time(packet) for packet in group)
        wanted = _between(times, since, end)
        wanted = wanted[: bisect_right(wanted, stamps[-1]) + 1]
        shown = {stamps[max(0, bisect_right(stamps, time + _EPSILON) - 1)] for time in wanted}
        if whole and not source.stamps_out_of_order:
            group = group[: max((i + 1 for i, p in enumerate(group) if source.time(p) in shown), default=0)]
        for packet in group:
            skippable = source.time(packet) not in shown and not source.stamps_out_of_order
            source.stream.codec_context.skip_frame = "NONREF" if skippable else "DEFAULT"
            yield packet
        if whole:
            return
        since, (group, following) = stamps[0], next(rest)
