"""Where a moment begins and ends, given its peak: a log-linear model over the spans that hold the peak."""

from dataclasses import dataclass

import numpy as np

from timespot.search.decoding import safest

REACH = 120.0
"""Seconds from its peak to the furthest bound of a moment."""


@dataclass(frozen=True)
class Weights:
    """Log-odds per unit of each of `span_terms`, as `benchmarks/fitting/bounds.py` fits them."""

    unusual_length: float = -3.0
    """About how many e-folds it is from a typical length. The tails are heavy, so evidence can call for any."""
    fit: float = 1.69
    """The fit above halfway from the surroundings to the peak, summed, over the root of the length."""
    cut_off: float = 0.29
    """For each end of the footage that it reaches, which stands for all the bounds that could lie beyond."""
    change: float = 13.33
    """The cosine lost across the start, plus that lost across the end."""


WEIGHTS = Weights()
_TYPICAL = 8.0  # seconds
_TALL = 4.0  # log-odds; a peak that rises further above its surroundings is no surer of its bounds


def span_terms(
    fits: np.ndarray, changes: np.ndarray, peak: int, room: range, stride: float
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The (n, 2) rows [first, stop) of every span in the room that holds the peak, and each term's (n,) values.

    `fits` are the log-odds of a video's rows, and `changes` the cosines lost across their edges.
    """
    reach = max(1, round(REACH / stride))
    around = np.sort(fits[max(0, peak - reach) : peak + reach + 1])
    rise = max(fits[peak] - around[len(around) // 4], 0.1)
    low, high = max(room.start, peak - reach), min(room.stop, peak + reach + 1)
    heights = (fits[low:high] - fits[peak]) / rise
    first, stop = (edges.ravel() for edges in np.meshgrid(np.arange(low, peak + 1), np.arange(peak + 1, high + 1)))
    seconds, sums = (stop - first) * stride, np.append(0, np.cumsum(heights + 0.5)) * min(rise, _TALL) * stride
    return np.column_stack([first, stop]), {
        "unusual_length": np.sqrt(1 + np.log(seconds / _TYPICAL) ** 2),
        "fit": (sums[stop - low] - sums[first - low]) / np.sqrt(seconds),
        "cut_off": np.add(first == 0, stop == len(fits), dtype=float),
        "change": changes[first] + changes[stop],
    }


def span_around(fits: np.ndarray, changes: np.ndarray, peak: int, room: range, stride: float) -> np.ndarray:
    """The first and stop rows of the span with the highest expected IoU."""
    spans, terms = span_terms(fits, changes, peak, room, stride)
    return safest(spans, np.sum([getattr(WEIGHTS, name) * values for name, values in terms.items()], axis=0))
