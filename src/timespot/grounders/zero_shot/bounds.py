"""Where a moment begins and ends, given its peak. Nothing here knows a span's place in its video."""

import numpy as np

from timespot.grounders.decoding import safest_spans

LONGEST = 120.0
"""Seconds. A longer event comes out as several moments."""
_USUAL, _SPREAD = 10.0, 0.6  # the log-normal prior on a moment's seconds
_CUT = 25.0  # log-odds for a bound, per unit of cosine lost across it
_SAME_SCENE, _OTHER_SCENE = 0.7, 3.0  # the cosine to the peak below which a second costs, and how much per unit


def cuts(rows: np.ndarray) -> np.ndarray:
    """At each edge, one minus the best likeness between the few unit rows before it and the few after it.

    Taking the best means that a shot which is returned to, or a hand that passes the lens, makes no cut.
    """
    likeness = np.full(len(rows) + 1, -1.0)
    for step in range(1, min(len(rows), 5)):
        alike = np.einsum("nd,nd->n", rows[step:], rows[:-step])
        for shift in range(1, step + 1):
            across = likeness[shift : shift + len(alike)]
            np.maximum(across, alike, out=across)
    likeness[[0, -1]] = np.median(likeness[1:-1]) if len(rows) > 1 else 1  # the video's ends are ordinary edges
    return 1 - likeness


def span_around(
    peak: int,
    look: np.ndarray,
    rows: np.ndarray,
    fits: np.ndarray,
    changes: np.ndarray,
    free: np.ndarray,
    stride: float,
) -> tuple[int, int]:
    """The rows [first, stop) that hold the peak and none that is taken. `look` is the peak's own unit vector."""
    reach, taken = max(1, round(LONGEST / stride)), np.flatnonzero(~free)
    low = max(peak - reach + 1, taken[taken < peak].max(initial=-1) + 1)
    high = min(peak + reach, taken[taken > peak].min(initial=len(fits)))
    floor = np.quantile(fits[max(0, peak - reach // 3) : peak + reach // 3 + 1], 0.25)
    # A second counts for the span if it fits more than halfway from the floor to the peak, and thrice against if not.
    rise = max(fits[peak] - floor, 1)
    worth = ((fits[low:high] - fits[peak]) / rise + 0.5) * np.clip(rise / 3, 1, 3)  # a tall peak is surer evidence
    worth += 2 * np.minimum(worth, 0) + _OTHER_SCENE * np.minimum(rows[low:high] @ look - _SAME_SCENE, 0)
    sums, edges = np.append(0, np.cumsum(worth * stride)), _CUT * changes[low : high + 1]
    starts, lengths = np.arange(peak - low + 1), np.arange(1, reach + 1)
    stops = starts[:, None] + lengths
    prior = -((np.log(lengths * stride / _USUAL) / _SPREAD) ** 2) / 2 - np.log(lengths)
    table = (edges + sums)[np.minimum(stops, high - low)] + (edges - sums)[starts, None] + prior
    table[(stops > high - low) | (stops <= peak - low)] = -np.inf
    first, stop = safest_spans(table, starts, lengths, 1)[0] + low
    return first, stop
