"""The parts of a large library that a grounder is shown: those around the keys that the vector index finds."""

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
    """The stretches within `reach` seconds of the first places, joined where they meet, until there are `most`."""
    stretches = list[Stretch]()
    for video, time, _ in places:
        own = Span(max(0.0, time - reach), min(video.duration, time + reach))
        met = [stretch for stretch in stretches if stretch.video == video and not gap(stretch.span, own)]
        if not met and len(stretches) >= most:
            break
        starts, ends = zip(own, *(stretch.span for stretch in met), strict=True)
        stretches = [*(each for each in stretches if each not in met), Stretch(video, Span(min(starts), max(ends)))]
    return stretches


def whole_videos(places: Iterable[Place], seconds: float) -> Iterator[Stretch]:
    """Those of the first places, until there are so many seconds."""
    for number, video in enumerate(dict.fromkeys(place.video for place in places), start=1):
        yield Stretch(video, Span(0, video.duration))
        if (seconds := seconds - video.duration) <= 0 and number >= _FEWEST_VIDEOS:
            return
