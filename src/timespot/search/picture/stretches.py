"""The parts of a large library that a grounder is shown: those around the keys that the vector index finds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from timespot.core.spans import Span, gap
from timespot.store.catalogue import Entry
from timespot.store.derived.vectors import Place

_FEWEST_VIDEOS = 3


class Stretch(NamedTuple):
    """A part of a video."""

    video: Entry
    span: Span


def around(places: Iterable[Place], reach: float, most: int) -> list[Stretch]:
    """The stretches within `reach` seconds of the first places, joined where they meet, until there are `most`.

    They are in the order of their first places.
    """
    ranks, by_video = dict[Stretch, int](), defaultdict[Entry, list[Stretch]](list)
    for rank, (video, time, _) in enumerate(places):
        own = Span(max(0.0, time - reach), min(video.duration, time + reach))
        met = [stretch for stretch in by_video[video] if not gap(stretch.span, own)]
        if not met and len(ranks) >= most:
            break
        starts, ends = zip(own, *(stretch.span for stretch in met), strict=True)
        joined, first = Stretch(video, Span(min(starts), max(ends))), min(map(ranks.pop, met), default=rank)
        ranks[joined], by_video[video] = first, [*(each for each in by_video[video] if each not in met), joined]
    return sorted(ranks, key=ranks.__getitem__)


def whole_videos(places: Iterable[Place], seconds: float) -> Iterator[Stretch]:
    """Those of the first places, until there are so many seconds."""
    for number, video in enumerate(dict.fromkeys(place.video for place in places), start=1):
        yield Stretch(video, Span(0, video.duration))
        if (seconds := seconds - video.duration) <= 0 and number >= _FEWEST_VIDEOS:
            return
