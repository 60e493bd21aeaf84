"""A library's feature files, named by their video's fingerprint.

A finished one is a float16 .npy file followed by the CRC-32 of its rows. An unfinished one is a folder of numbered
blocks in the same form, so that no kill leaves anything half-written.
"""

import logging
import os
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from timespot.common.errors import TimespotError
from timespot.common.files import replacing

log = logging.getLogger(__name__)


def write_rows(path: Path, blocks: Iterator[np.ndarray], shape: tuple[int, int]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f2", "fortran_order": False, "shape": shape})
        checksum = 0
        for block in blocks:
            content = np.ascontiguousarray(block, "<f2").data
            file.write(content)
            checksum = zlib.crc32(content, checksum)
        file.write(checksum.to_bytes(4, "little"))


def read_rows(path: Path) -> np.ndarray | None:
    """The memory-mapped rows, or None if the file is missing or damaged."""
    try:
        status = path.stat()
        offset, shape = _verified(path, status.st_ino, status.st_mtime_ns, status.st_size)
        return np.asarray(np.memmap(path, "<f2", "r", offset, shape))
    except (FileNotFoundError, ValueError):
        return None


@lru_cache(maxsize=1 << 16)
def _verified(path: Path, *stamp: int) -> tuple[int, tuple[int, ...]]:
    try:
        rows = np.lib.format.open_memmap(path, "r")
    except OSError:
        raise
    except Exception as error:  # a damaged header fails in NumPy, or in Python's tokenizer or parser
        raise ValueError("bad header") from error
    with path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        if rows.dtype != "<f2" or rows.ndim != 2 or file.read() != zlib.crc32(rows.data).to_bytes(4, "little"):
            raise ValueError("bad checksum")
    return rows.offset, rows.shape


class Storage:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, content: str) -> Path:
        return self._folder / "features" / f"{content}.npy"

    def rows(self, content: str) -> np.ndarray | None:
        return read_rows(self.path(content))

    def write(self, content: str, rows: np.ndarray) -> None:
        write_rows(self.path(content), iter([rows]), (len(rows), rows.shape[1]))

    def remove(self, contents: Sequence[str]) -> None:
        for content in contents:
            for path in (self.path(content), *self._folder.glob(f"search/*/{content}.npz")):
                path.unlink(missing_ok=True)
            shutil.rmtree(self._folder / "unfinished" / content, ignore_errors=True)

    @contextmanager
    def claim(self, content: str, video: Path) -> Iterator["Unfinished"]:
        """The sole right to encode this content."""
        lock = FileLock(self._folder / "unfinished" / f"{content}.lock")
        try:
            try:
                lock.acquire(timeout=0)
            except Timeout:
                log.warning("Another process is indexing %s; waiting for it.", video)
                lock.acquire()
        except OSError as error:
            raise TimespotError(f"Cannot write to the library {self._folder}: {error.strerror}.") from error
        try:
            yield Unfinished(self._folder / "unfinished" / content, self.path(content))
        finally:
            lock.release()


class Unfinished:
    def __init__(self, folder: Path, target: Path) -> None:
        self._folder, self._target = folder, target
        self.count = self._width = 0
        for block in self._blocks():
            self.count, self._width = self.count + len(block), block.shape[1]

    def _blocks(self) -> Iterator[np.ndarray]:
        first = 0
        while (block := read_rows(self._folder / f"{first}.npy")) is not None:
            yield block
            first += len(block)

    def append(self, block: np.ndarray) -> None:
        write_rows(self._folder / f"{self.count}.npy", iter([block]), (len(block), block.shape[1]))
        self.count, self._width = self.count + len(block), block.shape[1]

    def finish(self) -> None:
        for draft in self._target.parent.glob(f".{self._target.name}.*.part"):  # left by a kill
            draft.unlink()
        write_rows(self._target, self._blocks(), (self.count, self._width))
        self.discard()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
