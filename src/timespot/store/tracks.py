"""Tracks: what one channel extracted from each video, as an array with a row for each stretch of time.

A track is a .npy file, named by its video's fingerprint and followed by the CRC-32 of its rows. An
unfinished one is a folder of such files, one for each block, so that no kill leaves one half-written.
"""

import logging
import mmap
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from timespot.core.errors import TimespotError
from timespot.core.files import READING_HEADERS, patiently, read_json, replacing, write_json

log = logging.getLogger(__name__)

_REACHED = "reached.json"
_SETTLED = 2.0  # seconds; what changed more recently could change again within one tick of its clock


class DamagedTrack(TimespotError):
    """One video's track is unusable."""


def is_writable(path: Path) -> bool:
    """Whether it, or the nearest folder above it that exists, may be changed. Its mode counts even for root."""
    nearest = next(place for place in (path, *path.parents) if place.exists())
    return bool(nearest.stat().st_mode & 0o222) and os.access(nearest, os.W_OK)


def version_of(path: Path) -> object:
    """Equal to an earlier one only if the file or folder has not changed since."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return (status.st_ino, status.st_mtime_ns, status.st_size) if time.time() - status.st_mtime > _SETTLED else object()


def write_rows(path: Path, rows: np.ndarray, is_wanted: Callable[[], bool] = lambda: True) -> None:
    rows = np.ascontiguousarray(rows)
    with replacing(path, named=True) as draft, draft.open("wb") as file:
        if not is_wanted():
            raise TimespotError(f"{path} is no longer wanted.")
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(rows))
        file.write(rows.data)
        file.write(zlib.crc32(rows.data).to_bytes(4, "little"))


def mapped_rows(path: Path | str, *, verified: bool = True) -> np.ndarray | None:
    """A search opens hundreds of files, for which `Path` and `np.memmap` would take three times as long."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            status = os.fstat(file.fileno())
            dtype, offset, shape = _layout(path, verified, status.st_ino, status.st_mtime_ns, status.st_size)
            return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), offset)
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):  # TypeError if it has just been cut short
        return None


@lru_cache(maxsize=1 << 16)
def _layout(path: Path | str, verified: bool, *stamp: int) -> tuple[np.dtype, int, tuple[int, ...]]:
    try:
        with READING_HEADERS:
            rows = np.lib.format.open_memmap(str(path), "r")
    except OSError:
        raise
    except Exception as error:  # a damaged header fails in NumPy, or in Python's tokenizer or parser
        raise ValueError("bad header") from error
    with Path(path).open("rb") as file:
        file.seek(-4, os.SEEK_END)
        if verified and file.read() != zlib.crc32(rows.data).to_bytes(4, "little"):
            raise ValueError("bad checksum")
    return rows.dtype, rows.offset, rows.shape


@lru_cache(maxsize=32)
def _stamps(folder: Path, version: object) -> dict[str, str]:
    stamps = {}
    for path in folder.glob("[!.]*.npy"):
        with suppress(FileNotFoundError), path.open("rb", buffering=0) as file:
            file.seek(max(0, (size := file.seek(0, os.SEEK_END)) - 4))
            stamps[path.stem] = f"{size} {file.read().hex()}"
    return stamps


@dataclass(frozen=True)
class Tracks:
    """One channel's finished tracks, by fingerprint, and the folder of its unfinished ones."""

    folder: Path
    drafts: Path

    @classmethod
    def of(cls, root: Path, channel: str) -> "Tracks":
        """In a library or a folder of features."""
        return cls(root / "tracks" / channel, root / "tracks" / channel / "unfinished")

    def has(self, content: str) -> bool:
        return self.mapped(content) is not None

    def mapped(self, content: str, *, verified: bool = True) -> np.ndarray | None:
        """The rows, or None if they are missing or damaged. The file is open while they live: keep only copies."""
        return mapped_rows(self.folder / f"{content}.npy", verified=verified)

    def stamps(self) -> dict[str, str]:
        """For each track, its size and checksum. The dictionary is shared, and stays until a track changes."""
        return _stamps(self.folder, version_of(self.folder))  # tracks are written by renaming, which changes it

    def write(self, content: str, rows: np.ndarray) -> None:
        write_rows(self.folder / f"{content}.npy", rows)

    def remove(self, content: str) -> None:
        patiently(lambda: (self.folder / f"{content}.npy").unlink(missing_ok=True))
        shutil.rmtree(self.drafts / content, ignore_errors=True)

    def reached(self) -> dict[str, float]:
        """By content, the seconds up to which each unfinished track is stored."""
        found = {}
        for file in self.drafts.glob(f"*/{_REACHED}"):
            with suppress(TimespotError, KeyError):  # it may be finished at any time
                found[file.parent.name] = read_json(file)["seconds"]
        return found

    def spent_drafts(self) -> Iterator[Path]:
        """Those that hold no block, or none as new as the finished track. Nobody may be working on them."""
        for draft in self.drafts.glob("*/"):
            track = self.folder / f"{draft.name}.npy"
            finished = track.stat().st_mtime_ns if track.exists() else 0
            if all(block.stat().st_mtime_ns <= finished for block in draft.glob("*.npy")):
                yield draft


class Draft:
    """The blocks of an unfinished track. Each file is named by its first row; origin.json says how they were made."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._rows = folder, 0
        self.blocks: list[np.ndarray] = []
        self.origin: dict[str, str | None] = {}
        with suppress(TimespotError):
            self.origin = read_json(folder / "origin.json")
        while (block := mapped_rows(folder / f"{self._rows}.npy")) is not None and len(block):
            self.blocks.append(np.array(block))
            self._rows += len(block)

    def append(self, block: np.ndarray, origin: Mapping[str, str | None]) -> None:
        """What differs from the earlier blocks' origin is recorded as "mixed"."""
        merged = {key: value if self.origin.get(key, value) == value else "mixed" for key, value in origin.items()}
        if merged != self.origin:
            write_json(self._folder / "origin.json", merged)
            self.origin = merged
        write_rows(self._folder / f"{self._rows}.npy", block)
        self.blocks.append(block)
        self._rows += len(block)

    def reach(self, seconds: float) -> None:
        write_json(self._folder / _REACHED, {"seconds": float(seconds)})

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.blocks, self.origin, self._rows = [], {}, 0


@contextmanager
def locked(path: Path, waiting: str = "") -> Iterator[None]:
    """Hold a lock file. If another process has it, `waiting` is logged."""
    with ExitStack() as held:
        try:
            try:
                held.enter_context(FileLock(path, timeout=0 if waiting else -1))
            except Timeout:
                log.warning("%s", waiting)
                held.enter_context(FileLock(path))
        except OSError as error:
            cause = f"Cannot write to {path.parent}: {error.strerror}."
            raise TimespotError(cause, kind="cannot-write", path=path.parent) from error
        yield
