"""What a video's unit rows say before any sentence is known."""

from functools import reduce

import numpy as np

from timespot.timeline.rows import unit

_SHOT_LIKENESS = 0.12  # the loss of cosine at which a neighbour's weight falls to 1/e
_CHANGE_SECONDS = (1.0, 3.0, 6.0)
_CHUNK = 256  # rows blurred at once


def blur_within_shots(rows: np.ndarray, width: float) -> np.ndarray:
    """Each row averaged with the neighbours that look like it, under a Gaussian `width` rows wide."""
    blurred, reach, numbers = np.empty_like(rows), int(2 * width), np.arange(len(rows), dtype=np.float32)
    for first in range(0, len(rows), _CHUNK):
        own, near = slice(first, first + _CHUNK), slice(max(0, first - reach), first + _CHUNK + reach)
        apart = np.abs(numbers[own, None] - numbers[near])
        log_weights = (rows[own] @ rows[near].T - 1) / _SHOT_LIKENESS - (apart / width) ** 2 / 2
        blurred[own] = np.exp(np.where(apart <= reach, log_weights, -np.inf)) @ rows[near]
    return unit(blurred)


def moving_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """Of the values up to `reach` places away."""
    places, sums = np.arange(len(values)), np.append(0, np.cumsum(values, dtype=float))
    first, stop = np.maximum(places - reach, 0), np.minimum(places + reach + 1, len(values))
    return (sums[stop] - sums[first]) / (stop - first)


def scene_starts(rows: np.ndarray, likeness: float) -> np.ndarray:
    """The first row of each scene. One ends at a row whose cosine to its mean so far is below `likeness`."""
    starts, total = [0], rows[0].copy()
    for number, row in enumerate(rows[1:], start=1):
        if row @ total < likeness * (total @ total) ** 0.5:
            starts.append(number)
            total[:] = 0
        total += row
    return np.array(starts)


def change_across(rows: np.ndarray, count: int) -> np.ndarray:
    """At each of the rows + 1 edges, the cosine lost between the means of `count` rows on either side."""
    padded = np.pad(rows, ((count, count), (0, 0)))
    means = unit(reduce(np.add, (padded[shift : shift + len(rows) + count + 1] for shift in range(count))))
    change = np.maximum(1 - np.einsum("nd,nd->n", means[:-count], means[count:]), 0)
    change[[0, -1]] = np.median(change[1:-1]) if len(rows) > 1 else 0  # the video's ends are ordinary edges
    return change


def change_windows(stride: float) -> np.ndarray:
    """The rising numbers of rows over which `changes` looks."""
    return np.maximum(1, np.round(np.array(_CHANGE_SECONDS) / stride)).astype(int)


def changes(rows: np.ndarray, stride: float) -> np.ndarray:
    """(windows, rows + 1) `change_across` over a few seconds, so that a hand that passes the lens counts for little.

    That is the mean of the two widest windows. For each narrower one it is capped by what that window sees.
    """
    each = np.array([change_across(rows, count) for count in change_windows(stride).tolist()])
    wide = each[-2:].mean(0)
    return np.vstack([np.minimum(each[:-1], wide), wide])
