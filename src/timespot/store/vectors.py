"""The vector index: a FAISS index of each video's keys, in eight bits.

One small index per video and model means that adding or forgetting a video touches nothing else. All
are derived: a missing or damaged one is made again.
"""

import io
import logging
import threading
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import faiss
import numpy as np

from timespot.common.errors import TimespotError
from timespot.common.files import write_bytes
from timespot.common.progress import Progress
from timespot.store.catalogue import Entry
from timespot.store.folder import DamagedTrack

log = logging.getLogger(__name__)


class Place(NamedTuple):
    video: Entry
    time: float
    product: float


class _Shard(NamedTuple):
    """One video's keys, and the time that each stands for."""

    times: np.ndarray
    keys: Any


class VectorIndex:
    """`keys_of` gives a video's times (n,) and vectors (n, width). `stamps` change when those do."""

    def __init__(
        self,
        folder: Path,
        keys_of: Callable[[Entry], tuple[np.ndarray, np.ndarray]],
        stamps: dict[str, str] | None = None,
    ) -> None:
        self._stamps = stamps or {}
        self._folder, self._keys_of, self._lock = folder, keys_of, threading.Lock()
        self._shards: dict[str, _Shard] = {}

    def build(self, entries: Sequence[Entry], progress: Progress) -> None:
        """Write the indexes that are missing, without keeping them in memory."""
        missing = [entry for entry in entries if not self._path(entry).exists()]
        for number, entry in enumerate(missing):
            progress("Building the search index", number, len(missing))
            with suppress(DamagedTrack):
                self._make(entry)

    def nearest(self, entries: Sequence[Entry], query_vector: np.ndarray, count: int) -> list[Place]:
        """The places of the `count` keys with the greatest inner product, best first."""
        shards, query = self._load(entries), np.ascontiguousarray(query_vector[None], np.float32)
        usable = [entry for entry in entries if entry.fingerprint in shards]
        best = faiss.ResultHeap(1, count, keep_max=True)
        for number, entry in enumerate(usable):
            index = shards[entry.fingerprint].keys
            scores, keys = index.search(query, min(count, index.ntotal))
            best.add_result(scores, keys + (number << 32))  # the video in the upper half, the key in the lower
        best.finalize()
        ranked = zip(best.I[0].tolist(), best.D[0].tolist(), strict=True)
        found = [(usable[place >> 32], place & 0xFFFFFFFF, product) for place, product in ranked if place >= 0]
        return [Place(entry, float(shards[entry.fingerprint].times[key]), product) for entry, key, product in found]

    def _path(self, entry: Entry) -> Path:
        return self._folder / f"{entry.fingerprint}.npz"

    def _load(self, entries: Sequence[Entry]) -> dict[str, _Shard]:
        with self._lock:
            shards = {}
            for entry in entries:
                try:
                    shards[entry.fingerprint] = self._shards.get(entry.fingerprint) or self._read(entry)
                except DamagedTrack as error:
                    log.warning("%s", error)
            self._shards = shards
            return shards

    def _read(self, entry: Entry) -> _Shard:
        try:
            with np.load(self._path(entry)) as stored:  # checks its CRC
                if stored.get("stamp", "") == self._stamps.get(entry.fingerprint, ""):
                    return _Shard(stored["times"], faiss.deserialize_index(stored["index"]))
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            pass
        return self._make(entry)

    def _make(self, entry: Entry) -> _Shard:
        times, keys = self._keys_of(entry)
        index = faiss.IndexScalarQuantizer(keys.shape[1], faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT)
        index.train(keys)
        index.add(keys)
        content, stamp = io.BytesIO(), self._stamps.get(entry.fingerprint, "")
        np.savez(content, times=times.astype(np.float32), index=faiss.serialize_index(index), stamp=stamp)
        with suppress(TimespotError):  # a read-only library is searched all the same
            write_bytes(self._path(entry), content.getvalue())
        return _Shard(times, index)
