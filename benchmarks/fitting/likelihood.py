"""Fitting log-linear models by maximum likelihood: of the bounds of a moment, and of whether it is right."""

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


def fit_weights(trials: Sequence[Trial], scales: np.ndarray) -> np.ndarray:
    """By Fisher scoring. Each weight has a normal prior around 0, whose standard deviation is in `scales`."""
    weights = np.zeros(trials[0].terms.shape[1])
    pull = np.diag(1 / scales**2)
    for _ in range(_ROUNDS):
        slope, curvature = -pull @ weights, pull.copy()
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


def fit_logistic(rows: Sequence[tuple[Sequence[float], bool, float]]) -> list[float]:
    """From (terms, outcome, weight), by Newton's method. Each weight but the first has a standard normal prior."""
    terms, outcomes, counts = map(np.array, zip(*rows, strict=True))
    weights, pull = np.zeros(terms.shape[1]), np.diag(np.arange(terms.shape[1]) > 0) + 1e-6
    for _ in range(_ROUNDS):
        chances = 1 / (1 + np.exp(-terms @ weights))
        curvature = (terms.T * counts * chances * (1 - chances)) @ terms + pull
        weights += np.linalg.solve(curvature, terms.T @ (counts * (outcomes - chances)) - pull @ weights)
    return weights.round(2).tolist()
