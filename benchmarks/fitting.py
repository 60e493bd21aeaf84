"""Fitting a log-linear span model to moments whose bounds are known, by maximum likelihood."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_SHARPNESS = 6.0  # a span is e times less right for each sixth of IoU that it loses
_ROUNDS = 30


class Trial(NamedTuple):
    """One search whose answer is known."""

    terms: np.ndarray
    """(spans, terms)."""
    overlaps: np.ndarray
    """(spans,) IoU with the nearest right answer."""
    prior: np.ndarray | float = 0.0
    """The logarithm of the number of spans that each stands for, if they are a sample."""


def fit_weights(trials: Sequence[Trial], start: np.ndarray, inertia: float) -> np.ndarray:
    """By Fisher scoring. `inertia` is the cost in log-likelihood of moving a weight by one over its term's spread."""
    weights = start.astype(np.float32)
    pull = 2 * inertia * np.diag(np.mean([trial.terms.std(0) for trial in trials], axis=0) + 1e-3) ** 2
    for _ in range(_ROUNDS):
        slope, curvature = pull @ (start - weights), pull.copy()
        for terms, overlaps, prior in trials:
            any_span, right_span = (_softmax(terms @ weights + prior + gain) for gain in (0, _SHARPNESS * overlaps))
            deviations = terms - any_span @ terms
            slope += right_span @ deviations
            curvature += (deviations.T * (any_span + right_span)) @ deviations
        weights += (step := np.linalg.solve(curvature, slope))
        if np.abs(step).max() < 0.005:
            break
    return weights.astype(float).round(2)


def _softmax(values: np.ndarray) -> np.ndarray:
    odds = np.exp(values - values.max())
    return odds / odds.sum()
