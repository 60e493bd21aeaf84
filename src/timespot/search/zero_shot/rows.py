"""What a video's unit rows say before any sentence is known."""

from functools import reduce

import numpy as np

from timespot.core.rows import unit

_CHUNK = 32  # rows blurred at once


def neighbour_cosines(rows: np.ndarray, reach: int) -> np.ndarray:
    """(reach + 1, rows): line k has each row's cosine to the row k later, or 0 past the end."""
    cosines = np.zeros((reach + 1, len(rows)), np.float32)
    for apart in range(min(reach + 1, len(rows))):
        cosines[apart, : len(rows) - apart] = np.vecdot(rows[: len(rows) - apart], rows[apart:])
    return cosines


def blur_within_shots(rows: np.ndarray, width: float, tolerance: float) -> np.ndarray:
    """Each row averaged with the neighbours that look like it, under a Gaussian `width` rows wide.

    A neighbour's weight falls to 1/e where its cosine falls by `tolerance`.
    """
    reach, count = int(2 * width), len(rows)
    apart = np.arange(reach + 1, dtype=np.float32)[:, None]
    weights = np.exp((neighbour_cosines(rows, reach) - 1) / tolerance - (apart / width) ** 2 / 2)
    band = np.zeros((count, _CHUNK + 2 * reach), np.float32)  # each chunk's weights for the rows within its reach
    numbers = np.arange(count)
    for shift in range(min(reach + 1, count)):
        earlier, later, weight = numbers[: count - shift], numbers[shift:], weights[shift, : count - shift]
        band[earlier, earlier % _CHUNK + reach + shift] = band[later, later % _CHUNK + reach - shift] = weight
    blurred = np.empty_like(rows)
    for first in range(0, count, _CHUNK):
        low, own = max(0, first - reach), slice(first, first + _CHUNK)
        near = rows[low : first + _CHUNK + reach]
        np.matmul(band[own, low - first + reach :][:, : len(near)], near, out=blurred[own])
    return unit(blurred)


def moving_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """Of the values up to `reach` places away."""
    places, sums = np.arange(len(values)), np.append(0, np.cumsum(values, dtype=float))
    first, stop = np.maximum(places - reach, 0), np.minimum(places + reach + 1, len(values))
    return (sums[stop] - sums[first]) / (stop - first)


def scene_starts(rows: np.ndarray, likeness: float) -> np.ndarray:
    """The first row of each scene. One ends at a row whose cosine to its mean so far is below `likeness`."""
    starts, total, squared, own = [0], np.zeros_like(rows[0]), 0.0, np.vecdot(rows, rows).tolist()
    for number, row in enumerate(rows):
        if (product := float(row.dot(total))) < likeness * squared**0.5:
            starts.append(number)
            total[:] = product = squared = 0
        total += row
        squared = max(0, squared + 2 * product + own[number])
    return np.array(starts)


def change_across(rows: np.ndarray, count: int) -> np.ndarray:
    """At each of the rows + 1 edges, the cosine lost between the means of `count` rows on either side."""
    padded = np.pad(rows, ((count, count), (0, 0)))
    sums = unit(reduce(np.add, (padded[shift : shift + len(rows) + count + 1] for shift in range(count))))
    change = 1 - np.vecdot(sums[:-count], sums[count:])
    change[[0, -1]] = np.median(change[1:-1]) if len(rows) > 1 else 0  # the video's ends are ordinary edges
    return change
