"""How far a placing can be believed: the chance that the list is about the video, times that each step is right."""

import math
from dataclasses import dataclass

import numpy as np

from timespot.core.grounder import StepEvidence, logit, sigmoid
from timespot.core.spans import Span
from timespot.search.steps.placing import summed


@dataclass(frozen=True)
class ListWeights:
    """Log-odds that the list is about the video, as `benchmarks/fitting/steps.py` fits them."""

    base: float = 0.14
    fit: float = 1.7
    """The mean of each step's best fit."""
    things: float = 1.14
    """The mean of the best fit of each one's least visible thing."""
    order: float = 0.47
    """For `order_evidence`."""


@dataclass(frozen=True)
class StepWeights:
    """If it is, log-odds that a step overlaps its true moment."""

    base: float = 1.16
    fit: float = 0.55
    """Its best fit where it is placed, less its best anywhere."""
    best: float = 0.06
    """That best, less the mean of the list."""
    things: float = 0.11
    """The best fit of its least visible thing, less the mean of the list."""
    gain: float = 0.25
    """The inverse hyperbolic sine of what its rows add to the log-odds of the placing."""


LIST, STEP = ListWeights(), StepWeights()
_SHUFFLES, _CELLS_PER_STEP = 64, 3
_SHARPNESS = 0.3  # log-odds for each standard deviation of a cell's evidence
_TRUE_LEAD = 2.7  # standard deviations by which a long list's true order beats shuffled ones


def untaught_belief(fits: np.ndarray, things: np.ndarray) -> tuple[float, np.ndarray]:
    """`StepEvidence.plausible` and `.rightness`, from (steps, rows) fits and the (steps,) best fits of their things."""
    best = fits.max(1, keepdims=True)
    plausible = sigmoid(LIST.base + LIST.fit * best.mean() + LIST.things * things.mean())
    own = STEP.best * (best - best.mean()) + STEP.things * (things - things.mean())[:, None]
    return float(plausible), STEP.base + STEP.fit * (fits - best) + own


def list_belief(evidence: StepEvidence) -> float:
    """The probability that the list is about the video."""
    if not evidence.is_calibrated:
        return 0.5
    seen = evidence.inside if evidence.seen is None else evidence.seen
    return float(sigmoid(logit(evidence.plausible) + LIST.order * order_evidence(seen)))


def believed(evidence: StepEvidence, spans: np.ndarray, under_way: np.ndarray) -> tuple[float, np.ndarray]:
    """`list_belief`, and each step's score. The rest is from `place_steps`."""
    plausible, chances = list_belief(evidence), under_way.copy()
    if evidence.rightness is None:
        return plausible, plausible * chances
    for step in np.flatnonzero(np.isfinite(spans[:, 0])).tolist():
        rows = evidence.features.rows_in(Span(*spans[step]))
        log_odds = evidence.rightness[step, rows].max() + STEP.gain * np.arcsinh(evidence.inside[step, rows].sum())
        chances[step] = chances[step] if np.isnan(log_odds) else sigmoid(log_odds)
    return plausible, plausible * chances


def order_evidence(inside: np.ndarray) -> float:
    """The log-likelihood ratio of a permutation test: of the list's own order being the video's, against any other.

    An order is scored by all the ways of sharing out the video among the steps in turn.
    """
    steps, rows = inside.shape
    cells = summed(inside, np.linspace(0, rows, _CELLS_PER_STEP * steps + 1))
    cells = (cells - cells.mean(1, keepdims=True)) / (cells.std(1, keepdims=True) + 1e-9)
    cells -= cells.mean(0)
    shuffled = np.random.default_rng(0).permuted(np.tile(np.arange(steps), (_SHUFFLES, 1)), axis=1)
    orders, totals = np.vstack([np.arange(steps), shuffled]), np.full((_SHUFFLES + 1, steps), -np.inf)
    totals[:, 0] = 0
    for cell in _SHARPNESS * cells.T / (cells.std() + 1e-9):
        totals += cell[orders]
        totals[:, 1:] = np.logaddexp(totals[:, 1:], totals[:, :-1])
    own, *others = totals[:, -1]
    lead, expected = (own - np.mean(others)) / (np.std(others) + 1e-6), min(math.sqrt(steps - 1), _TRUE_LEAD)
    return float(expected * (lead - expected / 2))
