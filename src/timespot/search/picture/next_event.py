"""What happened next, or just before: the stretch beside an anchor, up to a change in the picture."""

from dataclasses import dataclass

import numpy as np

from timespot.core.rows import Features, unit
from timespot.core.spans import Span
from timespot.search.decoding import safest
from timespot.search.zero_shot import bounds
from timespot.search.zero_shot.rows import change_across


@dataclass(frozen=True)
class Prior:
    """The next event has a log-normal length, counted from the anchor."""

    typical: float = 15.0
    """Seconds. Its median is the geometric mean of this and the anchor's own."""
    spread: float = 0.6


PRIOR = Prior()


def near_part(anchor: Span, room: Span) -> Span:
    """All that `next_event` needs to see of a video."""
    edge = room.start if room.centre > anchor.centre else room.end
    return Span(max(0, edge - bounds.REACH), edge + bounds.REACH)


def next_event(features: Features, anchor: Span, room: Span) -> Span:
    """From where the room meets the anchor to the far bound with the highest expected IoU."""
    edge, way = (room.start, 1) if room.centre > anchor.centre else (room.end, -1)
    lengths = np.minimum(way * (features.seconds(np.arange(len(features) + 1)) - edge), room.length)
    lengths, edges = np.unique(lengths.clip(min(features.stride, room.length)), return_index=True)
    usual = np.sqrt(PRIOR.typical * max(anchor.length, features.stride))
    log_odds = -((np.log(lengths / usual) / PRIOR.spread) ** 2) / 2 - np.log(lengths)
    log_odds += bounds.WEIGHTS.change * change_across(unit(features.rows), max(1, round(2 / features.stride)))[edges]
    _, far = safest(np.column_stack([np.zeros_like(lengths), lengths]), log_odds)
    return Span(*sorted((edge, edge + way * float(far))))
