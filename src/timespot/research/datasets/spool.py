"""Arrays that may be too many for memory, kept in a temporary file and read back in part."""

import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from timespot.core.errors import TimespotError

IN_MEMORY = 64 << 20
"""Bytes up to which a spool needs no file."""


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
