"""Training examples, and the rough clips that stand in for spans where there are only timestamps."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from timespot.core.rows import Features
from timespot.core.spans import Span
from timespot.models.encoder.text import Text
from timespot.research.datasets.query import Query
from timespot.research.methods.training_videos import Storage, TrainingVideos, Transform

BoundRule = Literal["random", "halfway", "full", "fixed", "egovlp"]


@dataclass(frozen=True, eq=False, slots=True)
class Example:
    query: Query
    texts: Sequence[Text] = field(repr=False)
    """Those of the whole set, which may be on disk. Its own is at `number`."""
    number: int
    video: int
    track: int
    position: int
    """Its place in its track."""
    time: float
    """The timestamp, or the middle of the first span."""
    between: Span
    """The times of its neighbours, or the video's ends."""

    @property
    def text(self) -> Text:
        return self.texts[self.number]


class TrainingSet:
    """Labelled sentences grouped by video and by narration pass. Rows are read when they are asked for."""

    def __init__(
        self,
        queries: Sequence[Query],
        texts: Sequence[Text],
        load: Callable[[Query], Features],
        storage: Storage | None = None,
    ) -> None:
        grouped = defaultdict(list)
        for index, query in enumerate(queries):
            time = query.spans[0].centre if query.timestamp is None else query.timestamp
            grouped[query.video, query.track].append((time, query, index))
        by_name = {query.video: query for query in queries}
        number = {name: index for index, name in enumerate(by_name)}
        self._videos = TrainingVideos(list(by_name.values()), load, storage or Storage())
        self.width = self._videos.width
        self.durations = [timeline.duration for timeline in self._videos.timelines]
        self.strides = [timeline.stride for timeline in self._videos.timelines]
        self.tracks: list[list[Example]] = []
        for (name, _), items in grouped.items():
            items.sort(key=lambda item: item[0])
            video = number[name]
            times = np.array([0.0, *(item[0] for item in items), self.durations[video]])
            self.tracks.append(
                [
                    Example(query, texts, index, video, len(self.tracks), position, time, _neighbours(times, time))
                    for position, (time, query, index) in enumerate(items)
                ]
            )
        self.examples = [example for track in self.tracks for example in track]
        self._gaps = [(track[-1].time - track[0].time) / max(1, len(track) - 1) or 1.0 for track in self.tracks]
        self._mean_gap = float(np.mean(self._gaps))

    def use(self, transform: Transform, *, rowwise: bool = False) -> None:
        """Have `timeline`, `rows` and `features` give each video as `transform` leaves it. See `TrainingVideos`."""
        self._videos.use(transform, rowwise=rowwise)

    def timeline(self, video: int) -> Features:
        return self._videos.timelines[video]

    def rows(self, video: int, first: int, stop: int) -> np.ndarray:
        return self._videos.rows(video, first, stop)

    def features(self, video: int) -> Features:
        """All of a video. A method that needs only a part asks for `rows`."""
        timeline = self.timeline(video)
        return replace(timeline, rows=self.rows(video, 0, len(timeline)))

    def label(self, spans: Mapping[Example, Span]) -> None:
        """Give examples these spans, as if they had come with them."""
        self.tracks = [
            [replace(e, query=replace(e.query, spans=(spans[e],))) if e in spans else e for e in track]
            for track in self.tracks
        ]
        self.examples = [example for track in self.tracks for example in track]

    def spans(
        self, example: Example, rng: np.random.Generator, rule: BoundRule = "random", length: float = 0.0
    ) -> tuple[Span, ...]:
        """The labelled spans or, failing those, one rough clip around the timestamp (CliMer, section 3.3).

        `length` is the clip's for the "fixed" rule.
        """
        if example.query.spans:
            return example.query.spans
        time, (previous, following) = example.time, example.between
        if rule in ("fixed", "egovlp"):
            half = length / 2 if rule == "fixed" else self._gaps[example.track] / self._mean_gap / 2
            return (Span(max(0.0, time - half), min(self.durations[example.video], time + half)),)
        back, ahead = rng.uniform(0.5, 1, 2) if rule == "random" else [0.5 if rule == "halfway" else 1.0] * 2
        return (Span(time - back * (time - previous), time + ahead * (following - time)),)

    def lengths(self) -> np.ndarray:
        """The seconds that each moment lasts; for a timestamp, between the halfway points to its neighbours."""
        return np.array([max((s.length for s in e.query.spans), default=e.between.length / 2) for e in self.examples])


def _neighbours(times: np.ndarray, time: float) -> Span:
    """The nearest other times on either side: two notes at one time describe the same stretch."""
    before, after = int(times.searchsorted(time, "left")) - 1, int(times.searchsorted(time, "right"))
    return Span(float(times[max(before, 0)]), float(times[min(after, len(times) - 1)]))
