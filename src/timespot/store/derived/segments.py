"""The files of a vector index. Each holds the keys of some videos, and is written whole and never changed.

A key is there twice: in eight bits, which give a close product, and as a one-bit code (RaBitQ, Gao and Long 2024),
which needs no training, and from which FAISS gives rough products for a whole segment at once.
"""

import os
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from timespot.core.processes import Child
from timespot.store.tracks import mapped_rows, write_rows

T = TypeVar("T")
Version = tuple[str, str]
"""A video's fingerprint, and the stamp of the track from which its keys were made."""

PATTERN = "*.segment"
IN_CHILD = sys.platform == "darwin"
"""There FAISS and PyTorch each bring an OpenMP, and two of those crash a process."""
_QUERY_BITS = 8
_AT_ONCE = 8192  # keys that are turned into floats
_SELECTS_SINCE = 1, 16
"""The FAISS that can search a part of an index. It has no build for macOS 14."""


class BadSegment(Exception):
    """The file at `args[0]` is gone or damaged, or is of another version of FAISS."""


def quantised(times: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Keys as they are kept: records of `time`, and of a `scale` by which the `levels` give the vector."""
    vectors = vectors.astype(np.float32)
    keys = np.empty(len(times), [("time", "<f8"), ("scale", "<f4"), ("levels", "i1", vectors.shape[1:])])
    keys["time"], keys["scale"] = times, np.maximum(np.abs(vectors).max(1), 1e-12) / 127
    keys["levels"] = np.rint(vectors / keys["scale"][:, None])
    return keys


def vectors_of(keys: np.ndarray) -> np.ndarray:
    return keys["levels"] * keys["scale"][:, None]


class Segment:
    """Its keys are numbered straight through its videos. The file is open only while it is read."""

    def __init__(self, path: Path) -> None:
        self.path, record = path, _record(path)
        self.versions: list[Version] = [(content, stamp) for content, stamp in record["versions"].tolist()]
        self.counts = np.array(record["counts"])
        self.size = len(record["keys"])
        if zlib.crc32(record["versions"].tobytes() + self.counts.tobytes()) != record["checksums"][0]:
            raise BadSegment(path)

    @classmethod
    def write(cls, folder: Path, videos: Mapping[Version, np.ndarray]) -> Self:
        """As one record, under a name that no other has had."""
        keys, versions = np.concatenate(list(videos.values())), np.array(list(videos))
        counts, (centre, codes) = np.array(list(map(len, videos.values()))), _with_faiss(_encode, keys)
        checksums = np.array([zlib.crc32(versions.tobytes() + counts.tobytes()), zlib.crc32(codes.data)], "<u4")
        parts = {"versions": versions, "counts": counts, "checksums": checksums, "centre": centre}
        parts |= {"codes": codes, "keys": keys}
        record = np.array([tuple(parts.values())], [(name, part.dtype, part.shape) for name, part in parts.items()])
        write_rows(path := folder / PATTERN.replace("*", os.urandom(12).hex()), record)
        return cls(path)

    def keys(self, numbers: np.ndarray) -> np.ndarray:
        return np.array(_record(self.path)["keys"][numbers])

    def videos(self) -> dict[Version, np.ndarray]:
        """Each one's keys."""
        if mapped_rows(self.path) is None:  # else damage would be copied under a new checksum
            raise BadSegment(self.path)
        return dict(zip(self.versions, np.split(self.keys(np.arange(self.size)), self.counts.cumsum()), strict=False))

    def contents_at(self, numbers: np.ndarray) -> Iterator[str]:
        """The video that each of those keys belongs to."""
        return (self.versions[place][0] for place in self.counts.cumsum().searchsorted(numbers, side="right"))


def _record(path: Path) -> Any:
    if (rows := mapped_rows(path, verified=False)) is None:
        raise BadSegment(path)
    return rows[0]


def scan(wanted: Mapping[Segment, np.ndarray], queries: np.ndarray, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each segment, the rough products and numbers of its best keys, among the videos that its mask has.

    Both are (queries, count). A number is -1 where there are too few.
    """
    bits = (np.packbits(mask.repeat(each.counts), bitorder="little") for each, mask in wanted.items())
    parts = [(each.path, None if mask.all() else own) for (each, mask), own in zip(wanted.items(), bits, strict=True)]
    return _with_faiss(_scan, parts, queries, count)


def _with_faiss(function: Callable[..., T], *arguments: object) -> T:
    if not IN_CHILD:
        return function(*arguments)
    if not _child().is_running:
        _child.cache_clear()
    return _child().call(function, *arguments)


_child = cache(Child)


@cache
def _rotation(width: int) -> np.ndarray:
    """The same on every machine: NumPy has frozen this generator, and the signs make the factor unique."""
    turn, triangle = np.linalg.qr(np.random.RandomState(1).standard_normal((width, width)))
    return (turn * np.sign(triangle.diagonal())).astype(np.float32)


def _encode(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys' centre, and their codes about it. FAISS would centre the query too, and so magnify its error."""
    import faiss

    centre = vectors_of(keys[:: 1 + len(keys) // _AT_ONCE]).mean(0)
    index = faiss.IndexRaBitQFastScan(len(centre), faiss.METRIC_INNER_PRODUCT)
    index.qb = _QUERY_BITS
    index.train(np.zeros((1, len(centre)), np.float32))
    for first in range(0, len(keys), _AT_ONCE):
        index.add((vectors_of(keys[first : first + _AT_ONCE]) - centre) @ _rotation(len(centre)))
    return centre, faiss.serialize_index(index)


class _Codes:
    """One segment's, in memory."""

    def __init__(self, path: Path) -> None:
        import faiss

        record, self._faiss = _record(path), faiss
        self.centre, codes = np.array(record["centre"]), np.array(record["codes"])
        self._part: tuple[np.ndarray, Any] | None = None
        if zlib.crc32(codes.data) != record["checksums"][1]:
            raise BadSegment(path)
        try:
            self._index = faiss.deserialize_index(codes)
        except RuntimeError as error:
            raise BadSegment(path) from error

    def search(self, turned: np.ndarray, count: int, bits: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Among the keys whose bit is set, if not all. An older FAISS gets a copy without the rest."""
        faiss, index = self._faiss, self._index
        if bits is None:
            return index.search(turned, count)
        if tuple(map(int, faiss.__version__.split(".")[:2])) >= _SELECTS_SINCE:
            return index.search(turned, count, params=faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits)))
        inside = np.unpackbits(bits, count=index.ntotal, bitorder="little")
        if (part := self._part) is None or not np.array_equal(part[0], bits):
            part = bits, faiss.deserialize_index(faiss.serialize_index(index))
            part[1].remove_ids(faiss.IDSelectorBatch(np.flatnonzero(inside == 0)))
            self._part = part
        products, numbers = part[1].search(turned, count)
        return products, np.where(numbers < 0, -1, np.flatnonzero(inside)[numbers])


@lru_cache(maxsize=6)
def _loaded(index: Path) -> dict[Path, _Codes]:
    """For each of the indexes that were last searched."""
    return {}


def _scan(
    parts: Sequence[tuple[Path, np.ndarray | None]], queries: np.ndarray, count: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    loaded, turned, found = _loaded(parts[0][0].parent), queries @ _rotation(queries.shape[1]), []
    for gone in [path for path in list(loaded) if not path.exists()]:
        loaded.pop(gone, None)
    for path, bits in parts:
        codes = loaded[path] = loaded.get(path) or _Codes(path)
        products, numbers = codes.search(turned, count, bits)
        found.append((np.where(numbers < 0, -np.inf, products + (queries @ codes.centre)[:, None]), numbers))
    return found
