"""The videos of a training set, of which memory holds only the rows that are asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.progress import preparing
from timespot.core.rows import Features, RowReader
from timespot.research.datasets.query import Query
from timespot.research.training.spool import Spool

Transform = Callable[[Features], Features]


@dataclass(frozen=True)
class Storage:
    seek: Callable[[Query], RowReader | None] = lambda _: None
    """A reader for parts of a video, where its file allows that."""
    folder: Path | None = None
    """For the working copy of the other videos."""


class TrainingVideos:
    """`videos` has one query about each. All are read once here, which finds a bad file before training starts."""

    def __init__(self, videos: Sequence[Query], load: Callable[[Query], Features], storage: Storage) -> None:
        self._videos, self._load, self._storage = videos, load, storage
        self._transform: Transform | None = None
        self._stored: list[Features] = []
        self.width = 0
        for query in self._each("Checking features"):
            features = load(query)
            self.width = self.width or features.rows.shape[1]
            if features.rows.shape[1] != self.width:
                widths = f"{features.rows.shape[1]} numbers a row, but those of {videos[0].video} have {self.width}"
                raise TimespotError(f"The features of {query.video} have {widths}.")
            self._stored.append(features.timeline)
        self.timelines = self._stored
        """Each video's rows and times, as the transform in use leaves them."""
        self._readers: list[RowReader] = [partial(self._from_whole, query) for query in videos]

    def use(self, transform: Transform, *, rowwise: bool = False) -> None:
        """From now on, give rows as `transform` leaves them.

        If it is `rowwise`, so that no row depends on another, they are read from the user's files where possible.
        Otherwise each video is transformed once, into a working copy.
        """
        if transform == self._transform:
            return
        self._transform, self.timelines, self._readers = transform, [], []
        spool = Spool(self._storage.folder)
        for query, timeline in zip(self._each("Preparing features"), self._stored, strict=True):
            if rowwise and (read := self._storage.seek(query)):
                self.timelines.append(timeline)
                self._readers.append(partial(_transformed, read, timeline, transform))
            else:
                features = transform(self._load(query))
                self.timelines.append(features.timeline)
                self._readers.append(partial(spool.read, spool.add(features.rows)))

    def rows(self, video: int, first: int, stop: int) -> np.ndarray:
        return self._readers[video](slice(int(first), int(stop)))

    def _from_whole(self, query: Query, rows: slice) -> np.ndarray:
        return self._load(query).rows[rows]

    def _each(self, label: str) -> Iterator[Query]:
        with preparing(label, announced=False) as progress:
            for done, query in enumerate(self._videos):
                progress(label, done, len(self._videos))
                yield query


def _transformed(read: RowReader, timeline: Features, transform: Transform, rows: slice) -> np.ndarray:
    return transform(replace(timeline, rows=read(rows))).rows
