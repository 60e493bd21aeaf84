"""The rows that stand for a video in the vector index: many where the picture changes, few where it rests."""

from bisect import bisect_left

import numpy as np

from timespot.search.zero_shot.rows import neighbour_cosines

_TOLERANCE = 0.01  # the loss of cosine up to which one row stands for another
_REACH = 10.0  # seconds; the furthest that it does so
_SECONDS_PER_KEY = 2.5  # on average at least, which bounds the index's size
_ALWAYS_AFFORDABLE = 8

RULE = _TOLERANCE, _REACH, _SECONDS_PER_KEY, _ALWAYS_AFFORDABLE


def choose(rows: np.ndarray, stride: float) -> np.ndarray:
    """Numbers of unit rows such that every row resembles a chosen one nearby. Restless footage gets a looser fit."""
    budget, reach = max(_ALWAYS_AFFORDABLE, len(rows) * stride / _SECONDS_PER_KEY), int(_REACH / stride)
    cosines = neighbour_cosines(rows, reach)[1:]
    cosines[np.arange(1, reach + 1)[:, None] + np.arange(len(rows)) >= len(rows)] = -np.inf
    least = np.minimum.accumulate(cosines)
    if len(chosen := _cover(least, _TOLERANCE)) > budget:
        looser = np.geomspace(_TOLERANCE, 4, 1023)
        tightest = bisect_left(looser, True, key=lambda tolerance: len(_cover(least, tolerance)) <= budget)
        chosen = _cover(least, looser[tightest])
    return np.array(chosen)


def _cover(least: np.ndarray, tolerance: float) -> list[int]:
    """`least` is (reach, rows): the lowest cosine of each row to the next one, the next two, and so on."""
    last_like = (np.arange(least.shape[1]) + (least >= 1 - tolerance).sum(0)).tolist()
    chosen, uncovered = [], 0
    while uncovered < len(last_like):
        chosen.append(last_like[uncovered])
        uncovered = last_like[chosen[-1]] + 1
    return chosen
