"""What happened next, or just before: the stretch beside an anchor, up to a change in the picture."""

from dataclasses import dataclass

import numpy as np

from timespot.grounders.zero_shot.bounds import WEIGHTS
from timespot.grounders.zero_shot.picture import changes
from timespot.timeline.rows import Features, unit
from timespot.timeline.spans import Span, common, iou


@dataclass(frozen=True)
class Prior:
    """A log-normal prior on the stretch's length. `benchmarks/questions.py` shows what it gives."""

    typical: float = 10.0
    """Seconds."""
    like_the_anchor: float = 0.5
    """The share of the logarithm of the length that the anchor's own decides."""
    spread: float = 0.7
    shortest: float = 2.0
    """Seconds, where there is room. The first change is usually the anchor's own end."""
    longest: float = 120.0


PRIOR = Prior()
_CONTEXT = 6.0  # seconds beyond the furthest bound, by which a change there is judged


def near_part(anchor: Span, room: Span) -> Span:
    """All that `next_event` needs to see of a video."""
    edge = room.start if room.centre > anchor.centre else room.end
    return Span(max(0, edge - PRIOR.longest - _CONTEXT), edge + PRIOR.longest + _CONTEXT)


def next_event(features: Features, anchor: Span, room: Span) -> Span:
    """Of the spans that begin where the room meets the anchor, the one with the highest expected IoU."""
    is_after = room.centre > anchor.centre
    edge = room.start if is_after else room.end
    room = common(room, Span(edge - PRIOR.longest, edge + PRIOR.longest))
    times, change = features.seconds(np.arange(len(features) + 1)), changes(unit(features.rows), features.stride)[-1]
    usable = (room.start < times) & (times < room.end) & (np.abs(times - edge) >= PRIOR.shortest)
    bounds = np.append(times[usable], room.end if is_after else room.start)
    usual = PRIOR.typical * (max(anchor.length, features.stride) / PRIOR.typical) ** PRIOR.like_the_anchor
    lengths = np.abs(bounds - edge)
    log_odds = WEIGHTS.change * np.append(change[usable], np.median(change))
    log_odds -= (np.log(lengths / usual) / PRIOR.spread) ** 2 / 2 + np.log(lengths)
    spans = np.sort(np.column_stack([bounds, np.full_like(bounds, edge)]))
    return Span(*spans[(iou(spans[:, None], spans) @ np.exp(log_odds - log_odds.max())).argmax()].tolist())
