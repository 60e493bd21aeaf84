"""One model's vector index: a file of keys for each video.

A key is kept twice. Its one-bit code (RaBitQ, Gao and Long 2024), taken about its video's centre, needs no training
and gives a rough product for every key. Its eight-bit levels give a close product for the best few hundred.
"""

# Against libraries, on mixtures of real keys, 1,400 an hour, in CPU time on an EPYC. A query of 15, 150 and 1,000
# hours takes 9, 46 and 177 ms. It holds 0.14 MB an hour, and up to 150 hours finds 99% of the best ten keys.
# - USearch's exact scan in eight bits takes 4 and 35 ms, but reads 1.1 MB an hour for every query.
# - USearch's graph takes 1 ms for 15 hours, but finds 94%, and takes 0.6 s an hour to build, against 0.04.
# - LanceDB's IVF_RQ takes 15 ms for 15 hours and 0.5 s an hour to build, and adds 400 MB to the install.
# - FAISS's RaBitQ takes 12 ms for 150 hours. It needs videos merged into large files, and a child process on macOS.

import logging
import os
import threading
from collections.abc import Callable, Mapping, Sequence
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
_NOISE = 0.5  # the variance of a code's error, as a share of the keys' own
_PLAIN = 0.1  # the share of a query that passes the filter, so that a key unlike any other is still found
_SAMPLED_VIDEOS, _SAMPLED_KEYS = 50, 100


class Place(NamedTuple):
    video: Entry
    time: float
    product: float


class _Codes(NamedTuple):
    """The parts of a video's record that are held in memory."""

    stamp: str
    centre: np.ndarray
    scales: np.ndarray
    bits: np.ndarray
    """(words, keys), since NumPy is quick only along the last axis."""


class VectorIndex:
    """The calls take `stamps`: one for each track, which changes when its keys would."""

    def __init__(self, folder: Path, keys_of: KeysOf, is_stored: Callable[[str], bool]) -> None:
        """`is_stored` says whether the library still has a video, by its fingerprint."""
        self._cache, self._keys_of, self._is_stored, self._lock = Cache(folder), keys_of, is_stored, threading.Lock()
        self._codes: dict[str, _Codes] = {}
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
        with self._lock:
            places, videos = list[Place](), self._loaded(entries, stamps)
            codes = [self._codes[video.fingerprint] for video in videos]
            for query in np.atleast_2d(queries).astype(np.float32) if videos else ():
                filtered = query @ self._denoiser(videos, stamps, len(query))
                shortlist = _shortlist(codes, query, filtered, 2 * count + _SHORTLIST)
                close = [place for at, keys in shortlist for place in self._scored(videos[at], keys, stamps, query)]
                places += sorted(close, key=lambda place: (-place.product, place.video.fingerprint, place.time))[:count]
            return places

    def _record(self, video: Entry, stamps: Mapping[str, str], *, verified: bool = False) -> Any:
        """None unless it is current. The file is open while it lives."""
        rows = self._cache.get(video.fingerprint, verified=verified)
        return rows[0] if rows is not None and rows[0]["stamp"] == stamps.get(video.fingerprint, "") else None

    def _loaded(self, videos: Sequence[Entry], stamps: Mapping[str, str]) -> list[Entry]:
        """Each that has keys, once. Its codes are then in memory."""
        videos = list({video.fingerprint: video for video in videos}.values())
        self._codes = {content: c for content, c in self._codes.items() if c.stamp == stamps.get(content, "")}
        self.build(new := [video for video in videos if video.fingerprint not in self._codes], stamps, verified=False)
        for video in new:
            if (record := self._record(video, stamps)) is not None:
                self._codes[video.fingerprint] = _Codes(*(record[part].copy() for part in _Codes._fields))
        return [video for video in videos if video.fingerprint in self._codes]

    def _scored(self, video: Entry, numbers: np.ndarray, stamps: Mapping[str, str], query: np.ndarray) -> list[Place]:
        if (record := self._record(video, stamps)) is None:  # it has been deleted since its codes were read
            self.build([video], stamps)
            if (record := self._record(video, stamps)) is None:
                return []
        numbers = numbers[numbers < len(record["times"])]  # a coarse video's keys differ when they are made again
        products = _residuals(record, numbers) @ query + record["centre"] @ query
        return [Place(video, *key) for key in zip(record["times"][numbers].tolist(), products.tolist(), strict=True)]

    def _denoiser(self, videos: Sequence[Entry], stamps: Mapping[str, str], width: int) -> np.ndarray:
        """A Wiener filter for queries. Codes err alike in all directions, but the keys differ in only some."""
        if self._filter is None or len(videos) > 2 * self._filter[0]:
            covariance, plain = np.zeros((width, width), np.float32), np.eye(width, dtype=np.float32)
            for video in videos[:: 1 + len(videos) // _SAMPLED_VIDEOS]:
                if (record := self._record(video, stamps)) is not None:
                    sample = _residuals(record, slice(None, None, 1 + len(record["times"]) // _SAMPLED_KEYS))
                    covariance += sample.T @ sample
            wiener = np.linalg.solve(covariance + plain * (_NOISE * covariance.diagonal().mean() + 1e-9), covariance)
            self._filter = len(videos), _PLAIN * plain + (1 - _PLAIN) * wiener
        return self._filter[1]


def _shortlist(
    videos: Sequence[_Codes], query: np.ndarray, filtered: np.ndarray, length: int
) -> list[tuple[int, np.ndarray]]:
    """The keys with the best rough products: each video's place in the list, and the numbers of its own."""
    left, planes, weights = filtered @ _rotation(len(query)), [], np.empty(_QUERY_BITS, np.float32)
    for plane in range(_QUERY_BITS):  # as a weighted sum of signs, so that products come from counting bits
        planes.append(_signs(left))
        weights[plane] = np.abs(left).mean()
        left = left - np.copysign(weights[plane], left)
    signs, most, rough = np.array(planes)[:, :, None], weights.sum() * len(query), []
    for codes in videos:
        differing = np.bitwise_count(signs ^ codes.bits).sum(1, np.uint16)
        rough.append((most - 2 * weights @ differing) * codes.scales + query @ codes.centre)
    firsts = np.cumsum([0, *map(len, rough)])
    best = np.argpartition(-np.concatenate(rough), min(length, firsts[-1]) - 1)[:length]
    owners = firsts.searchsorted(best, side="right") - 1
    return [(owner, best[owners == owner] - firsts[owner]) for owner in np.unique(owners)]


def _encode(stamp: str, times: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """A video's keys, as one record."""
    centre = vectors.sum(0, np.float32) / max(len(vectors), 1)
    residuals = vectors.astype(np.float32) - centre
    turned, steps = residuals @ _rotation(len(centre)), np.abs(residuals).max(1) / 127 + 1e-12
    parts = {"stamp": np.array(stamp, "U64"), "centre": centre, "times": times.astype(np.float64)}
    parts |= {"scales": np.square(turned).sum(1) / (np.abs(turned).sum(1) + 1e-12), "bits": _signs(turned).T}
    parts |= {"steps": steps, "levels": np.rint(residuals / steps[:, None]).astype(np.int8)}
    return np.array([tuple(parts.values())], [(name, part.dtype, part.shape) for name, part in parts.items()])


def _residuals(record: Any, numbers: np.ndarray | slice) -> np.ndarray:
    return record["levels"][numbers] * record["steps"][numbers, None]


def _signs(vectors: np.ndarray) -> np.ndarray:
    """In words of 64 bits."""
    padding = [(0, 0)] * (vectors.ndim - 1) + [(0, -vectors.shape[-1] % 64)]
    return np.packbits(np.pad(vectors >= 0, padding), axis=-1).view("<u8")


@cache
def _rotation(width: int) -> np.ndarray:
    """The same on every machine: NumPy has frozen this generator, and the signs make the factor unique."""
    turn, triangle = np.linalg.qr(np.random.RandomState(1).standard_normal((width, width)))
    return (turn * np.sign(triangle.diagonal())).astype(np.float32)
