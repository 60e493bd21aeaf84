"""The parts of a large library that a grounder is shown: those around the keys that the vector index finds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from timespot.core.spans import Span, gap
from timespot.store.catalogue import Entry
from timespot.store.derived.vectors import Place

_APART = 8.0  # seconds between two keys, from which they may be of different moments
_FALL = 0.4  # log-odds; at least so far, and halfway to its floor, the curve falls beyond the end of a moment


class Stretch(NamedTuple):
    """A part of a video."""

    video: Entry
    span: Span

    @property
    def is_whole(self) -> bool:
        return self.span == (0, self.video.duration)

    def widened(self, seconds: float) -> "Stretch":
        start, end = self.span
        return Stretch(self.video, Span(max(0.0, start - seconds), min(self.video.duration, end + seconds)))

    def has_room_for(self, span: Span, times: np.ndarray, log_odds: np.ndarray) -> bool:
        """Whether on each side of a moment the video ends, or else as much again lies there and the curve falls."""
        needed = Stretch(self.video, span).widened(span.length).span
        peak = log_odds[np.searchsorted(times, span.centre).clip(max=len(times) - 1)]
        is_low = log_odds < min(peak - _FALL, (peak + np.quantile(log_odds, 0.25)) / 2)
        starts = self.span.start == 0 or (self.span.start <= needed.start and is_low[times < span.start].any())
        ends = self.span.end == self.video.duration or (needed.end <= self.span.end and is_low[times > span.end].any())
        return bool(starts and ends)


def around(places: Iterable[Place], reach: float, most: float = float("inf")) -> dict[Stretch, int]:
    """The stretches within `reach` seconds of the first places, joined where they meet, until there are `most`.

    Each comes with the number of moments that its places may be of.
    """
    runs: list[tuple[Stretch, list[float]]] = []
    for video, time, _ in places:
        own = Stretch(video, Span(time, time)).widened(reach)
        met = [run for run in runs if run[0].video == video and not gap(run[0].span, own.span)]
        if not met and len(runs) >= most:
            break
        spans, times = [own.span, *(run[0].span for run in met)], [other for run in met for other in run[1]]
        times += [time] * all(abs(time - other) >= _APART for other in times)
        joined = Stretch(video, Span(min(span.start for span in spans), max(span.end for span in spans)))
        runs = [*(run for run in runs if run not in met), (joined, times)]
    return {stretch: len(times) for stretch, times in runs}


def whole_videos(places: Iterable[Place], seconds: float, fewest: int) -> Iterator[Stretch]:
    """Those of the first places, until there are so many seconds and at least `fewest`."""
    for number, video in enumerate(dict.fromkeys(place.video for place in places), start=1):
        yield Stretch(video, Span(0, video.duration))
        if (seconds := seconds - video.duration) <= 0 and number >= fewest:
            return


def sample_of(videos: Sequence[Entry], count: int, seconds: float) -> Iterator[Stretch]:
    """About `count` stretches, spread evenly over all the footage."""
    step = sum(video.duration for video in videos) / count
    time = step / 2
    for video in videos:
        while time < video.duration:
            yield Stretch(video, Span(time, time)).widened(seconds / 2)
            time += step
        time -= video.duration
