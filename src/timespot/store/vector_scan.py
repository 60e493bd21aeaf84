"""FAISS's part in the vector index: segments of one-bit codes (RaBitQ, Gao and Long 2024), which need no training.

On macOS, FAISS and PyTorch each bring an OpenMP, and two of those crash a process. There it runs in a child process.
"""

import io
import pickle
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any, cast

import numpy as np

from timespot.core.errors import TimespotError

Name = Hashable
"""Of a segment that is held in memory."""
_ROTATION_SEED, _QUERY_BITS = 1, 8


class Scanner:
    """A segment is stored as bytes, and its vectors are numbered in the order in which they were added."""

    def __init__(self) -> None:
        import faiss

        self._faiss, self._held = faiss, dict[Name, tuple[np.ndarray, Any]]()
        self._parts = dict[Name, tuple[np.ndarray, Any]]()
        self.selects = tuple(map(int, faiss.__version__.split(".")[:2])) >= (1, 16)

    def extended(self, segment: bytes | None, vectors: np.ndarray) -> bytes:
        """A new segment is centred on its first vectors. FAISS would centre the query too, and so magnify its error."""
        faiss, width = self._faiss, vectors.shape[1]
        if segment is None:
            rotation = faiss.RandomRotationMatrix(width, width)
            rotation.init(_ROTATION_SEED)
            codes = faiss.IndexRaBitQFastScan(width, faiss.METRIC_INNER_PRODUCT)
            codes.qb = _QUERY_BITS
            centre, index = vectors.mean(0), faiss.IndexPreTransform(rotation, codes)
            index.train(np.zeros((1, width), np.float32))
        else:
            centre, index = self._read(segment)
        index.add(vectors - centre)
        return self._written(centre, index)

    def without(self, segment: bytes, numbers: np.ndarray) -> bytes:
        centre, index = self._read(segment)
        index.remove_ids(self._faiss.IDSelectorBatch(numbers))
        return self._written(centre, index)

    def hold(self, name: Name, segment: bytes) -> None:
        self._held[name] = self._read(segment)

    def release(self, names: Sequence[Name]) -> None:
        for name in names:
            self._held.pop(name, None)
            self._parts.pop(name, None)

    def scan(
        self, wanted: Sequence[tuple[Name, np.ndarray | None]], queries: np.ndarray, count: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each segment and the packed bits of the vectors that count, if not all: estimated products and numbers.

        Both are (queries, count). A number is -1 where there are too few.
        """
        found = []
        for name, bits in wanted:
            centre, index = self._held[name]
            products, numbers = (
                index.search(queries, count) if bits is None else self._among(name, bits, queries, count)
            )
            found.append((products + (queries @ centre)[:, None], numbers))
        return found

    def _among(self, name: Name, bits: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """FAISS before 1.16, the last for macOS 14, cannot search a part, so it gets a copy without the rest."""
        faiss, index = self._faiss, self._held[name][1]
        if self.selects:
            return index.search(queries, count, params=faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits)))
        inside = np.unpackbits(bits, count=index.ntotal, bitorder="little")
        if name not in self._parts or not np.array_equal(self._parts[name][0], inside):
            self._parts[name] = inside, faiss.deserialize_index(faiss.serialize_index(index))
            self._parts[name][1].remove_ids(faiss.IDSelectorBatch(np.flatnonzero(inside == 0)))
        products, numbers = self._parts[name][1].search(queries, count)
        return products, np.where(numbers < 0, -1, np.flatnonzero(inside)[numbers])

    def _written(self, centre: np.ndarray, index: Any) -> bytes:
        np.save(segment := io.BytesIO(), centre)
        return segment.getvalue() + self._faiss.serialize_index(index).tobytes()

    def _read(self, segment: bytes) -> tuple[np.ndarray, Any]:
        centre = np.load(stream := io.BytesIO(segment))
        try:
            return centre, self._faiss.deserialize_index(np.frombuffer(segment, np.uint8, offset=stream.tell()))
        except RuntimeError as error:
            raise sqlite3.DatabaseError("a segment is of another version of FAISS") from error


class _InChild:
    """Passes each call to a `Scanner` in a process of its own, which ends with this one."""

    def __init__(self) -> None:
        command, self._lock = [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve()"], threading.Lock()
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)

    def __getattr__(self, method: str) -> Any:
        def call(*arguments: object) -> object:
            assert self._child.stdin and self._child.stdout
            with self._lock:
                try:
                    pickle.dump((method, arguments), self._child.stdin)
                    self._child.stdin.flush()
                    result = pickle.load(self._child.stdout)
                except BaseException as error:  # after a call that was cut short, no reply can be trusted
                    self._child.kill()
                    scanner.cache_clear()
                    if isinstance(error, OSError | EOFError):
                        raise TimespotError("The process that searches the index has stopped. Try again.") from error
                    raise
            if isinstance(result, Exception):
                raise result
            return result

        return call


def serve() -> None:
    own = Scanner()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = getattr(own, method)(*arguments)
        except Exception as error:
            result = error
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.buffer.flush()


IN_CHILD = sys.platform == "darwin"


@cache
def scanner() -> Scanner:
    return cast(Scanner, _InChild()) if IN_CHILD else Scanner()
