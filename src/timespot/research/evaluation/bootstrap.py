"""Confidence intervals for means over queries, by resampling whole videos: the queries of one are not independent."""

import math
from statistics import NormalDist

import numpy as np

FEWEST_VIDEOS = 10
"""With fewer, an interval would miss far more often than it claims."""
_LEVEL = 0.95
_RESAMPLES = 1000, 10_000  # the fewest and the most. Many videos get fewer, as their intervals are narrow.
_DRAWS, _DRAWS_AT_ONCE = 20_000_000, 1_000_000  # of a video, in all resamples


def intervals(values: np.ndarray, videos: np.ndarray, seed: int) -> np.ndarray | None:
    """(columns, 2) bounds for the means of (queries, columns) values, or None if there are too few videos.

    All columns share the resamples, so one that holds differences gets a paired interval.
    """
    _, owners, sizes = np.unique(videos, return_inverse=True, return_counts=True)
    if (count := len(sizes)) < FEWEST_VIDEOS:
        return None
    sums = np.column_stack([np.bincount(owners, column) for column in values.T] + [sizes])
    rng, resamples, means = np.random.default_rng(seed), int(np.clip(_DRAWS // count, *_RESAMPLES)), []
    for part in np.array_split(range(resamples), min(resamples, math.ceil(resamples * count / _DRAWS_AT_ONCE))):
        drawn = rng.integers(count, size=(len(part), count)) + count * np.arange(len(part))[:, None]
        totals = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) @ sums
        means.append(totals[:, :-1] / totals[:, -1:])
    return np.quantile(np.concatenate(means), [tail(count), 1 - tail(count)], axis=0).T


def tail(videos: int) -> float:
    """The share of resamples beyond each bound: 2.5% for many videos, and less for few.

    Plain percentiles are too narrow for a small sample. These are as wide as Student's t would make them.
    """
    z, freedom = NormalDist().inv_cdf((1 + _LEVEL) / 2), videos - 1
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)  # its series in 1 / freedom
    return NormalDist().cdf(-t * math.sqrt(videos / freedom))
