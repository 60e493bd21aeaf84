"""From what a method sees of each step of a list to the steps' times. NumPy only."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from timespot.core.grounder import StepEvidence
from timespot.core.rows import Features
from timespot.search.steps.ordering import StepOdds, place
from timespot.search.steps.reordering import likeliest_order


@dataclass(frozen=True)
class Prior:
    """What is expected of any list of steps. Each is as in `StepEvidence`."""

    spread: float = 0.55
    pause: float = 1.0
    skipped: float = -4.5


PRIOR = Prior()
_FINE_BELOW = 12  # rows; steps that are typically shorter are placed on half rows
_CELLS_TO_A_STEP = 8  # in a rough placing, and in the search for their order
_MOST_CELLS = 2_500_000  # steps × rows; above it rows are joined, which bounds time and memory
_MOST_SPANS = 100_000_000  # cells × lengths; above it only some lengths are tried, evenly on a log scale
_FEWEST_LENGTHS = 48
_UNSEEN = -0.2  # log-odds of a second outside the stretch that a method chose
_FURTHEST = 7  # standard deviations by which a step may outlast its typical length


def blank_evidence(features: Features, steps: int) -> StepEvidence:
    """Knows only that the steps share out the video, if they are about it at all."""
    typical, skipped = np.full(steps, len(features) / steps), np.full(steps, PRIOR.skipped)
    cues = np.zeros((steps, len(features) + 1))
    return uncalibrated(StepEvidence(features, cues[:, 1:], cues, cues, typical, PRIOR.spread, skipped, PRIOR.pause))


def uncalibrated(evidence: StepEvidence) -> StepEvidence:
    """At even odds that the list fits, and that each step is right."""
    return replace(evidence, plausible=0.5, rightness=np.zeros(evidence.inside.shape), is_calibrated=False)


def overruled(general: StepEvidence, steps: Sequence[int], other: StepEvidence) -> StepEvidence:
    """With `other`, which is about those steps alone, in their place. The result has its rows."""
    edges = general.features.edges(other.features.seconds(np.arange(len(other.features) + 1)))
    unseen = _UNSEEN * other.features.stride * (np.diff(edges) == 0)
    arrays = {
        "inside": summed(general.inside, edges) + unseen,
        "begins": _resampled(general.begins, edges),
        "ends": _resampled(general.ends, edges),
        "typical": np.full(len(general.typical), other.typical.mean()),
        "skipped": general.skipped.copy(),
    }
    if other.seen is not None:
        arrays["seen"] = summed(general.inside, edges)
    for name, array in arrays.items():
        array[steps] = getattr(other, name)
    return replace(other, **arrays)


def place_steps(evidence: StepEvidence, *, roughly: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """(steps, 2) seconds, NaN where skipped; and (steps,) probabilities that the step was under way there."""
    (steps, rows), typical = evidence.inside.shape, evidence.typical.mean()
    cells = min(rows * (2 if typical < _FINE_BELOW else 1), _MOST_CELLS // steps)
    coarse = min(cells, round(_CELLS_TO_A_STEP * rows / typical), _CELLS_TO_A_STEP * 4 * steps)
    cells = max(1, coarse) if roughly else cells
    order, bands = likeliest_order(_odds(evidence, coarse := max(1, coarse)), evidence.moved)
    bands = np.ceil((bands + np.array([-1, 0])) * cells / coarse).astype(int).clip(0, cells + 1)
    settled = replace(evidence, begins=evidence.bounds * evidence.begins, ends=evidence.bounds * evidence.ends)
    edges, chances = place(_odds(settled, cells).of(order), bands)
    return evidence.features.seconds(edges * rows / cells)[order.argsort()], chances[order.argsort()]


def _odds(evidence: StepEvidence, cells: int) -> StepOdds:
    """With the rows cut or joined into so many cells."""
    (steps, rows), typical = evidence.inside.shape, evidence.typical.mean()
    edges, scale = np.linspace(0, rows, cells + 1), cells / rows
    longest = evidence.typical.max() * math.exp(_FURTHEST * evidence.spread)
    affordable = max(_FEWEST_LENGTHS, _MOST_SPANS // (max(steps, 20) * cells))
    lengths = np.geomspace(1, max(2, min(rows, longest) * scale), min(affordable, 8 * cells + 2))
    lengths = np.unique(lengths.round().astype(int))
    deviations = np.log(lengths / (scale * evidence.typical[:, None])) / evidence.spread
    lasts = np.log(np.gradient(lengths) / lengths) - deviations**2 / 2
    return StepOdds(
        inside=summed(evidence.inside, edges),
        begins=_resampled(evidence.begins, edges),
        ends=_resampled(evidence.ends, edges),
        lengths=lengths,
        lasts=lasts - np.logaddexp.reduce(lasts, axis=1, keepdims=True),
        skipped=evidence.skipped,
        pause=evidence.pause - math.log(max(1, typical * scale)),
    )


def _resampled(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row of `values` at fractional `columns`."""
    return np.stack([np.interp(columns, np.arange(len(row)), row) for row in values])


def summed(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each row of `values` summed between fractional `edges`."""
    return np.diff(_resampled(np.pad(values.cumsum(1, dtype=float), ((0, 0), (1, 0))), edges))
