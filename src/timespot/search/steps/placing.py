"""From what a method sees of each step of a list to the steps' times. NumPy only."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from timespot.core.rows import Features
from timespot.search.steps.ordering import StepOdds, place

_FINE_BELOW = 12  # rows; steps that are typically shorter are placed on half rows
_MOST_CELLS = 2_500_000  # steps × rows; above it rows are joined, which bounds time and memory
_MOST_SPANS = 100_000_000  # cells × lengths; above it only some lengths are tried, evenly on a log scale
_FEWEST_LENGTHS = 48
_UNSEEN = -0.2  # log-odds of a second outside the stretch that a method chose
_FURTHEST = 7  # standard deviations by which a step may outlast its typical length


@dataclass(frozen=True)
class StepEvidence:
    """A method's log-odds for a list of steps in one video."""

    features: Features
    """Gives the rows' times."""
    inside: np.ndarray
    """(steps, rows) that a row belongs to the step, against a pause."""
    begins: np.ndarray
    """(steps, rows + 1) that the step begins at an edge, against an ordinary edge."""
    ends: np.ndarray
    """(steps, rows + 1) likewise."""
    typical: np.ndarray
    """(steps,) the median of each step's length, in rows."""
    spread: float
    """The standard deviation of its logarithm."""
    skipped: np.ndarray
    """(steps,) that the step did not take place, before any row is seen."""
    pause: float
    """That a pause of up to a typical step's length comes before a step, against none."""
    plausible: float = 1.0
    """The probability that the list is about this video at all."""

    def overruled(self, steps: Sequence[int], other: "StepEvidence") -> "StepEvidence":
        """With `other`, which is about those steps alone, in their place. The result has its rows."""
        edges = self.features.edges(other.features.seconds(np.arange(len(other.features) + 1)))
        unseen = _UNSEEN * other.features.stride * (np.diff(edges) == 0)
        arrays = {
            "inside": _summed(self.inside, edges) + unseen,
            "begins": _resampled(self.begins, edges),
            "ends": _resampled(self.ends, edges),
            "typical": np.full(len(self.typical), other.typical.mean()),
            "skipped": self.skipped.copy(),
        }
        for name, array in arrays.items():
            array[steps] = getattr(other, name)
        return replace(other, **arrays)


def place_steps(evidence: StepEvidence) -> tuple[np.ndarray, np.ndarray]:
    """(steps, 2) seconds, NaN where skipped; and (steps,) probabilities that the step was under way there."""
    (steps, rows), typical = evidence.inside.shape, evidence.typical.mean()
    cells = min(rows * (2 if typical < _FINE_BELOW else 1), _MOST_CELLS // steps)
    edges, scale = np.linspace(0, rows, cells + 1), cells / rows
    longest = evidence.typical.max() * math.exp(_FURTHEST * evidence.spread)
    affordable = max(_FEWEST_LENGTHS, _MOST_SPANS // (max(steps, 20) * cells))
    lengths = np.unique(
        np.geomspace(1, max(2, min(rows, longest) * scale), min(affordable, 8 * cells + 2)).round()
    ).astype(int)
    deviations = np.log(lengths / (scale * evidence.typical[:, None])) / evidence.spread
    lasts = np.log(np.gradient(lengths) / lengths) - deviations**2 / 2
    odds = StepOdds(
        inside=_summed(evidence.inside, edges),
        begins=_resampled(evidence.begins, edges),
        ends=_resampled(evidence.ends, edges),
        lengths=lengths,
        lasts=lasts - np.logaddexp.reduce(lasts, axis=1, keepdims=True),
        skipped=evidence.skipped,
        pause=evidence.pause - math.log(max(1, typical * scale)),
    )
    placement = place(odds)
    return evidence.features.seconds(placement.edges / scale), placement.chances * evidence.plausible


def _resampled(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row of `values` at fractional `columns`."""
    return np.stack([np.interp(columns, np.arange(len(row)), row) for row in values])


def _summed(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each row of `values` summed between fractional `edges`."""
    return np.diff(_resampled(np.pad(values.cumsum(1, dtype=float), ((0, 0), (1, 0))), edges))


def from_curves(features: Features, curves: Sequence[np.ndarray]) -> StepEvidence:
    """For a method that says nothing about bounds: from each step's (n, 2) times and scores."""
    times = features.seconds(np.arange(len(features)) + 0.5)
    scores = np.stack([np.interp(times, *curve.T) for curve in curves])
    shares = np.log(scores / scores.max(1, keepdims=True).clip(1e-9) + 0.02)
    typical, no_cues = len(features) / len(curves), np.zeros((len(curves), len(features) + 1))
    return StepEvidence(
        features,
        inside=(shares - shares.mean(1, keepdims=True)) * 3 / typical,
        begins=no_cues,
        ends=no_cues,
        typical=np.full(len(curves), typical),
        spread=0.6,
        skipped=np.full(len(curves), -8.0),
        pause=0.0,
    )
