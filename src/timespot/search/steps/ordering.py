"""Placing a list of steps on a video: in order, without overlap, and with pauses and skipped steps allowed.

This is a semi-Markov model. The odds of a placement are a product over its steps, and all placements are summed over.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


@dataclass(frozen=True)
class StepOdds:
    """What each choice adds to the log-odds of a placement. Rows between steps add nothing."""

    inside: np.ndarray
    """(steps, rows) for each row that a step holds."""
    begins: np.ndarray
    """(steps, rows + 1) for the edge at which it begins."""
    ends: np.ndarray
    """(steps, rows + 1) likewise."""
    lengths: np.ndarray
    """(lengths,) rising numbers of rows that a step may hold."""
    lasts: np.ndarray
    """(steps, lengths) for each of those."""
    skipped: np.ndarray
    """(steps,) for not taking place."""
    pause: float
    """For beginning at any one edge after that at which the step before ended."""

    def backwards(self) -> "StepOdds":
        inside, begins, ends = np.flip(self.inside), np.flip(self.ends), np.flip(self.begins)
        return StepOdds(inside, begins, ends, self.lengths, self.lasts[::-1], self.skipped[::-1], self.pause)

    def of(self, steps: np.ndarray) -> "StepOdds":
        """Only those, in that order."""
        names = "inside", "begins", "ends", "lasts", "skipped"
        return replace(self, **{name: getattr(self, name)[steps] for name in names})

    @property
    def at_first(self) -> np.ndarray:
        """The log-odds of having finished at each edge, before any step."""
        return np.append(0, np.full(self.inside.shape[1], -np.inf))

    def ended(self, step: int, ready: np.ndarray, first: int = 0) -> np.ndarray:
        """The log-odds of a step's ending at each edge from `first` on, from those of being ready for it there."""
        edges, fitting = slice(first, first + len(ready)), self.lengths < len(ready)
        sums = np.append(0, np.cumsum(self.inside[step, first : edges.stop - 1], dtype=float))
        opened = np.append(np.full(len(ready), -np.inf), ready + self.begins[step, edges] - sums)
        by_length = sliding_window_view(opened, len(ready))[len(ready) - self.lengths[fitting]]
        by_length += self.lasts[step, fitting, None]
        return log_sum(by_length) + sums + self.ends[step, edges]

    def sweep(self, steps: Sequence[int], done: np.ndarray, bands: np.ndarray) -> "Sweep":
        """Through some steps in turn, from the log-odds of having finished at each edge. Each keeps to its band."""
        swept = Sweep(*(np.full((len(steps) + more, len(done)), -np.inf) for more in (0, 0, 1)))
        swept.done[0] = done
        for at, (step, (first, stop)) in enumerate(zip(steps, bands.tolist(), strict=True)):
            ready = swept.ready[at, first:stop] = after_any_pause(done := swept.done[at, first:stop], self.pause)
            ended = swept.ended[at, first:stop] = self.ended(step, ready, first)
            swept.done[at + 1, first:stop] = np.logaddexp(ended, done + self.skipped[step])
        return swept

    def both_ways(self, bands: np.ndarray) -> tuple["Sweep", "Sweep"]:
        """Through all the steps from the first edge, and from the last. The second's arrays are turned round."""
        steps, mirrored = range(len(bands)), self.begins.shape[1] - np.flip(bands)
        backwards = self.backwards().sweep(steps, self.at_first, mirrored)
        return self.sweep(steps, self.at_first, bands), Sweep(*map(np.flip, backwards))

    @property
    def anywhere(self) -> np.ndarray:
        """Bands that rule nothing out. A step's band is the (first, stop) edges that hold it and the pauses by it."""
        return np.tile([0, self.begins.shape[1]], (len(self.begins), 1))


class Sweep(NamedTuple):
    """The log-odds, at each edge, of all that comes before."""

    ready: np.ndarray
    """(steps, rows + 1) each step's start."""
    ended: np.ndarray
    """(steps, rows + 1) its end."""
    done: np.ndarray
    """(steps + 1, rows + 1) each step's turn, and the end of the last turn."""


class Placement(NamedTuple):
    edges: np.ndarray
    """(steps, 2) fractional row edges; NaN for a skipped step."""
    chances: np.ndarray
    """(steps,) the probability that the step is under way, at the row where that is highest."""


def place(odds: StepOdds, bands: np.ndarray | None = None) -> Placement:
    """Drop the steps that were more likely skipped than not, and give the others their median bounds.

    A step ends before the next begins in every placement, so their medians are in order too.
    """
    bands = odds.anywhere if bands is None else bands
    starts, ends = _bound_probabilities(odds, bands)
    kept, chances = starts.sum(1) > 0.5, (starts - ends).cumsum(1).max(1).clip(0, 1)
    kept[np.argsort(-chances)[odds.inside.shape[1] // odds.lengths[0] :]] = False  # more than there is room for
    edges = np.full((len(kept), 2), np.nan)
    if kept.any():
        bounds = _bound_probabilities(replace(odds.of(kept), skipped=np.full(kept.sum(), -np.inf)), bands[kept])
        edges[kept] = np.column_stack([medians(each) for each in bounds])
    return Placement(edges, chances)


def _bound_probabilities(odds: StepOdds, bands: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """(steps, rows + 1) probabilities of beginning at each edge, and of ending there."""
    before, after = odds.both_ways(odds.anywhere if bands is None else bands)
    total = after_any_pause(before.done[-1], odds.pause)[-1]
    if bands is not None and -np.inf in (total, after.done[0].max()):  # they leave no room
        return _bound_probabilities(odds)
    return np.exp(before.ready + after.ended - total), np.exp(before.ended + after.ready - total)


def after_any_pause(done: np.ndarray, pause: float) -> np.ndarray:
    """The log-odds of being ready at each edge, from those of having finished there. Edges are the last axis."""
    ready = np.array(done, float)
    np.logaddexp(done[..., 1:], np.logaddexp.accumulate(done[..., :-1], axis=-1) + pause, out=ready[..., 1:])
    return ready


def log_sum(values: np.ndarray) -> np.ndarray:
    """Down the columns. Single precision will do below each column's best."""
    best, below = values.max(0, initial=-np.inf), np.empty(values.shape, np.float32)
    np.subtract(values, np.where(best > -np.inf, best, 0), out=below, casting="same_kind")
    return best + np.log(np.exp(below.clip(-30, 0, out=below), out=below).sum(0) + 1e-30, dtype=float)


def medians(probabilities: np.ndarray) -> np.ndarray:
    """Of each row of probabilities over edges, with each edge's spread over half a row on either side."""
    totals = probabilities.cumsum(1)
    steps, edges = np.arange(len(totals)), (totals < totals[:, -1:] / 2).sum(1)
    medians = edges + 0.5 - (totals[steps, edges] - totals[:, -1] / 2) / probabilities[steps, edges]
    return medians.clip(0, totals.shape[1] - 1)
