"""Where a moment begins and ends, given its peak: a log-linear model over the spans that hold the peak.

Nothing here knows a span's place in its video, or the video's length.
"""

from dataclasses import dataclass

import numpy as np

from timespot.search.zero_shot.actions import Action
from timespot.search.zero_shot.picture import change_windows

REACH = 120.0
"""Seconds from its peak to the furthest bound of a moment."""


@dataclass(frozen=True)
class Weights:
    """Log-odds per unit of each of `span_terms`, as `benchmarks/fit_bounds.py` gives them."""

    length: float = -0.55
    """The logarithm of the length over a typical one."""
    unusual_length: float = -1.4
    """About the absolute value of that. Its tails are heavy, so evidence can call for any length."""
    lasting_length: float = 1.02
    """The same logarithm, times `Action.lasting`."""
    fit_contrast: float = 0.62
    """The sentence's similarity inside the span, minus that just outside."""
    fit_sum: float = 1.26
    """The similarity above halfway from the surroundings to the peak, summed, over the root of the length."""
    dip: float = -1.4
    """How far the similarity sinks below that halfway level between the peak and a bound, and rises again."""
    change: float = 14.18
    """The cosine lost across the start, plus that lost across the end."""
    off_centre: float = 0.32
    """The squared distance from the peak to the span's middle, in half lengths."""
    opening_shift: float = -1.02
    """That distance, signed, times `Action.opening`. A thing is picked up before it is best seen."""


WEIGHTS = Weights()
_TYPICAL = 8.0  # seconds
_SURROUNDINGS = 40.0  # seconds on each side of the peak, whose lower quartile is the floor
_LEAST_FLANK = 2.0  # seconds; otherwise each flank is half as long as its span
_TALL = 4.0  # log-odds; a peak that rises further above its floor is no surer of its bounds
_LIKELIEST = 192  # spans that have a say in the choice
_SAME_SPAN = 0.85  # the IoU above which a likely span has a say in the fractions of the bounds
_SHARPNESS = 3  # the power of its odds that says how much


@dataclass(frozen=True)
class Peak:
    """A peak and the rows within reach of it."""

    row: int
    similarity: np.ndarray
    """(rows,) to the sentence, in log-odds plus any constant."""
    height: float
    """The similarity at the peak, smoothed."""
    changes: np.ndarray
    """(windows, rows + 1) at each edge."""
    room: range
    """The rows that the span may use."""
    stride: float
    action: Action


def span_terms(peak: Peak) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The (n, 2) rows [first, stop) of every span that holds the peak, and each term's (n,) values."""
    first, stop = _edges(peak)
    count = stop - first
    terms = {name: values[count - 1] for name, values in _length_terms(peak).items()} | _place_terms(peak)
    spans = np.stack(np.broadcast_arrays(first, stop), axis=-1).reshape(-1, 2)
    return spans, {name: values.ravel() for name, values in terms.items()}


def _edges(peak: Peak) -> tuple[np.ndarray, np.ndarray]:
    """The (firsts,) and (stops, 1) rows. Each pair of them is a span."""
    return np.arange(peak.room.start, peak.row + 1), np.arange(peak.row + 1, peak.room.stop + 1)[:, None]


def _length_terms(peak: Peak) -> dict[str, np.ndarray]:
    """For spans of one row, of two, and so on."""
    log_length = np.log(np.arange(1, len(peak.room) + 1) * peak.stride / _TYPICAL)
    return {
        "length": log_length,
        "unusual_length": np.sqrt(1 + log_length**2),
        "lasting_length": peak.action.lasting * log_length,
    }


def _place_terms(peak: Peak) -> dict[str, np.ndarray]:
    """Each is (stops, firsts)."""
    first, stop = _edges(peak)
    count, counts = stop - first, np.arange(len(peak.room) + 1)
    off_centre = ((first - peak.row) + (stop - peak.row - 1)) / count
    flank = np.maximum(max(1, round(_LEAST_FLANK / peak.stride)), count >> 1)

    around = round(_SURROUNDINGS / peak.stride)
    floor = _quantile(peak.similarity[max(0, peak.row - around) : peak.row + around + 1], 0.25)
    rise = max(peak.height - floor, 0.1)
    above = (peak.similarity - floor - rise / 2) * min(1, _TALL / rise)
    dips = [_dips(side / min(rise, _TALL)) for side in (above[peak.row :: -1], above[peak.row :])]

    margin = np.full(flank[-1, 0], _quantile(above, 0.5))  # past the video's ends lie ordinary rows
    sums = np.concatenate([[0], margin, above, margin]).cumsum()
    begins, ends = len(margin) + first, len(margin) + stop
    inside = sums[ends] - sums[begins]
    fit, outside = inside / count, sums.take(ends + flank) - sums.take(begins - flank) - inside

    # A window longer than the span would see the change at its other end, and count that twice.
    window = np.searchsorted(change_windows(peak.stride)[1:], counts, side="right")
    changes, line = peak.changes.ravel(), (window * peak.changes.shape[1]).take(count)
    return {
        "fit_contrast": fit - outside / (2 * flank),
        "fit_sum": fit * np.sqrt(counts * peak.stride).take(count),
        "dip": dips[0][peak.row - first] + dips[1][stop - 1 - peak.row],
        "change": changes.take(line + first) + changes.take(line + stop),
        "off_centre": off_centre**2,
        "opening_shift": peak.action.opening * off_centre,
    }


def _quantile(values: np.ndarray, share: float) -> float:
    """As `np.quantile`, whose checks take twenty times as long as sorting these few."""
    return float(np.interp(share * (len(values) - 1), np.arange(len(values)), np.sort(values)))


def _dips(outwards: np.ndarray) -> np.ndarray:
    """For each row away from the peak, the furthest that the values have climbed back from a low."""
    return np.maximum.accumulate(outwards - np.minimum.accumulate(outwards))


def span_around(peak: Peak, weights: Weights = WEIGHTS) -> np.ndarray:
    """The start and end in rows. They are whole at a clear cut, and fractional where the change is gradual.

    The span with the highest expected IoU is chosen, and then averaged with the likely ones that are nearly it.
    """
    first, stop = _edges(peak)
    by_length = sum(getattr(weights, name) * values for name, values in _length_terms(peak).items())
    log_odds = np.take(by_length, stop - 1 - first)
    for name, values in _place_terms(peak).items():
        log_odds += getattr(weights, name) * values
    likely = np.argpartition(-log_odds.ravel(), min(_LIKELIEST, log_odds.size - 1))[:_LIKELIEST]
    odds = np.exp(log_odds.take(likely) - log_odds.max())
    spans = np.column_stack([first[likely % len(first)], stop[likely // len(first), 0]])
    starts, ends = spans.T.astype(np.float32)
    shared = np.minimum.outer(ends, ends) - np.maximum.outer(starts, starts)  # above 0, since all hold the peak
    overlaps = shared / (np.add.outer(ends - starts, ends - starts) - shared)
    alike = overlaps[(overlaps @ odds.astype(np.float32)).argmax()] > _SAME_SPAN
    return np.average(spans[alike], axis=0, weights=odds[alike] ** _SHARPNESS).round(1)
