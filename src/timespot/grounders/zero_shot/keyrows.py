"""The rows that stand for a video in the vector index: many where the picture changes, few where it rests."""

from bisect import bisect_left

import numpy as np

_TOLERANCE = 0.01  # the loss of cosine up to which one row stands for another
_REACH = 10.0  # seconds; the furthest that it does so
_SECONDS_PER_KEY = 2.5  # on average at least, which bounds the index's size
_ALWAYS_AFFORDABLE = 8

RULE = _TOLERANCE, _REACH, _SECONDS_PER_KEY, _ALWAYS_AFFORDABLE


def choose(rows: np.ndarray, stride: float) -> np.ndarray:
    """Numbers of unit rows such that every row resembles a chosen one nearby. Restless footage gets a looser fit."""
    budget, reach = max(_ALWAYS_AFFORDABLE, len(rows) * stride / _SECONDS_PER_KEY), int(_REACH / stride)
    if len(chosen := _cover(rows, _TOLERANCE, reach)) > budget:
        looser = np.geomspace(_TOLERANCE, 4, 1023)
        tightest = bisect_left(looser, True, key=lambda tolerance: len(_cover(rows, tolerance, reach)) <= budget)
        chosen = _cover(rows, looser[tightest], reach)
    return np.array(chosen)


def _cover(rows: np.ndarray, tolerance: float, reach: int) -> list[int]:
    def last_like(row: int) -> int:
        unlike = rows[row + 1 : row + 1 + reach] @ rows[row] < 1 - tolerance
        return row + int(unlike.argmax() if unlike.any() else len(unlike))

    chosen, uncovered = [], 0
    while uncovered < len(rows):
        chosen.append(last_like(uncovered))
        uncovered = last_like(chosen[-1]) + 1
    return chosen
