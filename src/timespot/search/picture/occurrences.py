"""From a grounder's ranked spans to separate events: near misses are dropped, and an event's fragments are joined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from timespot.core.grounder import Answer, logit
from timespot.core.spans import Span, iou


@dataclass(frozen=True)
class Rules:
    """In log-odds. A rise is a height above the floor: the lowest tenth of the curve's surroundings."""

    surroundings: float = 150.0
    """Seconds on each side. Within one setting everything fits a little, so a span is judged by its neighbours."""
    shortfall: float = 0.25
    """A span may fall short of the best in its surroundings by this share of that one's rise."""
    least_shortfall: float = 0.3
    """And always by this much."""
    valley: float = 0.3
    """Two spans are separate events if the curve between them sinks by this share of the lower one's rise."""
    least_valley: float = 0.4
    """And by at least this much."""


RULES = Rules()


def occurrences(answer: Answer, curve: np.ndarray, given: Sequence[Span] = ()) -> Answer:
    """One span for each event, with its best fragment's score. `curve` holds (n, 2) times and scores.

    `given` spans were the examples. They are no measure of how well another occurrence should fit.
    """
    are_new = np.all([iou(answer.spans, span) == 0 for span in given], axis=0)
    times, heights, log_odds = curve[:, 0], logit(curve[:, 1]), logit(answer.scores)
    steady = np.median([np.append(heights[0], heights[:-1]), heights, np.append(heights[1:], heights[-1])], axis=0)
    middles, events, peaks = answer.spans.mean(1), dict[int, np.ndarray](), dict[int, int]()
    for rank, span in enumerate(answer.spans):
        floor = np.quantile(heights[_rows(times, span + np.array([-1, 1]) * RULES.surroundings)], 0.1)
        rival = log_odds[are_new & (np.abs(middles - middles[rank]) <= RULES.surroundings)].max(initial=log_odds[rank])
        if log_odds[rank] < rival - max(RULES.least_shortfall, RULES.shortfall * (rival - floor)):
            continue
        inside = _rows(times, span)
        peaks[rank] = peak = inside.start + int(steady[inside].argmax())
        for other in _neighbours(peak, {event: peaks[event] for event in events}):
            ends, event = sorted((peak, peaks[other])), events[other]
            lower, overlap = heights[ends].min(), min(span[1], event[1]) - max(span[0], event[0])
            depth = lower - steady[ends[0] : ends[1] + 1].min()
            if overlap > 0 or depth < max(RULES.least_valley, RULES.valley * (lower - floor)):
                events[other] = np.array([min(span[0], event[0]), max(span[1], event[1])])
                break
        else:
            events[rank] = span
    evidence = answer.evidence and [answer.evidence[rank] for rank in events]
    return replace(answer, spans=np.array(list(events.values())), scores=answer.scores[list(events)], evidence=evidence)


def _rows(times: np.ndarray, span: np.ndarray) -> slice:
    """At least one."""
    first, stop = np.searchsorted(times, span).tolist()
    return slice(min(first, len(times) - 1), max(stop, first + 1))


def _neighbours(row: int, peaks: dict[int, int]) -> list[int]:
    """The events whose peaks are next to a row on either side, the better one first."""
    sides = [event for event in peaks if peaks[event] <= row], [event for event in peaks if peaks[event] > row]
    return sorted(min(side, key=lambda event: abs(peaks[event] - row)) for side in sides if side)
