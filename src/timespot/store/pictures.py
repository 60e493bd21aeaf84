"""Reading picture rows: all of a video's or, until it is ready, those of its quick pass and of searches since."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from timespot.core.rows import Features, row_count, unit
from timespot.core.spans import Span
from timespot.store.catalogue import Entry
from timespot.store.derived.cache import Cache
from timespot.store.tracks import DamagedTrack, Tracks

_SAMPLED_VIDEOS, _SAMPLED_ROWS = 16, 64


def sparse_rows(numbers: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Some of a video's rows, as records of `row` and `vector`."""
    rows = np.empty(len(numbers), [("row", "<i4"), ("vector", "<f2", vectors.shape[1:])])
    rows["row"], rows["vector"] = numbers, vectors
    return rows


class Pictures:
    """What searches add to a quick pass is kept in the folder `added`, and counts only while that pass is there."""

    def __init__(self, full: Tracks, quick: Tracks, added: Path, stride: Callable[[], float]) -> None:
        self._full, self._quick, self._added, self._stride = full, quick, Cache(added), stride
        self._usual_row, self._lock = lru_cache(1)(self._mean_row), threading.Lock()

    def stamps(self) -> Mapping[str, str]:
        """By content. A coarse video has none, so the rows that searches add to it do not renew its keys."""
        return self._full.stamps()

    def features(self, entry: Entry, stretch: Span | None = None) -> Features:
        """A video's rows, or only those of a stretch of it. A row that a coarse video lacks repeats the nearest."""
        part = stretch if stretch and (stretch.start > 0 or stretch.end < entry.duration) else None

        def excerpt(rows: np.ndarray) -> Features:
            whole = Features(rows, self._stride(), entry.duration, content=entry.fingerprint)
            return whole.excerpt(part) if part else whole

        if entry.coarse and (coarse := self.coarse(entry.fingerprint)) is not None:
            wanted, known = excerpt(np.arange(row_count(entry.duration, self._stride()))), coarse["row"]
            nearest = np.searchsorted((known[:-1] + known[1:]) / 2, wanted.rows)
            return replace(wanted, rows=coarse["vector"][nearest])
        rows = self._full.mapped(entry.fingerprint, verified=not part)  # a checksum reads the whole file
        if rows is not None and rows.dtype == np.float16 and rows.ndim == 2:
            features = excerpt(rows)
            if not part or np.isfinite(features.rows).all():
                return replace(features, rows=np.array(features.rows))  # a copy, so that the file is closed
        raise DamagedTrack(f"The stored features of {entry.path} are damaged or missing. Index it again.")

    def usual_row(self, entries: Sequence[Entry]) -> np.ndarray:
        """The mean of a sample of the videos' unit rows."""
        return self._usual_row(tuple(entry.fingerprint for entry in entries[_spread(len(entries), _SAMPLED_VIDEOS)]))

    def _mean_row(self, contents: tuple[str, ...]) -> np.ndarray:
        means = []
        for content in contents:
            rows = self._full.mapped(content) if (coarse := self.coarse(content)) is None else coarse["vector"]
            if rows is not None:
                means.append(unit(rows[_spread(len(rows), _SAMPLED_ROWS)]).mean(0))
        if not means:
            raise DamagedTrack("The stored features are damaged or missing. Index the videos again.")
        return np.mean(means, axis=0)

    def coarse_contents(self) -> Collection[str]:
        return self._quick.stamps()

    def coarse(self, content: str) -> np.ndarray | None:
        """A video's `sparse_rows`, in order, if it has any."""
        if (quick := self._quick.mapped(content)) is None:
            return None
        return np.array(quick if (added := self._added.get(content)) is None else added)

    def add_coarse(self, content: str, rows: np.ndarray) -> None:
        """Unless the video has been finished or forgotten meanwhile."""
        with self._lock:
            if (known := self.coarse(content)) is not None:
                known = np.concatenate([known, rows])
                unique = known[np.unique(known["row"], return_index=True)[1]]
                self._added.put(content, unique, lambda: self._quick.has(content))

    def drop_spent(self) -> None:
        """Delete the rows that were added to quick passes which are gone."""
        self._added.keep_only(self._quick.stamps())


def _spread(count: int, most: int) -> slice:
    return slice(None, None, -(-count // most))
