"""The vector index: one for the whole library, for each model. It is derived, and made again if damaged.

A search scans every key's one-bit code, and then takes the close products of the best few hundred.
"""

import heapq
import logging
import os
import sqlite3
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from timespot.core.progress import Progress, silent
from timespot.store.catalogue import Entry
from timespot.store.tracks import DamagedTrack
from timespot.store.vector_file import FILE_NAME, KEY_BITS, Held, Keys, Snapshot, VectorFile
from timespot.store.vector_scan import Scanner, scanner

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Effort:
    """`benchmarks/search.py` shows what it finds."""

    shortlist: float = 6.0
    """Keys that get a close product, for each that is wanted: from the filtered query. The plain one adds one each."""
    fewest: int = 40
    """So many count as wanted, at least."""
    most_spare: int = 2000
    """Beyond those wanted."""
    noise: float = 0.5
    """The variance of a code's error, as a share of the keys' own."""
    sample: int = 3000
    """Keys from which their covariance is taken."""
    batch: int = 20_000
    """Keys that are added at once."""


EFFORT = Effort()


class Place(NamedTuple):
    video: Entry
    time: float
    product: float


class VectorIndex:
    """`keys_of` gives a video's times (n,) and vectors (n, width). What a read-only file lacks is kept in memory."""

    def __init__(self, folder: Path, keys_of: Callable[[Entry], tuple[np.ndarray, np.ndarray]]) -> None:
        self._keys_of, self._lock = keys_of, threading.RLock()
        with suppress(OSError):
            os.utime(folder)  # marks it as in use
        self._parts = [_Part(VectorFile(folder / FILE_NAME)), _Part(VectorFile(None))]

    def build(self, entries: Sequence[Entry], stamps: Mapping[str, str], progress: Progress = silent) -> None:
        """Add the videos that it lacks. `stamps` has one for each track, which changes when its keys would."""
        self._mending(lambda: self._build(entries, stamps, progress))

    def nearest(
        self, entries: Sequence[Entry], stamps: Mapping[str, str], queries: np.ndarray, count: int
    ) -> list[Place]:
        """For each of the (n, width) queries in turn, the `count` keys with the greatest inner product, best first."""
        videos, queries = {entry.fingerprint: entry for entry in entries}, np.atleast_2d(queries).astype(np.float32)

        def search() -> list[Place]:
            self._build(entries, stamps, silent)
            stored, spare = (part.current(videos, stamps) for part in self._parts)
            wanted = zip(self._parts, (stored, spare - stored), strict=True)
            found = [part.nearest(contents, queries, count) for part, contents in wanted if contents]
            best = (heapq.nlargest(count, chain(*each)) for each in zip(*found, strict=True))
            return [Place(videos[content], time, product) for each in best for product, content, time in each]

        return self._mending(search)

    def _mending(self, work: Callable[[], T]) -> T:
        """If the file is damaged, it is begun again, and so is the work."""
        with self._lock:
            try:
                return work()
            except sqlite3.DatabaseError:
                self._start_again()
                return work()

    def _build(self, entries: Sequence[Entry], stamps: Mapping[str, str], progress: Progress) -> None:
        videos = {entry.fingerprint: entry for entry in entries}
        for part in self._parts:
            part.refresh()
        held = set[str]().union(*(part.current(videos, stamps) for part in self._parts))
        missing = [videos[content] for content in videos.keys() - held]
        for batch in self._batches(sorted(missing, key=lambda entry: entry.id), stamps, progress):
            try:
                self._parts[0].file.add(batch)
            except (sqlite3.OperationalError, OSError):  # a read-only library is searched all the same
                self._parts[1].file.add(batch)
        for part in self._parts if missing else ():
            part.refresh()

    def _batches(self, entries: Sequence[Entry], stamps: Mapping[str, str], progress: Progress) -> Iterator[list[Keys]]:
        batch, count = list[Keys](), 0
        for number, entry in enumerate(entries):
            progress("Building the search index", number, len(entries))
            try:
                times, vectors = self._keys_of(entry)
            except DamagedTrack as error:
                log.warning("%s", error)
                continue
            batch.append(Keys(entry.fingerprint, stamps.get(entry.fingerprint, ""), times, vectors.astype(np.float32)))
            if (count := count + len(times)) >= EFFORT.batch:
                yield batch
                batch, count = [], 0
        if batch:
            yield batch

    def _start_again(self) -> None:
        path = self._parts[0].file.path
        try:
            assert path
            path.unlink(missing_ok=True)
        except OSError:
            path = None
        self._parts[0] = _Part(VectorFile(path))


def remove_videos(derived: Path, contents: Sequence[str]) -> None:
    """From every model's index."""
    for path in derived.glob(f"*/{FILE_NAME}") if contents else ():
        try:
            VectorFile(path).remove(contents)
        except sqlite3.DatabaseError:
            path.unlink(missing_ok=True)


class _Part:
    """A file, and what is kept in memory to search it."""

    def __init__(self, file: VectorFile) -> None:
        self.file, self._versions, self._videos = file, dict[int, str](), dict[str, Held]()
        self._by_segment: dict[int, list[Held]] = {}
        self._scanner: Scanner | None = None
        self._loaded: set[tuple[int, str]] = set()
        self._denoising: tuple[int, np.ndarray] | None = None

    def refresh(self) -> None:
        with self.file.reading() as snapshot:
            self._follow(snapshot)

    def current(self, contents: Collection[str], stamps: Mapping[str, str]) -> set[str]:
        videos = self._videos
        return {each for each in contents if each in videos and videos[each].stamp == stamps.get(each, "")}

    def nearest(self, contents: set[str], queries: np.ndarray, count: int) -> list[list[tuple[float, str, float]]]:
        """For each query: products, videos and times."""
        with self.file.reading() as snapshot:
            self._follow(snapshot)
            videos = [self._videos[content] for content in contents if content in self._videos]
            shortlist = min(round(EFFORT.shortlist * max(count, EFFORT.fewest)), count + EFFORT.most_spare)
            if not videos:
                return [[] for _ in queries]
            if (total := sum(video.count for video in videos)) <= 2 * shortlist:
                ids = _key_ids(videos, np.arange(total))
            else:
                ids = self._scan(
                    snapshot, contents, np.vstack([queries, queries @ self._denoiser(snapshot)]), shortlist
                )
            ids, times, vectors = snapshot.keys(ids)
        names = {video.number: video.content for video in videos}
        return [
            [
                (float(products[k]), names[int(ids[k]) >> KEY_BITS], float(times[k]))
                for k in np.argsort(-products)[:count]
            ]
            for products in queries @ vectors.T
        ]

    def _follow(self, snapshot: Snapshot) -> None:
        if (versions := snapshot.versions()) != self._versions:
            self._versions, self._videos = versions, {video.content: video for video in snapshot.videos()}
            self._by_segment = defaultdict(list)
            for video in self._videos.values():
                self._by_segment[video.segment].append(video)

    def _scan(self, snapshot: Snapshot, contents: set[str], queries: np.ndarray, count: int) -> np.ndarray:
        """The ids of the `count` best keys by their codes, for each filtered query; fewer for the plain ones before."""
        wanted, segments = [], []
        for segment, videos in self._by_segment.items():
            counts, inside = np.array([v.count for v in videos]), np.array([v.content in contents for v in videos])
            if inside.any():
                bits = None if inside.all() else np.packbits(inside.repeat(counts), bitorder="little")
                wanted.append((self._held(snapshot, segment), bits))
                segments.append(videos)
        products, ids = [], []
        for (rough, numbers), videos in zip(scanner().scan(wanted, queries, count), segments, strict=True):
            products.append(np.where(numbers < 0, -np.inf, rough))
            ids.append(np.where(numbers < 0, -1, _key_ids(videos, numbers)))
        best = np.take_along_axis(np.hstack(ids), np.argsort(-np.hstack(products))[:, :count], 1)
        best[: len(best) // 2, round(count / EFFORT.shortlist) :] = -1
        return np.unique(best[best >= 0])

    def _held(self, snapshot: Snapshot, segment: int) -> tuple[int, str]:
        """The name under which the scanner has a segment as it is now."""
        if self._scanner is not scanner():
            self._scanner, self._loaded = scanner(), set()
            weakref.finalize(self, _release, self._scanner, self._loaded).atexit = False
        if (name := (id(self), self._versions[segment])) not in self._loaded:
            stale = [each for each in self._loaded if each[1] not in self._versions.values()]
            self._scanner.release(stale)
            self._loaded.difference_update(stale)
            self._scanner.hold(name, snapshot.codes(segment))
            self._loaded.add(name)
        return name

    def _denoiser(self, snapshot: Snapshot) -> np.ndarray:
        """A Wiener filter for queries. Codes err alike in all directions, but the keys differ in only some.

        The filtered query ranks usual keys far better. The plain one is still needed, for a key unlike any other.
        """
        videos = list(self._videos.values())
        total = sum(video.count for video in videos)
        if self._denoising is None or not 0.8 < total / self._denoising[0] < 1.25:
            chosen = np.unique(np.linspace(0, total - 1, EFFORT.sample).astype(int))
            keys = snapshot.keys(_key_ids(videos, chosen))[2]
            keys -= keys.mean(0)
            covariance = keys.T @ keys
            noise = np.eye(len(covariance), dtype=np.float32) * (EFFORT.noise * covariance.diagonal().mean() + 1e-9)
            self._denoising = total, np.linalg.solve(covariance + noise, covariance)
        return self._denoising[1]


def _key_ids(videos: Sequence[Held], numbers: np.ndarray) -> np.ndarray:
    """The ids of keys that are numbered straight through these videos."""
    counts = np.array([video.count for video in videos])
    firsts = counts.cumsum() - counts
    places = firsts.searchsorted(numbers, side="right") - 1
    return (np.array([video.number for video in videos])[places] << KEY_BITS) + numbers - firsts[places]


def _release(holder: Scanner, names: set[tuple[int, str]]) -> None:
    with suppress(Exception):
        holder.release(list(names))
