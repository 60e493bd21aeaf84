"""Bounds for a note that has only a rough timestamp, found together with those of its neighbours, in their order."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from timespot.core.rows import Features, unit
from timespot.core.spans import Span
from timespot.search.by_example.spans import change_in
from timespot.search.by_example.template import centred
from timespot.search.notes.alignment import NARRATOR, spans_around


@dataclass(frozen=True)
class Aligning:
    busy: float = 0.8
    """A typical moment lasts this share of the time from one note to the next."""
    lone_seconds: float = 6.0
    """But no longer than this for each note in the video. A few say little about the pace of the work."""
    like_itself: float = 8.0
    """Log-odds of a typical moment's rows for each unit of their cosine to those at its timestamp."""
    level: float = 0.25
    """The cosine from which that is a gain."""


ALIGNING = Aligning()
_NEIGHBOURS = 3  # notes on each side
_ROWS = 12  # rows are pooled until a typical moment has about this many


def typical_seconds(times: Sequence[float]) -> float:
    """Of a moment, from the rising, distinct times of all a video's notes."""
    gap = np.median(np.diff(times)) if len(times) > 1 else np.inf
    return float(min(ALIGNING.busy * gap, ALIGNING.lone_seconds * len(times)))


def span_at(time: float, times: Sequence[float], footage: Callable[[Span], Features], usual: np.ndarray) -> Span:
    """`times` are the rising, distinct times of all the video's notes, and `time` is one of them."""
    typical = typical_seconds(times)
    reach, own = (NARRATOR.reach + _NEIGHBOURS) * typical, bisect_left(times, time)
    near = [t for t in times[max(0, own - _NEIGHBOURS) : own + _NEIGHBOURS + 1] if abs(t - time) < reach]
    video = footage(Span(time - 2 * reach - 30, time + 2 * reach + 30))
    video = replace(video, rows=centred(video, usual)).pooled(max(1, round(typical / video.stride / _ROWS)))
    rows, centres, length = unit(video.rows), video.edges(near), max(1, typical / video.stride)
    nearness = np.exp(-(((np.arange(len(rows)) + 0.5 - centres[:, None]) / max(0.5, length / 6)) ** 2) / 2)
    inside = ALIGNING.like_itself / length * (unit(nearness @ rows) @ rows.T - ALIGNING.level)
    spread = NARRATOR.spread * (1 + 1 / len(times))  # with few notes, their typical length is only a guess
    edges = spans_around(centres, inside, change_in(rows, length), np.full(len(near), length), spread)
    start, end = video.seconds(edges[near.index(time)]).tolist()
    if end - start < video.stride / 2:  # crowded out
        start, end = max(0, time - video.stride / 2), min(time + video.stride / 2, video.duration)
    return Span(start, end)
