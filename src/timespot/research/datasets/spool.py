"""Arrays that may be too many for memory, kept in a temporary file and read back in part."""

import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from timespot.core.encoder import Text, TextSource
from timespot.core.errors import TimespotError
from timespot.core.progress import preparing
from timespot.research.datasets.query import Query
from timespot.research.text_features import TextFeatures

IN_MEMORY = 64 << 20
"""Bytes up to which a spool needs no file."""
_AT_ONCE = 512  # sentences
_LABEL = "Reading sentences"


class Spooled(NamedTuple):
    """Where a spool holds an array of (rows, width)."""

    offset: int
    rows: int
    width: int
    dtype: np.dtype


class Spool:
    """The file lies in `folder`, or else the system's temporary one, and is gone even after a kill."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder, self._size, self._lock = folder, 0, threading.Lock()
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115
        weakref.finalize(self, _close, self._file)

    def add(self, array: np.ndarray) -> Spooled:
        content = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        with self._lock:
            place = Spooled(self._size, array.shape[0], array.shape[1], array.dtype)
            try:
                self._file.seek(self._size)
                self._file.write(content)
                self._file.flush()  # so that a full disk shows here
            except OSError as error:
                folder = self._folder or tempfile.gettempdir()
                raise TimespotError(f"Cannot keep a working copy of features in {folder}: {error.strerror}.") from error
            self._size += len(content)
        return place

    def read(self, place: Spooled, rows: slice = slice(None)) -> np.ndarray:
        first, stop, _ = rows.indices(place.rows)
        array = np.empty((stop - first, place.width), place.dtype)
        with self._lock:
            self._file.seek(place.offset + first * place.width * place.dtype.itemsize)
            self._file.readinto(array.reshape(-1).view(np.uint8).data)
        return array


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()


class QueryTexts:
    """Many queries' vectors, computed or read once into a working copy in `folder`. Look them up by query."""

    def __init__(self, source: TextSource, queries: Sequence[Query], folder: Path | None = None) -> None:
        self._by_id, self._spool = isinstance(source, TextFeatures) and source.is_stored, Spool(folder)
        self._places: dict[tuple[str, str], tuple[Spooled, Spooled]] = {}
        keys = list(dict.fromkeys(map(self._key, queries)))
        with preparing(_LABEL, announced=False) as progress:
            for first in range(0, len(keys), _AT_ONCE):
                progress(_LABEL, first, len(keys))
                part = keys[first : first + _AT_ONCE]
                texts = source.embed([sentence for sentence, _ in part], [name for _, name in part])
                for key, text in zip(part, texts, strict=True):
                    self._places[key] = self._spool.add(text.vector[None]), self._spool.add(text.tokens)

    def __getitem__(self, query: Query) -> Text:
        vector, tokens = map(self._spool.read, self._places[self._key(query)])
        return Text(query.text, vector[0], tokens)

    def _key(self, query: Query) -> tuple[str, str]:
        return query.text, query.id if self._by_id else ""
