"""Untaught evidence for a list of steps. What counts is how each step's fit differs from the others'."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from timespot.core.rows import Features, unit
from timespot.core.spans import Span
from timespot.search.steps.placing import StepEvidence
from timespot.search.zero_shot.picture import blur_within_shots, change_across


@dataclass(frozen=True)
class StepWeights:
    """Chosen on the kitchen, activities and fixed-camera sets. A fit is in the log-odds of `Prepared.keys`."""

    blur: float = 0.5
    """Seconds over which a row is averaged with those that look like it."""
    unit: float = 0.014
    """The cosine by which a step must beat the others to gain one in log-odds for a second."""
    brief: float = 6.0
    """Seconds. A step's rows repeat each other, so beyond this its evidence grows only as the root of its length."""
    lasting: float = 0.3
    """What the logarithm of a step's typical length gains for each unit of `Action.lasting`."""
    change: float = 20.0
    """Log-odds of a bound for each unit of cosine lost across it."""
    most_change: float = 4.0
    """The most that one bound gains so. A cut in the middle of a step must not outweigh what is seen."""
    least: float = -6.0
    """The log-odds of a second inside a step are at least this, so that no few rows rule a step out."""
    idle: float = -0.5
    """Those of a second that looks like a pause."""
    idle_slope: float = 0.2
    """What that loses for each unit by which its best fit is too low."""
    sure: float = 5.0
    """Log-odds that the list is about this video, for each unit by which its steps' best fits clear `doubtful`."""
    doubtful: float = 0.15
    """Measured from the line for a match."""
    idle_fit: float = -1.5
    """A row that fits no step better than this is part of a pause."""
    idle_gap: float = 3.5
    """So is one that fits none to within this of a typical step's best row."""
    odd_one_out: float = 1.2
    """A step whose best fit is this far below the list's median, and no match, was probably skipped."""
    shortfall: float = 15.0
    """Log-odds of that for each further unit of fit."""
    spread: float = 0.48
    """This and the next two are as in `StepEvidence`."""
    pause: float = 0.5
    skipped: float = -4.0


WEIGHTS = StepWeights()
_GOOD_FIT = -0.5  # about the line for a match in a few minutes of video
_COST_OF_A_SECOND = 0.005  # in fit; makes the steps' best rows lie close together, other things being equal
_MARGIN = 4.0  # seconds kept on each side of a procedure
_LEAST_CUT = 30.0  # seconds; less than this before or after a procedure is not worth the risk of cutting


def step_evidence(
    features: Features, fits: np.ndarray, clearances: np.ndarray, vectors: np.ndarray, lasting: np.ndarray
) -> StepEvidence:
    """From (steps, rows) fits; and each step's best fit over its line for a match, vector, and `Action.lasting`."""
    weights, stride, stretch = WEIGHTS, features.stride, _procedure(features, fits)
    features, fits = features.excerpt(stretch), fits[:, features.rows_in(stretch)]
    rows, best_fits = unit(features.rows), fits.max(1)
    level = max(min(best_fits.max() - 1, weights.idle_fit), np.median(best_fits) - weights.idle_gap)
    busy = expit((fits.max(0) - level) / 0.3)
    idle = weights.idle - weights.idle_slope * (level - fits.max(0)).clip(0)
    share = busy.sum() / len(fits)

    similarity = vectors @ blur_within_shots(rows, weights.blur / stride).T / weights.unit
    similarity -= np.average(similarity, axis=1, weights=busy)[:, None]
    similarity -= logsumexp(similarity, axis=0) - np.log(len(fits))
    repetition = max(1, share * stride / weights.brief) ** 0.5

    change, lengths = change_across(rows, max(1, round(1 / stride))), np.exp(weights.lasting * lasting)
    cues = np.minimum(weights.change * (change - np.median(change)), weights.most_change)
    cues = np.broadcast_to(cues, (len(fits), len(cues)))
    return StepEvidence(
        features,
        inside=np.maximum(busy * similarity / repetition + (1 - busy) * idle, weights.least) * stride,
        begins=cues,
        ends=cues,
        typical=share * lengths / lengths.mean(),
        spread=weights.spread,
        skipped=weights.skipped + weights.shortfall * _shortfalls(best_fits, weights),
        pause=weights.pause,
        plausible=expit(weights.sure * (np.mean(clearances) - weights.doubtful)),
    )


def _shortfalls(best_fits: np.ndarray, weights: StepWeights) -> np.ndarray:
    """How far each step falls short of the others, plus how far the whole list falls short of the video."""
    median = np.median(best_fits)
    return (min(median - weights.odd_one_out, _GOOD_FIT) - best_fits).clip(0) + max(0, weights.idle_fit - median)


def _procedure(features: Features, fits: np.ndarray) -> Span:
    """The part of a long video that the list is about: its steps' best rows in order, and what fits around those."""
    rows = np.arange(len(features))
    costs = _COST_OF_A_SECOND * features.stride * rows
    totals, firsts = costs, rows  # of the best choice for the steps so far, among the rows up to each
    for fit in fits:
        here = totals + fit
        totals = np.maximum.accumulate(here)
        firsts = firsts[np.maximum.accumulate(np.where(here == totals, rows, 0))]
    last = (totals - costs).argmax()
    first, best = firsts[last], fits.max(0)
    sums = np.append(0, np.cumsum(best - min(np.median(best[first : last + 1]) - 1, _GOOD_FIT)))
    start, end = features.seconds([sums[: first + 1].argmin(), last + 1 + sums[last + 1 :].argmax()])
    start, end = start - _MARGIN, end + _MARGIN
    least = max(_LEAST_CUT, (end - start) / 2)
    return Span(start if start > least else 0, end if features.duration - end > least else np.inf)
