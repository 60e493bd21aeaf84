"""What happened next, or just before: the stretch beside an anchor, up to a change in the picture."""

from dataclasses import dataclass

import numpy as np

from timespot.core.rows import Features, unit
from timespot.core.spans import Span, iou
from timespot.search.zero_shot.picture import changes


@dataclass(frozen=True)
class Prior:
    """The next event has a log-normal length, and begins after an exponential pause."""

    typical: float = 10.0
    """Seconds."""
    like_the_anchor: float = 0.7
    """The share of the logarithm of the usual length that the anchor's own decides."""
    spread: float = 0.6
    pause: float = 0.6
    """Its mean, as a share of the usual length."""
    change: float = 10.0
    """Log-odds for each unit of cosine lost across the event's start and its end."""
    shortest: float = 2.0
    """Seconds, where there is room."""
    longest: float = 120.0


PRIOR = Prior()
_CONTEXT = 6.0  # seconds beyond the furthest bound, by which a change there is judged


def near_part(anchor: Span, room: Span) -> Span:
    """All that `next_event` needs to see of a video."""
    edge = room.start if room.centre > anchor.centre else room.end
    return Span(max(0, edge - PRIOR.longest - _CONTEXT), edge + PRIOR.longest + _CONTEXT)


def next_event(features: Features, anchor: Span, room: Span) -> Span:
    """From where the room meets the anchor, over any pause, to the far bound with the highest expected IoU."""
    edge, way = (room.start, 1) if room.centre > anchor.centre else (room.end, -1)
    edges = way * (features.seconds(np.arange(len(features) + 1)) - edge)  # seconds away from the anchor
    change, furthest = changes(unit(features.rows), features.stride)[-1], min(room.length, PRIOR.longest)
    bounds = np.array([0, *np.sort(edges[(edges > 0) & (edges < furthest)]), furthest])
    evidence = PRIOR.change * change[np.abs(edges[:, None] - bounds).argmin(0)]
    usual = PRIOR.typical * (max(anchor.length, features.stride) / PRIOR.typical) ** PRIOR.like_the_anchor

    lengths = bounds - bounds[:, None]  # (near bound, far bound)
    log_lengths = np.log(np.maximum(lengths, 1e-3) / usual)
    log_odds = evidence + (evidence - bounds / (PRIOR.pause * usual))[:, None]
    log_odds = log_odds - (log_lengths / PRIOR.spread) ** 2 / 2 - log_lengths
    log_odds[lengths < min(PRIOR.shortest, furthest)] = -np.inf
    spans = np.column_stack([np.zeros_like(bounds), bounds])
    far = bounds[(iou(spans[:, None], spans) @ np.exp(log_odds - log_odds.max()).sum(0)).argmax()]
    return Span(*sorted((edge, edge + way * float(far))))
