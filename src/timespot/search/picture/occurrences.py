"""From a grounder's ranked spans to separate events: near misses are dropped, and an event's fragments are joined."""

from dataclasses import dataclass, replace

import numpy as np

from timespot.core.grounder import Answer, logit
from timespot.core.spans import iou


@dataclass(frozen=True)
class Parting:
    surroundings: float = 150.0
    """Seconds on each side. Within one setting everything fits a little, so a span is judged by its neighbours."""
    fall: float = 0.15
    """The share of a height above the floor of its surroundings that counts as a fall from it."""
    near_miss: float = 0.35
    """And the share by which a span may trail the best nearby. A count's range should hold those that may be real."""
    least_fall: float = 0.2
    """In log-odds. Less than this is noise."""


PARTING = Parting()
_SURE = 4.0  # log-odds above which differences say nothing


def occurrences(answer: Answer, curve: np.ndarray) -> Answer:
    """One span for each event, with its best fragment's score. `curve` holds (n, 2) times and scores.

    A span is dropped if its score falls from the best nearby. Two are joined unless the curve falls between them.
    """
    times, heights, log_odds = curve[:, 0], logit(curve[:, 1]), logit(answer.scores)
    steady = np.median([np.append(heights[0], heights[:-1]), heights, np.append(heights[1:], heights[-1])], axis=0)
    are_new = np.all([iou(answer.spans, span) == 0 for span in answer.examples], axis=0)
    middles, events, peaks = answer.spans.mean(1), dict[int, np.ndarray](), dict[int, int]()
    for rank, span in enumerate(answer.spans):
        floor = np.quantile(heights[_rows(times, span + np.array([-1, 1]) * PARTING.surroundings)], 0.1)
        is_near = np.abs(middles - middles[rank]) <= PARTING.surroundings
        if _falls(log_odds[are_new & is_near].max(initial=log_odds[rank]), log_odds[rank], floor, PARTING.near_miss):
            continue
        inside = _rows(times, span)
        peaks[rank] = peak = inside.start + int(steady[inside].argmax())
        for other in _neighbours(peak, {event: peaks[event] for event in events}):
            first, last = sorted((peak, peaks[other]))
            if iou(span, events[other]) or not _falls(
                heights[[first, last]].min(), steady[first : last + 1].min(), floor
            ):
                events[other] = np.array([min(span[0], events[other][0]), max(span[1], events[other][1])])
                break
        else:
            events[rank] = span
    evidence = answer.evidence and [answer.evidence[rank] for rank in events]
    return replace(answer, spans=np.array(list(events.values())), scores=answer.scores[list(events)], evidence=evidence)


def _falls(high: float, low: float, floor: float, share: float = PARTING.fall) -> bool:
    high = min(high, _SURE)
    return high - low > max(PARTING.least_fall, share * (high - floor))


def _rows(times: np.ndarray, span: np.ndarray) -> slice:
    """At least one."""
    first, stop = np.searchsorted(times, span).tolist()
    return slice(min(first, len(times) - 1), max(stop, first + 1))


def _neighbours(row: int, peaks: dict[int, int]) -> list[int]:
    """The events whose peaks are next to a row on either side, the better one first."""
    sides = [event for event in peaks if peaks[event] <= row], [event for event in peaks if peaks[event] > row]
    return sorted(min(side, key=lambda event: abs(peaks[event] - row)) for side in sides if side)
