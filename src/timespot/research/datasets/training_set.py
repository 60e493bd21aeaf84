"""Training examples, their videos' rows, and the rough clips that stand in for spans around timestamps."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from timespot.core.encoder import Text
from timespot.core.errors import TimespotError
from timespot.core.progress import counted
from timespot.core.rows import Features, RowReader
from timespot.core.spans import Span
from timespot.research.datasets.arrays import Spool
from timespot.research.datasets.features import FeatureStore
from timespot.research.datasets.query import Query, grouped
from timespot.research.datasets.text import QueryTexts

BoundRule = Literal["random", "halfway", "full", "fixed", "egovlp"]
Transform = Callable[[Features], Features]
_TOGETHER = 1 << 18  # numbers that are transformed in one call: enough to pay for it, and few enough for the cache


@dataclass(eq=False, slots=True)
class Example:
    query: Query
    texts: QueryTexts = field(repr=False)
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
        return self.texts[self.query]


class TrainingSet:
    """Labelled sentences in tracks, one for each video and narration pass. Memory holds no rows.

    Every video is read once here, which finds a bad file before training starts. Call `use` before asking for rows.
    """

    def __init__(
        self, queries: Sequence[Query], texts: QueryTexts, store: FeatureStore, folder: Path | None = None
    ) -> None:
        self._store, self._folder, self._videos = store, folder, {query.video: query for query in queries}
        self.width = 0
        self._stored = [self._checked(query) for query in counted(self._videos.values(), "Checking features")]
        self.timelines = self._stored
        """Each video's times, and its number of rows as the transform in use leaves them."""
        self.stride = float(np.median([timeline.stride for timeline in self._stored]))
        """Seconds per stored row."""
        self._readers: list[RowReader] = []
        self._on_reading: Transform | None = None
        numbers = {name: number for number, name in enumerate(self._videos)}
        self.tracks: list[list[Example]] = []
        for track, own in enumerate(grouped(queries, "video", "track").values()):
            said, video = sorted(own, key=_time), numbers[own[0].video]
            times = np.array([0.0, *map(_time, said), self.timelines[video].duration])
            self.tracks.append(
                [Example(q, texts, video, track, n, _time(q), _neighbours(times, _time(q))) for n, q in enumerate(said)]
            )
        self.examples = [example for track in self.tracks for example in track]
        self._gaps = [(track[-1].time - track[0].time) / max(1, len(track) - 1) or 1.0 for track in self.tracks]
        self._mean_gap = float(np.mean(self._gaps))

    def use(self, transform: Transform, *, rowwise: bool = False) -> None:
        """From now on, give rows as `transform` leaves them.

        If it is `rowwise`, so that a row depends neither on another nor on its time, it is applied as rows are read,
        from the user's files where possible. Otherwise each video is transformed once, into a working copy.
        """
        self.timelines, self._readers, spool = [], [], Spool(self._folder)
        self._on_reading = transform if rowwise else None
        for query, timeline in zip(counted(self._videos.values(), "Preparing features"), self._stored, strict=True):
            if not (read := self._store.reader(query) if rowwise else None):
                features = self._store.features(query) if rowwise else transform(self._store.features(query))
                timeline, read = features.timeline, partial(spool.read, spool.add(features.rows))
            self.timelines.append(timeline)
            self._readers.append(read)

    def rows(self, video: int, first: int, stop: int) -> np.ndarray:
        return self._transformed(self._readers[video](slice(int(first), int(stop))))

    def parts(self, wanted: Iterable[tuple[int, int, int]]) -> Iterator[np.ndarray]:
        """The `rows` of each (video, first, stop) in turn, sooner than one call for each would give them."""
        read = (self._readers[video](slice(first, stop)) for video, first, stop in wanted)
        if self._on_reading is None:
            yield from read
        for part in read:
            group, ends = [part], [len(part)]
            while ends[-1] * self.width < _TOGETHER and (more := next(read, None)) is not None:
                group.append(more)
                ends.append(ends[-1] + len(more))
            rows = self._transformed(np.concatenate(group) if len(group) > 1 else part)
            yield from (rows[first:stop] for first, stop in pairwise([0, *ends]))

    def _transformed(self, rows: np.ndarray) -> np.ndarray:
        return self._on_reading(Features(rows, self.stride, len(rows) * self.stride)).rows if self._on_reading else rows

    def features(self, video: int) -> Features:
        """All of a video. A method that needs only a part asks for `rows`."""
        timeline = self.timelines[video]
        return replace(timeline, rows=self.rows(video, 0, len(timeline)))

    def label(self, spans: Mapping[Example, Span]) -> None:
        """Give examples these spans, as if they had come with them."""
        for example, span in spans.items():
            example.query = replace(example.query, spans=(span,))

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
            return (Span(max(0.0, time - half), min(self.timelines[example.video].duration, time + half)),)
        back, ahead = rng.uniform(0.5, 1, 2) if rule == "random" else [0.5 if rule == "halfway" else 1.0] * 2
        return (Span(time - back * (time - previous), time + ahead * (following - time)),)

    def draw_span(self, example: Example, rng: np.random.Generator, rule: BoundRule, length: float = 0.0) -> Span:
        spans = self.spans(example, rng, rule, length)
        return spans[rng.integers(len(spans))]

    def lengths(self) -> np.ndarray:
        """The seconds that each moment lasts; for a timestamp, between the halfway points to its neighbours."""
        return np.array([max((s.length for s in e.query.spans), default=e.between.length / 2) for e in self.examples])

    def _checked(self, query: Query) -> Features:
        features = self._store.features(query)
        self.width = self.width or features.rows.shape[1]
        if (width := features.rows.shape[1]) != self.width:
            others = f"those of {next(iter(self._videos))} have {self.width}"
            raise TimespotError(f"The features of {query.video} have {width} numbers a row, but {others}.")
        return features.timeline


def _time(query: Query) -> float:
    return query.spans[0].centre if query.timestamp is None else query.timestamp


def _neighbours(times: np.ndarray, time: float) -> Span:
    """The nearest other times on either side: two notes at one time describe the same stretch."""
    before, after = int(times.searchsorted(time, "left")) - 1, int(times.searchsorted(time, "right"))
    return Span(float(times[max(before, 0)]), float(times[min(after, len(times) - 1)]))
