"""The vector index: one for the whole library, for each model.

A search scans every key's one-bit code, and then takes the close products of the best few hundred.

No lock is ever taken. Segments only appear and disappear whole, and it does no harm if two hold the same video.
"""

import heapq
import logging
import os
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.progress import Progress, silent
from timespot.store.catalogue import Entry
from timespot.store.derived.segments import PATTERN, BadSegment, Segment, Version, quantised, scan, vectors_of
from timespot.store.tracks import DamagedTrack, discard, is_writable

log = logging.getLogger(__name__)

KeysOf = Callable[[Entry], tuple[np.ndarray, np.ndarray]]
"""Gives a video's times (n,) and vectors (n, width)."""
Stored = Callable[[], Collection[str]]
"""Gives the fingerprints of the videos that the library has now."""
_Found = tuple[list[float], str, float]
"""A key's product with each query, its video and its time."""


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
    segment: int = 1 << 16
    """Keys at which a segment is full."""
    worth_keeping: int = 300
    """Keys. A search that has had to make so many, as a trained model's first does, leaves them for the next."""


EFFORT = Effort()


class Place(NamedTuple):
    video: Entry
    time: float
    product: float


class VectorIndex:
    """The calls take `stamps`: one for each track, which changes when its keys would."""

    def __init__(self, folder: Path, keys_of: KeysOf, stored: Stored) -> None:
        self._folder, self._keys_of, self._stored, self._lock = folder, keys_of, stored, threading.Lock()
        self._segments: dict[Path, Segment] = {}
        self._refused: set[Path] = set()
        self._unsaved: dict[Version, np.ndarray] = {}
        self._denoising: tuple[int, np.ndarray] | None = None
        if is_writable(folder):
            with suppress(OSError):
                os.utime(folder)  # marks it as in use

    def build(self, entries: Sequence[Entry], stamps: Mapping[str, str], progress: Progress = silent) -> None:
        """Store the keys of the videos that it lacks."""
        with self._lock:
            self._complete(entries, stamps, progress, least=1)

    def nearest(
        self, entries: Sequence[Entry], stamps: Mapping[str, str], queries: np.ndarray, count: int
    ) -> list[Place]:
        """For each of the (n, width) queries in turn, the `count` keys with the greatest inner product, best first."""
        videos, queries = {entry.fingerprint: entry for entry in entries}, np.atleast_2d(queries).astype(np.float32)
        versions = {_version(content, stamps) for content in videos}
        least: int | None = EFFORT.worth_keeping
        with self._lock:
            while True:
                self._complete(entries, stamps, silent, least)
                try:
                    found = list(self._from_segments(versions, queries, count))
                    break
                except BadSegment as error:
                    self._refuse(*error.args)
                    least = None  # so that the segments that could be bad run out
            found += self._from_memory(versions, queries, count)
        best = (heapq.nlargest(count, found, key=lambda key: (key[0][way], key[1:])) for way in range(len(queries)))
        return [
            Place(videos[content], time, products[way])
            for way, each in enumerate(best)
            for products, content, time in each
        ]

    def _complete(
        self, entries: Sequence[Entry], stamps: Mapping[str, str], progress: Progress, least: int | None
    ) -> None:
        """Make the keys that are missing. They are saved if there are at `least` so many, and if they can be."""
        self._list_segments()
        self._unsaved = {version: keys for version, keys in self._unsaved.items() if _is_current(version, stamps)}
        wanted = {_version(entry.fingerprint, stamps): entry for entry in sorted(entries, key=lambda entry: entry.id)}
        held = set(self._unsaved).union(*(segment.versions for segment in self._segments.values()))
        missing = [version for version in wanted if version not in held]
        for number, version in enumerate(missing):
            progress("Building the search index", number, len(missing))
            try:
                self._unsaved[version] = quantised(*self._keys_of(wanted[version]))
            except DamagedTrack as error:
                log.warning("%s", error)
            if least and _size(self._unsaved) >= EFFORT.segment and not self._save(stamps):
                least = None
        if least and _size(self._unsaved) >= least:
            self._save(stamps)

    def _list_segments(self) -> None:
        known, self._segments = self._segments, {}
        for path in sorted(set(self._folder.glob(PATTERN)) - self._refused):
            try:
                self._segments[path] = known.get(path) or Segment(path)
            except BadSegment:
                self._refuse(path)

    def _refuse(self, path: Path) -> None:
        self._refused.add(path)
        discard(path)

    def _save(self, stamps: Mapping[str, str]) -> bool:
        """With the segments that are not much larger, so that there are few, and each key is seldom written again."""
        if not is_writable(self._folder):
            return False
        videos, merged = dict(self._unsaved), []
        try:
            _drop(self._folder, lambda version: _is_current(version, stamps), self._stored)
            self._list_segments()
            for segment in sorted(self._segments.values(), key=lambda segment: segment.size):
                if segment.size <= min(2 * _size(videos), EFFORT.segment - _size(videos)):
                    videos |= segment.videos()
                    merged.append(segment.path)
            _write(self._folder, videos, self._stored)
            self._unsaved = {}
            for path in merged:
                path.unlink(missing_ok=True)
        except (TimespotError, OSError, BadSegment) as error:
            log.info("The search index is kept in memory for now: %s", error)
            return False
        self._list_segments()
        return True

    def _from_memory(self, versions: set[Version], queries: np.ndarray, count: int) -> Iterator[_Found]:
        for version in versions & self._unsaved.keys():
            keys = self._unsaved[version]
            products = vectors_of(keys) @ queries.T
            for number in np.unique(np.argsort(-products, axis=0)[:count]):
                yield products[number].tolist(), version[0], float(keys["time"][number])

    def _from_segments(self, versions: set[Version], queries: np.ndarray, count: int) -> Iterator[_Found]:
        wanted, left = {}, versions - self._unsaved.keys()
        for segment in self._segments.values():
            if (mask := np.array([version in left for version in segment.versions])).any():
                wanted[segment] = mask
                left.difference_update(segment.versions)
        for segment, numbers in zip(wanted, self._shortlists(wanted, queries, count), strict=True):
            if len(numbers):
                keys = segment.keys(numbers)
                products = (vectors_of(keys) @ queries.T).tolist()
                yield from zip(products, segment.contents_at(numbers), keys["time"].tolist(), strict=True)

    def _shortlists(self, wanted: dict[Segment, np.ndarray], queries: np.ndarray, count: int) -> list[np.ndarray]:
        """The numbers of the keys in each segment that are worth a close product."""
        length = min(round(EFFORT.shortlist * max(count, EFFORT.fewest)), count + EFFORT.most_spare)
        if sum(segment.counts[mask].sum() for segment, mask in wanted.items()) <= 2 * length:
            return [np.flatnonzero(mask.repeat(segment.counts)) for segment, mask in wanted.items()]
        found = scan(wanted, np.vstack([queries, queries @ self._denoiser()]), length)
        products, numbers = map(np.hstack, zip(*found, strict=True))
        ranks = np.argsort(np.argsort(-products))
        lengths = np.repeat([round(length / EFFORT.shortlist), length], len(queries))  # the plain queries come first
        chosen = np.where(ranks < lengths[:, None], numbers, -1)
        return [np.unique(each[each >= 0]) for each in np.hsplit(chosen, len(wanted))]

    def _denoiser(self) -> np.ndarray:
        """A Wiener filter for queries. Codes err alike in all directions, but the keys differ in only some.

        The filtered query ranks usual keys far better. The plain one is still needed, for a key unlike any other.
        """
        total = sum(segment.size for segment in self._segments.values())
        if self._denoising is None or not 0.8 < total / self._denoising[0] < 1.25:
            step = max(1, total // EFFORT.sample)
            keys = np.concatenate([vectors_of(s.keys(np.arange(0, s.size, step))) for s in self._segments.values()])
            keys -= keys.mean(0)
            covariance = keys.T @ keys
            noise = np.eye(len(covariance), dtype=np.float32) * (EFFORT.noise * covariance.diagonal().mean() + 1e-9)
            self._denoising = total, np.linalg.solve(covariance + noise, covariance)
        return self._denoising[1]


def drop_forgotten(folder: Path, stored: Stored) -> None:
    """Leave no trace in an index of the videos that the library no longer has."""
    contents = stored()
    _drop(folder, lambda version: version[0] in contents, stored)


def _drop(folder: Path, stays: Callable[[Version], bool], stored: Stored) -> None:
    for path in list(folder.glob(PATTERN)):
        with suppress(BadSegment, TimespotError):  # its other videos' keys are then made again
            if all(map(stays, (segment := Segment(path)).versions)):
                continue
            _write(folder, {version: keys for version, keys in segment.videos().items() if stays(version)}, stored)
        path.unlink(missing_ok=True)


def _write(folder: Path, videos: Mapping[Version, np.ndarray], stored: Stored) -> None:
    """`forget` deletes tracks and then looks at the segments. If it misses this one, the check after sees that."""
    contents = stored()
    if videos := {version: keys for version, keys in videos.items() if version[0] in contents}:
        segment = Segment.write(folder, videos)
        if not {content for content, _ in videos} <= set(stored()):
            segment.path.unlink(missing_ok=True)


def _version(content: str, stamps: Mapping[str, str]) -> Version:
    return content, stamps.get(content, "")


def _is_current(version: Version, stamps: Mapping[str, str]) -> bool:
    return version == _version(version[0], stamps)


def _size(videos: Mapping[Version, np.ndarray]) -> int:
    return sum(map(len, videos.values()))
