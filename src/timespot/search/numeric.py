"""The three functions that searching would take from SciPy, which is 144 MB and so is left to the extra `train`."""

from collections.abc import Callable

import numpy as np

_MOST_STEPS = 500
_SUFFICIENT_DECREASE = 1e-4  # Armijo's constant


def logsumexp(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Minus infinity where all the values are."""
    peak = np.nan_to_num(np.max(values, axis, keepdims=True), neginf=0)
    with np.errstate(divide="ignore"):
        return np.log(np.exp(values - peak).sum(axis)) + peak.squeeze(axis)


def softmax(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    odds = np.exp(values - np.max(values, axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)


def minimise(cost: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, tolerance: float) -> np.ndarray:
    """A local minimum by BFGS with backtracking (Nocedal and Wright, algorithms 6.1 and 3.1).

    `cost` gives a value and its gradient. It stops when a step gains less than `tolerance`.
    """
    point, (value, gradient), inverse_hessian = start, cost(start), np.eye(len(start))
    for _ in range(_MOST_STEPS):
        step = -inverse_hessian @ gradient
        while (reached := cost(point + step))[0] > value + _SUFFICIENT_DECREASE * gradient @ step:
            step /= 2
        if value - reached[0] < tolerance:
            break
        change = reached[1] - gradient
        point, (value, gradient) = point + step, reached
        if (curvature := step @ change) > 0:
            projection = np.eye(len(start)) - np.outer(step, change) / curvature
            inverse_hessian = projection @ inverse_hessian @ projection.T + np.outer(step, step) / curvature
    return point
