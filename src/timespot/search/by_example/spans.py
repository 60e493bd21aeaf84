"""Where a template's moment lies in a video: a log-linear model over every span."""

from dataclasses import dataclass

import numpy as np

from timespot.core.rows import Features
from timespot.search.by_example.template import Parts, Reach, Template
from timespot.search.decoding import span_lengths
from timespot.search.zero_shot.rows import change_across


@dataclass(frozen=True)
class Weights:
    """Log-odds per unit of each term, chosen on the kitchen set and CaptainCook4D's training videos."""

    inside: float = 2.5
    """The mean likeness to the examples."""
    long_inside: float = 1.0
    """The same, times the root of the length over the examples'."""
    trend: float = 1.27
    """How far the picture changes from the first half to the second as it did in them."""
    near: float = 0.95
    """This and the next two are likenesses of what comes before and after to what did in the examples."""
    far: float = 0.8
    lasting: float = 0.57
    change: float = 0.7
    """Standard deviations of change in the picture, at the start plus at the end."""
    length: float = -0.25
    """The logarithm of the length over the examples'."""
    unusual_length: float = -1.0
    """Its square."""
    sentence: float = 2.6
    """The mean log-odds from the sentence itself, over their median."""


WEIGHTS = Weights()
_CELLS = 8  # to a moment as long as the examples; but none is shorter than half a row
_LONGEST = 5  # times the examples' length
_LEAST_SPREAD = 0.02  # of a video's cosines to a template; differences far below it are noise, and are not magnified


class SpanTerms:
    """Time is counted in cells of equal length. A span is a first cell and one of `lengths`."""

    def __init__(self, features: Features, rows: np.ndarray, template: Template, hints: np.ndarray) -> None:
        """`rows` are the centred ones. `hints` are their log-odds by all else, such as the sentence."""
        self.features, self.template, self._hints = features, template, hints - np.median(hints)
        self.cell = min(max(0.5, round(template.seconds / features.stride / _CELLS)), len(rows))
        """In rows."""
        self.count = round(len(rows) / self.cell)
        self.typical = template.seconds / features.stride / self.cell
        lengths = span_lengths(_LONGEST * self.typical)
        self.lengths = lengths[lengths <= self.count]
        cosines = template.directions @ rows.T
        self.cosines = cosines[0]
        self.likeness = Parts(*(cosines / np.sqrt(np.square(cosines).mean() + _LEAST_SPREAD**2)))
        """(rows,) for each part, in about standard deviations."""
        self._change = change_in(rows, template.seconds / features.stride)

    def seconds(self, cells: np.ndarray) -> np.ndarray:
        return self.features.seconds(np.where(cells < self.count, cells * self.cell, len(self.features)))

    def at_bounds(self, edges: np.ndarray) -> np.ndarray:
        """(2, edges) log-odds that depend on one bound alone: for a start at these row edges, and for an end."""
        near, far, lasting = np.array(Reach.of(self.template.seconds)) / self.features.stride
        like, change = self.likeness, np.interp(edges, np.arange(len(self._change)), self._change)

        def mean(values: np.ndarray, first: float, last: float) -> np.ndarray:
            return (_sums(values, edges + last) - _sums(values, edges + first)) / (last - first)

        return (
            WEIGHTS.near * np.array([mean(like.just_before, -near, 0), mean(like.just_after, 0, near)])
            + WEIGHTS.far * np.array([mean(like.well_before, -far, -near), mean(like.well_after, near, far)])
            + WEIGHTS.lasting * np.array([-mean(like.lasting, -lasting, 0), mean(like.lasting, 0, lasting)])
            + WEIGHTS.change * change.astype(np.float32)
        )

    def trend_at_bounds(self, edges: np.ndarray) -> np.ndarray:
        """(2, edges) the log-odds of the trend, split between the start and the end of a span of typical length."""
        half = self.typical * self.cell / 2
        before, here, after = (_sums(self.likeness.trend, edges + by) / half for by in (-half, 0, half))
        return WEIGHTS.trend * np.array([here - after, here - before])

    def table(self) -> np.ndarray:
        """(cells, lengths) log-odds; minus infinity for a span that runs past the end."""
        first, lengths, like = np.arange(self.count)[:, None], self.lengths, self.likeness
        stop, edges = first + lengths, np.arange(self.count + lengths[-1] + 1) * self.cell
        half, log_length = (lengths + 1) // 2, np.log(lengths / self.typical, dtype=np.float32)

        def mean(values: np.ndarray, low: np.ndarray, cells: np.ndarray) -> np.ndarray:
            sums = _sums(values, edges)
            return (sums[low + cells] - sums[low]) / (cells * self.cell).astype(np.float32)

        begins, ends = self.at_bounds(edges)
        table = begins[first] + ends[stop] + WEIGHTS.length * log_length + WEIGHTS.unusual_length * log_length**2
        table += (WEIGHTS.inside + WEIGHTS.long_inside * np.exp(log_length / 2)) * mean(like.inside, first, lengths)
        table += WEIGHTS.trend * (mean(like.trend, stop - half, half) - mean(like.trend, first, half))
        table += WEIGHTS.sentence * mean(self._hints, first, lengths)
        return np.where(stop > self.count, -np.inf, table)


def change_in(rows: np.ndarray, length: float) -> np.ndarray:
    """(rows + 1,) standard deviations of change at each edge, over a window that suits moments of `length` rows."""
    change = change_across(rows, max(1, round(length / 6)))
    change = (change - change.mean()) / (change.std() + _LEAST_SPREAD)
    change[[0, -1]] = 1  # an end of the footage stands for all the bounds that could lie beyond
    return change


def _sums(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Of the values before each fractional edge. Past the ends there is nothing."""
    return np.interp(edges, np.arange(len(values) + 1), np.append(0, values.cumsum(dtype=float))).astype(np.float32)
