"""Frames at chosen times, decoding as little else as the codec allows."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise, repeat
from numbers import Real
from pathlib import Path
from typing import NamedTuple, TypeVar

import av
import numpy as np
from PIL import Image

from timespot.core.errors import TimespotError, UsageError
from timespot.media.decode.picture import check_colours, fit, render
from timespot.media.decode.probe import Video, inspect
from timespot.media.decode.source import Segment, Source, open_video, segments_between

log = logging.getLogger(__name__)

_MAX_GROUP = 600  # packets held at once, however far apart the keyframes are
EPSILON = 1e-3

Group = list[av.Packet]
Timed = tuple[float, av.VideoFrame]
T = TypeVar("T")


class Decoder(NamedTuple):
    hardware: str | None = None
    """FFmpeg's name for a GPU's."""
    threads: int = 0
    """0 for all the cores. One thread does the same work in about a sixth less processor time."""


ANY_DECODER = Decoder()


def pictures(
    video: Video,
    times: Sequence[float],
    size: tuple[int, int],
    *,
    slack: float = 0.0,
    method: str = "bicubic",
    decoder: Decoder = ANY_DECODER,
) -> Iterator[np.ndarray]:
    """The (height, width, 3) RGB picture on show at each of the rising `times`."""
    return frames_at(video, times, lambda each: render(each, video, size, method=method).to_ndarray(), slack, decoder)


def thumbnail(video: Video, time: float, longest: int = 320) -> np.ndarray:
    (picture,) = pictures(video, [time], fit(video, longest), slack=0.5)
    return picture


def frame_at(path: Path, time: float, longest: int) -> Image.Image:
    """The very frame, where `thumbnail` may give a keyframe near it."""
    video = inspect(path)
    if not (isinstance(time, Real) and 0 <= time <= video.duration + EPSILON):
        raise UsageError(
            f"{path} has frames from 0 to {video.duration:.2f} s. Give a second among those, not {time!r}."
        )
    (picture,) = pictures(video, [time], fit(video, longest))
    return Image.fromarray(picture)


def frame_times(video: Video) -> list[float]:
    """When each frame comes on show. The whole file is read, but nothing is decoded."""
    times = list[float]()
    for segment in video.segments:
        with open_video(video.path, segment) as source:
            times += (source.time(packet) for packet in source.packets(segment.start) if not packet.is_discard)
    return sorted(max(0.0, time) for time in times if time > -EPSILON)


def frames_at(
    video: Video,
    times: Sequence[float],
    show: Callable[[av.VideoFrame], T],
    slack: float = 0,
    decoder: Decoder = ANY_DECODER,
) -> Iterator[T]:
    """What `show` makes of the frame at each of the rising `times`. It is called once for a frame that is repeated.

    Where keyframes are so dense that one lies within `slack` seconds, it stands in, and nothing else is decoded.
    """
    firsts = [bisect_left(times, segment.start - EPSILON) for segment in video.segments[1:]]
    for segment, (done, stop) in zip(video.segments, pairwise([0, *firsts, len(times)]), strict=True):
        if done < stop:
            with _decoding(video, segment, decoder) as source:
                for frame, until in _on_show(source, _decoded(source, times[done:stop], slack), times[done]):
                    if count := bisect_left(times, until - EPSILON, done, stop) - done:
                        yield from repeat(show(frame), count)
                    if (done := done + count) == stop:
                        break


def frames_between(video: Video, start: float, end: float) -> Iterator[tuple[av.VideoFrame, float, float]]:
    """Each frame visible between `start` and `end`, with the times at which it comes and goes."""
    parts = list(segments_between(video.segments, start, end))
    for segment, since, stop in [part for part in parts if part[2] - part[1] > EPSILON] or parts[:1]:
        with _decoding(video, segment) as source:
            timed = ((source.time(frame), frame) for frame in source.decode(source.packets(since)))
            for frame, until in _on_show(source, timed, since):
                if until >= stop - EPSILON:
                    yield frame, since, stop
                    break
                if until > since + EPSILON:
                    yield frame, since, until
                    since = until


@contextmanager
def _decoding(video: Video, segment: Segment, decoder: Decoder = ANY_DECODER) -> Iterator[Source]:
    with open_video(video.path, segment, decoder.hardware) as source:
        source.stream.codec_context.thread_count = decoder.threads
        yield source
    if source.is_damaged and not video.cut_off:  # which has been said already
        log.warning("%s is damaged in places; the last good frame stands in there.", video.path)


def _on_show(source: Source, timed: Iterator[Timed], start: float) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame, with the time at which the next takes its place. The last stays for ever."""
    held = None
    for since, frame in timed:
        if held is None:
            check_colours(frame, source)
        else:
            yield held, since
        held = frame
    if held is None:
        raise TimespotError(f"{source.path} cannot be decoded from {start:.0f} s on.")
    yield held, np.inf


def _decoded(source: Source, times: Sequence[float], slack: float) -> Iterator[Timed]:
    """At least the frames that the times need, each with the time from which it stands for the picture."""
    groups, handover = pairwise(chain(_groups(source, times[0]), [[]])), None
    for number, (group, following) in enumerate(groups):
        start, end = source.time(group[0]), source.time(following[0]) if following else np.inf
        since = handover if handover is not None else start if number else -np.inf
        if number and since > times[-1] + EPSILON:
            return
        keyed = group[0].is_keyframe and not group[0].is_discard and bool(following) and following[0].is_keyframe
        handover = (start + end) / 2 + 2 * EPSILON if keyed and end - start <= 2.1 * slack else None
        if handover is None:
            packets = _needed(source, times, since, chain([(group, following)], groups))
        else:
            source.stream.codec_context.skip_frame = "DEFAULT"
            packets = iter(group[:1] if _between(times, since, handover) else [])
        for frame in source.decode(packets):
            time = source.time(frame)
            if time > start - EPSILON:  # else it leads an open group, and came with the group before
                yield since if time < start + EPSILON else time, frame


def _between(times: Sequence[float], start: float, end: float) -> Sequence[float]:
    return times[bisect_left(times, start - EPSILON) : bisect_left(times, end - EPSILON)]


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
    source: Source, times: Sequence[float], since: float, pieces: Iterator[tuple[Group, Group]]
) -> Iterator[av.Packet]:
    """A group's packets, up to the last that the times depend on, telling the decoder which it may skip."""
    for group, following in pieces:
        whole = not following or following[0].is_keyframe
        end = source.time(following[0]) if following and whole else np.inf
        if whole:  # in an open group, the last frames on show are stored after the next keyframe
            leading = max((i + 1 for i, p in enumerate(following) if source.time(p) < end), default=0)
            group = group + following[:leading]
        stamps = sorted(source.time(packet) for packet in group)
        wanted = _between(times, since, end)
        wanted = wanted[: bisect_right(wanted, stamps[-1]) + 1]
        shown = {stamps[max(0, bisect_right(stamps, time + EPSILON) - 1)] for time in wanted}
        if whole and not source.stamps_out_of_order:
            group = group[: max((i + 1 for i, p in enumerate(group) if source.time(p) in shown), default=0)]
        for packet in group:
            skippable = source.time(packet) not in shown and not source.stamps_out_of_order
            source.stream.codec_context.skip_frame = "NONREF" if skippable else "DEFAULT"
            yield packet
        if whole:
            return
        since = stamps[0]
