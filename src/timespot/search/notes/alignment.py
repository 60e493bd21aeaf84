"""Spans for one video's rough timestamps, found together: in their order, without overlap, and with pauses.

As in `ordering`, all placements are summed over. Each span stays near its timestamp, so the time is linear.
"""

from dataclasses import dataclass

import numpy as np

from timespot.search.steps.ordering import after_any_pause, log_sum, medians


@dataclass(frozen=True)
class Narrator:
    """How people place a timestamp. Lengths are in rows."""

    stray: float = 0.35
    """The standard deviation of its distance from the middle of its span, as a share of the span's length."""
    least_stray: float = 0.3
    spread: float = 0.6
    """The standard deviation of the logarithm of a span's length over its typical one."""
    reach: float = 8.0
    """Typical lengths from a timestamp to the furthest bound. No bound passes the next timestamp but one, either."""
    pause: float = -1.0
    """Log-odds of a pause of any one length before a span, against none."""
    crowded: float = -15.0
    """Log-odds of an empty span, which is all that is left where timestamps outnumber rows."""


NARRATOR = Narrator()


def spans_around(
    times: np.ndarray, inside: np.ndarray, bounds: np.ndarray, typical: np.ndarray, spread: float = NARRATOR.spread
) -> np.ndarray:
    """(n, 2) fractional row edges for n rising times, in rows.

    Args:
        times: (n,) timestamps.
        inside: (n, rows) log-odds that a row belongs to each one's span, against a pause.
        bounds: (rows + 1,) log-odds that a span begins or ends at an edge.
        typical: (n,) median lengths.
        spread: As in `Narrator`. It is wider where `typical` is a guess.
    """
    rows, reach = inside.shape[1], NARRATOR.reach * typical.max()
    others = np.concatenate([[0, 0], times, [rows, rows]])
    lows = np.minimum(np.maximum(others[:-4], times - reach), times - 3).clip(0).astype(int)
    highs = np.ceil(np.maximum(np.minimum(others[4:], times + reach), times + 3).clip(0, rows)).astype(int)
    bands = [np.arange(low, high + 1) for low, high in zip(lows, highs, strict=True)]

    def table(n: int) -> np.ndarray:
        return _span_odds(bands[n], times[n], inside[n], bounds, typical[n], spread)

    def after(edges: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        done = np.full(rows + 1, -np.inf)
        done[edges] = log_odds
        return after_any_pause(done, NARRATOR.pause)

    before, ready = [], after(np.array([0]), np.zeros(1))
    for n, band in enumerate(bands):
        before.append(ready[band])
        ready = after(band, log_sum(before[n][:, None] + table(n)))
    spans, rest = np.empty((len(times), 2)), after(np.array([0]), np.zeros(1))  # `rest` counts from the last edge
    for n, band in reversed(list(enumerate(bands))):
        onwards = table(n) + rest[rows - band]
        chances = np.exp((log_odds := before[n][:, None] + onwards) - log_odds.max())
        spans[n] = band[0] + medians(np.stack([chances.sum(1), chances.sum(0)]))
        rest = after(rows - band, log_sum(onwards.T))
    return spans


def _span_odds(
    edges: np.ndarray, time: float, inside: np.ndarray, bounds: np.ndarray, typical: float, spread: float
) -> np.ndarray:
    """(starts, ends) over a run of edges."""
    sums, cues = np.append(0, np.cumsum(inside[edges[:-1]])), bounds[edges]
    counts, middles = edges - edges[:, None], (edges + edges[:, None]) / 2
    lengths = counts.clip(1)
    stray = NARRATOR.stray * lengths + NARRATOR.least_stray
    near = -(((middles - time) / stray) ** 2) / 2 - np.log(stray)
    usual = -((np.log(lengths / typical) / spread) ** 2) / 2 - np.log(lengths)
    seen = sums + cues + (cues - sums)[:, None]
    return np.select([counts > 0, counts == 0], [near + usual + seen, near + NARRATOR.crowded], -np.inf)
