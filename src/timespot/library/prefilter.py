"""The coarse half of a search: a FAISS index of each video's keys, in eight bits.

One small index per video and model means that adding or forgetting a video touches nothing else. All are derived:
a missing or damaged one is made again.
"""

import hashlib
import io
import logging
import threading
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import faiss
import numpy as np

from timespot.common.errors import TimespotError
from timespot.common.files import write_bytes
from timespot.common.progress import Progress, silent
from timespot.encoders.text import Text
from timespot.grounders.base import Searchable
from timespot.library.catalogue import Entry
from timespot.library.folder import Damaged, Folder

log = logging.getLogger(__name__)


class Prefilter:
    def __init__(self, folder: Folder, grounder: Searchable) -> None:
        self._folder, self._grounder, self._lock = folder, grounder, threading.Lock()
        self._path = folder.path / "search" / hashlib.sha256(grounder.identity.encode()).hexdigest()[:16]
        self._shards: dict[str, tuple[np.ndarray, Any]] = {}

    def build(self, entries: Sequence[Entry], progress: Progress = silent) -> None:
        """Write the indexes that are missing, without keeping them in memory."""
        missing = [entry for entry in entries if not (self._path / f"{entry.fingerprint}.npz").exists()]
        for number, entry in enumerate(missing):
            progress("Building the search index", number, len(missing))
            with suppress(Damaged):
                self._make(entry)

    def places(self, entries: Sequence[Entry], text: Text, count: int) -> list[tuple[Entry, float]]:
        """The `count` likeliest videos and times, best first."""
        shards, probe = self._load(entries), np.ascontiguousarray(self._grounder.probe(text)[None], np.float32)
        usable = [entry for entry in entries if entry.fingerprint in shards]
        best = faiss.ResultHeap(1, count, keep_max=True)
        for number, entry in enumerate(usable):
            index = shards[entry.fingerprint][1]
            scores, keys = index.search(probe, min(count, index.ntotal))
            best.add_result(scores, keys + (number << 32))
        best.finalize()
        found = [(usable[place >> 32], place & 0xFFFFFFFF) for place in best.I[0].tolist() if place >= 0]
        return [(entry, float(shards[entry.fingerprint][0][key])) for entry, key in found]

    def _load(self, entries: Sequence[Entry]) -> dict[str, tuple[np.ndarray, Any]]:
        with self._lock:
            shards = {}
            for entry in entries:
                try:
                    shards[entry.fingerprint] = self._shards.get(entry.fingerprint) or self._read(entry)
                except Damaged as error:
                    log.warning("%s", error)
            self._shards = shards
            return shards

    def _read(self, entry: Entry) -> tuple[np.ndarray, Any]:
        try:
            with np.load(self._path / f"{entry.fingerprint}.npz") as stored:  # checks its CRC
                return stored["times"], faiss.deserialize_index(stored["index"])
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return self._make(entry)

    def _make(self, entry: Entry) -> tuple[np.ndarray, Any]:
        times, keys = self._grounder.keys(self._folder.features(entry))
        index = faiss.IndexScalarQuantizer(keys.shape[1], faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT)
        index.train(keys)
        index.add(keys)
        content = io.BytesIO()
        np.savez(content, times=times.astype(np.float32), index=faiss.serialize_index(index))
        with suppress(TimespotError):  # a read-only library is searched all the same
            write_bytes(self._path / f"{entry.fingerprint}.npz", content.getvalue())
        return times, index
