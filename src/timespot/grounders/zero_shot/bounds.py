"""Where a moment begins and ends, given its peak: a log-linear model over the spans that hold the peak.

Nothing here knows a span's place in its video, or the video's length.
"""

from dataclasses import asdict, dataclass

import numpy as np

from timespot.grounders.zero_shot.actions import Action
from timespot.grounders.zero_shot.picture import change_windows
from timespot.timeline.spans import iou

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
    grid = np.meshgrid(range(peak.room.start, peak.row + 1), range(peak.row + 1, peak.room.stop + 1))
    first, stop = (edges.ravel() for edges in grid)
    count, log_length = stop - first, np.log((stop - first) * peak.stride / _TYPICAL)
    off_centre = (first + stop - 2 * peak.row - 1) / count
    flank = np.maximum(max(1, round(_LEAST_FLANK / peak.stride)), count // 2)

    # A window longer than the span would see the change at its other end, and count that twice.
    window = np.searchsorted(change_windows(peak.stride)[1:], count, side="right")

    def inside_and_outside(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        margin = flank.max()  # past the video's ends lie ordinary rows
        sums = np.append(0, np.cumsum(np.pad(values, margin, constant_values=np.median(values)), dtype=float))
        inside = sums[margin + stop] - sums[margin + first]
        return inside / count, (sums[margin + stop + flank] - sums[margin + first - flank] - inside) / (2 * flank)

    around = round(_SURROUNDINGS / peak.stride)
    floor = np.quantile(peak.similarity[max(0, peak.row - around) : peak.row + around + 1], 0.25)
    rise = max(peak.height - floor, 0.1)
    above = (peak.similarity - floor - rise / 2) * min(1, _TALL / rise)
    fit, fit_outside = inside_and_outside(above)
    dips = [_dips(side / min(rise, _TALL)) for side in (above[peak.row :: -1], above[peak.row :])]
    return np.column_stack([first, stop]), {
        "length": log_length,
        "unusual_length": np.sqrt(1 + log_length**2),
        "lasting_length": peak.action.lasting * log_length,
        "fit_contrast": fit - fit_outside,
        "fit_sum": fit * np.sqrt(count * peak.stride),
        "dip": dips[0][peak.row - first] + dips[1][stop - 1 - peak.row],
        "change": peak.changes[window, first] + peak.changes[window, stop],
        "off_centre": off_centre**2,
        "opening_shift": peak.action.opening * off_centre,
    }


def _dips(outwards: np.ndarray) -> np.ndarray:
    """For each row away from the peak, the furthest that the values have climbed back from a low."""
    return np.maximum.accumulate(outwards - np.minimum.accumulate(outwards))


def span_around(peak: Peak, weights: Weights = WEIGHTS) -> np.ndarray:
    """The start and end in rows. They are whole at a clear cut, and fractional where the change is gradual.

    The span with the highest expected IoU is chosen, and then averaged with the likely ones that are nearly it.
    """
    spans, terms = span_terms(peak)
    log_odds = np.sum([weight * terms[name] for name, weight in asdict(weights).items()], axis=0)
    likely = np.argpartition(-log_odds, min(_LIKELIEST, len(spans) - 1))[:_LIKELIEST]
    spans, odds = spans[likely], np.exp(log_odds[likely] - log_odds.max())
    overlaps = iou(spans[:, None], spans)
    alike = overlaps[(overlaps @ odds).argmax()] > _SAME_SPAN
    return np.average(spans[alike], axis=0, weights=odds[alike] ** _SHARPNESS).round(1)
