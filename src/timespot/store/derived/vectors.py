"""One model's vector index: a file of keys for each video.

A key is kept twice. Its one-bit code (RaBitQ, Gao and Long 2024), taken about its video's centre, needs no training
and gives a rough product for every key, first with one bit of the query and then, for the best, with three. Its
eight-bit levels give a close product for the best few hundred.
"""

# Not USearch or LanceDB: they take more memory, and their indexes far longer to build, while the query that they
# would speed up is a small part of a search. The benchmark `vector_stores` compares them.

import logging
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from timespot.core.progress import Progress, silent
from timespot.store.catalogue import Entry
from timespot.store.derived.cache import Cache
from timespot.store.tracks import DamagedTrack, is_writable

log = logging.getLogger(__name__)

KeysOf = Callable[[Entry], tuple[np.ndarray, np.ndarray]]
"""Gives a video's times (n,) and vectors (n, width)."""

_SHORTLIST = 300  # keys that get a close product, beyond twice those wanted
_QUERY_BITS = 3
_SIEVED, _SIEVED_SHARE = 20, 0.02  # keys that meet all those bits: times the shortlist, or of all if that is more
_SHELF = 32  # videos whose codes are scanned as one array
_NOISE = 0.5  # the variance of a code's error, as a share of the keys' own
_PLAIN = 0.1  # the share of a query that passes the filter, so that a key unlike any other is still found
_SAMPLED_VIDEOS, _SAMPLED_KEYS = 50, 100


class Place(NamedTuple):
    video: Entry
    time: float
    product: float


class _Shelf(NamedTuple):
    """The parts of some videos' records that are held in memory."""

    stamps: dict[str, str]
    """By fingerprint, in the order of the rest."""
    counts: np.ndarray
    centres: np.ndarray
    scales: np.ndarray
    bits: np.ndarray
    """(words, keys), since NumPy is quick only along the last axis."""

    @classmethod
    def of(cls, records: Mapping[str, Any]) -> "_Shelf":
        stamps, centres, scales, bits = ([r[part] for r in records.values()] for part in _HELD)
        arrays = np.array(list(map(len, scales))), np.stack(centres), np.concatenate(scales), np.concatenate(bits, 1)
        return cls(dict(zip(records, map(str, stamps), strict=True)), *arrays)


_HELD = "stamp", "centre", "scales", "bits"


class VectorIndex:
    """The calls take `stamps`: one for each track, which changes when its keys would."""

    def __init__(self, folder: Path, keys_of: KeysOf, is_stored: Callable[[str], bool]) -> None:
        """`is_stored` says whether the library still has a video, by its fingerprint."""
        self._cache, self._keys_of, self._is_stored, self._lock = Cache(folder), keys_of, is_stored, threading.Lock()
        self._shelves: list[_Shelf] = []
        self._filter: tuple[int, np.ndarray] | None = None
        with suppress(OSError):
            if is_writable(folder):
                os.utime(folder)  # marks it as in use

    def build(
        self, entries: Sequence[Entry], stamps: Mapping[str, str], progress: Progress = silent, *, verified: bool = True
    ) -> None:
        """Store the keys of the videos that it lacks."""
        missing = [entry for entry in entries if self._record(entry, stamps, verified=verified) is None]
        for number, entry in enumerate(missing):
            progress("Building the search index", number, len(missing))
            try:
                record = _encode(stamps.get(entry.fingerprint, ""), *self._keys_of(entry))
                self._cache.put(entry.fingerprint, record, partial(self._is_stored, entry.fingerprint))
            except DamagedTrack as error:
                if self._is_stored(entry.fingerprint):  # else it has been forgotten meanwhile
                    log.warning("%s", error)

    def nearest(
        self, entries: Sequence[Entry], stamps: Mapping[str, str], queries: np.ndarray, count: int
    ) -> list[Place]:
        """For each of the (n, width) queries in turn, the `count` keys with the greatest inner product, best first."""
        places, videos = list[Place](), {video.fingerprint: video for video in entries}
        with self._lock:
            if not (shelves := self._loaded(videos, stamps)):
                return []
            denoiser = self._denoiser(list(videos.values()), stamps, queries.shape[-1])
        for query in np.atleast_2d(queries).astype(np.float32):
            shortlist = _shortlist(shelves, videos, query, query @ denoiser, 2 * count + _SHORTLIST)
            close = [place for at, keys in shortlist.items() for place in self._scored(videos[at], keys, stamps, query)]
            places += sorted(close, key=lambda place: (-place.product, place.video.fingerprint, place.time))[:count]
        return places

    def _record(self, video: Entry, stamps: Mapping[str, str], *, verified: bool = False) -> Any:
        """None unless it is current. The file is open while it lives."""
        rows = self._cache.get(video.fingerprint, verified=verified)
        return rows[0] if rows is not None and rows[0]["stamp"] == stamps.get(video.fingerprint, "") else None

    def _loaded(self, videos: Mapping[str, Entry], stamps: Mapping[str, str]) -> list[_Shelf]:
        """The shelves that hold any of them."""
        shelves = [each for each in self._shelves if all(stamps.get(c, "") == s for c, s in each.stamps.items())]
        held = {content for shelf in shelves for content in shelf.stamps}
        self.build(new := [video for content, video in videos.items() if content not in held], stamps, verified=False)
        for first in range(0, len(new), _SHELF):
            records = {video.fingerprint: self._record(video, stamps) for video in new[first : first + _SHELF]}
            if records := {content: record for content, record in records.items() if record is not None}:
                shelves.append(_Shelf.of(records))
        self._shelves = shelves
        return [shelf for shelf in shelves if not videos.keys().isdisjoint(shelf.stamps)]

    def _scored(self, video: Entry, numbers: list[int], stamps: Mapping[str, str], query: np.ndarray) -> list[Place]:
        if (record := self._record(video, stamps)) is None:  # it has been deleted since its codes were read
            self.build([video], stamps)
            if (record := self._record(video, stamps)) is None:
                return []
        times, levels, steps, base = record["times"], record["levels"], record["steps"], query.dot(record["centre"])
        stored = (n for n in numbers if n < len(times))  # a coarse video's keys differ when they are made again
        return [Place(video, float(times[n]), float(query.dot(levels[n]) * steps[n] + base)) for n in stored]

    def _denoiser(self, videos: Sequence[Entry], stamps: Mapping[str, str], width: int) -> np.ndarray:
        """A Wiener filter for queries. Codes err alike in all directions, but the keys differ in only some."""
        if self._filter is None or len(videos) > 2 * self._filter[0]:
            covariance, plain = np.zeros((width, width), np.float32), np.eye(width, dtype=np.float32)
            for video in videos[:: 1 + len(videos) // _SAMPLED_VIDEOS]:
                if (record := self._record(video, stamps)) is not None:
                    every = 1 + len(record["times"]) // _SAMPLED_KEYS
                    sample = record["levels"][::every] * record["steps"][::every, None]
                    covariance += sample.T @ sample
            wiener = np.linalg.solve(covariance + plain * (_NOISE * covariance.diagonal().mean() + 1e-9), covariance)
            self._filter = len(videos), _PLAIN * plain + (1 - _PLAIN) * wiener
        return self._filter[1]


def _shortlist(
    shelves: Sequence[_Shelf], wanted: Container[str], query: np.ndarray, filtered: np.ndarray, length: int
) -> dict[str, list[int]]:
    """The wanted videos' keys with the best rough products: their numbers, by fingerprint."""
    left, planes = filtered @ _rotation(len(query)), list[tuple[np.ndarray, np.float32]]()
    for _ in range(_QUERY_BITS):  # as a weighted sum of signs, so that products come from counting bits
        planes.append((_signs(left), weight := np.abs(left).mean(dtype=np.float32)))
        left = left - np.copysign(weight, left)

    def products(bits: np.ndarray, signs: np.ndarray, weight: np.float32) -> np.ndarray:
        differing = np.zeros(bits.shape[1], np.uint16)
        for word, sign in zip(bits, signs, strict=True):
            differing += np.bitwise_count(word ^ sign)
        return weight * len(query) - 2 * weight * differing

    rough = []
    for shelf in shelves:
        bases = np.where([content in wanted for content in shelf.stamps], shelf.centres @ query, -np.inf)
        rough.append(products(shelf.bits, *planes[0]) * shelf.scales + bases.repeat(shelf.counts))
    firsts, every = np.cumsum([0, *map(len, rough)]), np.concatenate(rough)
    sieved = _best(every, max(_SIEVED * length, int(_SIEVED_SHARE * len(every))))
    parts = list(zip(shelves, np.split(sieved, sieved.searchsorted(firsts[1:-1])), firsts, strict=False))
    bits = np.concatenate([shelf.bits.take(keys - first, 1) for shelf, keys, first in parts], 1)
    scales = np.concatenate([shelf.scales[keys - first] for shelf, keys, first in parts])
    best = sieved[_best(every[sieved] + scales * sum(products(bits, *plane) for plane in planes[1:]), length)]

    contents, found = [content for shelf in shelves for content in shelf.stamps], defaultdict(list)
    starts = np.append(0, np.concatenate([shelf.counts for shelf in shelves]).cumsum())
    owners = starts.searchsorted(best, side="right") - 1
    for owner, number in zip(owners.tolist(), (best - starts[owners]).tolist(), strict=True):
        found[contents[owner]].append(number)
    return found


def _best(values: np.ndarray, count: int) -> np.ndarray:
    """The rising places of about so many of the greatest, by a sample if they are thousands. None is minus infinity."""
    sample, least = values[:: (every := 1 + count // 2000)], np.finfo(values.dtype).min
    if (rank := count // every) < len(sample):
        least = max(least, np.partition(sample, -rank)[-rank])
    return np.flatnonzero(values >= least)


def _encode(stamp: str, times: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """A video's keys, as one record."""
    centre = vectors.sum(0, np.float32) / max(len(vectors), 1)
    residuals = vectors.astype(np.float32) - centre
    turned, steps = residuals @ _rotation(len(centre)), np.abs(residuals).max(1) / 127 + 1e-12
    parts = {"stamp": np.array(stamp, "U64"), "centre": centre, "times": times.astype(np.float64)}
    parts |= {"scales": np.square(turned).sum(1) / (np.abs(turned).sum(1) + 1e-12), "bits": _signs(turned).T}
    parts |= {"steps": steps, "levels": np.rint(residuals / steps[:, None]).astype(np.int8)}
    return np.array([tuple(parts.values())], [(name, part.dtype, part.shape) for name, part in parts.items()])


def _signs(vectors: np.ndarray) -> np.ndarray:
    """In words of 64 bits."""
    padding = [(0, 0)] * (vectors.ndim - 1) + [(0, -vectors.shape[-1] % 64)]
    return np.packbits(np.pad(vectors >= 0, padding), axis=-1).view("<u8")


@cache
def _rotation(width: int) -> np.ndarray:
    """The same on every machine: NumPy has frozen this generator, and the signs make the factor unique."""
    turn, triangle = np.linalg.qr(np.random.RandomState(1).standard_normal((width, width)))
    return (turn * np.sign(triangle.diagonal())).astype(np.float32)
