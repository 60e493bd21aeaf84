"""Arrays on disk: in whichever container users saved them, or in a working copy. Nothing is ever unpickled."""

import io
import tempfile
import threading
import weakref
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from timespot.core.errors import TimespotError, require
from timespot.research.datasets.plain_arrays import plain_array

_HDF5 = (".h5", ".hdf5")
_FILES = (".npy", ".npz", ".pt", ".pth", ".safetensors", *_HDF5)
IN_MEMORY = 64 << 20
"""Bytes up to which a spool needs no file."""


class ArrayStore:
    """A folder with a file per key, an LMDB folder, or one file with many keys. Entries are read when asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_hdf5 = path.suffix in _HDF5
        self.files: dict[str, Path] = {}
        self._open: Callable[[str], Any]
        if not path.exists():
            raise TimespotError(f"{path} does not exist.")
        if (path / "data.mdb").exists():
            with _lmdb(path.resolve()).begin() as records:
                self.keys = {key.decode() for key in records.cursor().iternext(values=False)}
            self._open = self._read_lmdb
        elif path.is_dir():
            self.files = {f.stem: f for f in sorted(path.iterdir()) if f.suffix in _FILES and f.name[0] != "."}
            self.keys, self._open = set(self.files), lambda key: _open(self.files[key])
        else:
            with _damage_explained(path):
                whole = _open(path)
            whole = whole if isinstance(whole, Mapping) else {path.stem: whole}
            self.keys, self._open = set(whole), whole.__getitem__
        if not self.keys:
            raise TimespotError(f"{path} holds no features (.npy, .npz, .pt, .safetensors, HDF5 or LMDB).")

    def opened(self, key: str) -> dict[str, Any]:
        """The arrays under a key, for `read`; a bare one is called "features". If `is_seekable`, none is read yet."""
        with _damage_explained(self._named(key)):
            entry = self._open(key)
            named = entry.items() if isinstance(entry, Mapping) else [("features", entry)]
            return {name: a if hasattr(a, "shape") else np.asanyarray(a) for name, a in named if name != "allow_pickle"}

    def read(self, key: str, array: Any, part: slice | tuple[()]) -> np.ndarray:
        with _damage_explained(self._named(key)):
            return array[part].detach().float().numpy() if hasattr(array, "detach") else np.asanyarray(array[part])

    def is_seekable(self, key: str) -> bool:
        """Whether some rows of an array can be read without unpacking all of it."""
        file = self.files.get(key, self.path)
        return file.suffix in (".npy", ".safetensors", *_HDF5) or _is_mappable_torch(file)

    def lasting(self, key: str, array: Any) -> Any | None:
        """A seekable array in a form that is quick to `read` and holds no file or cache of its own, if it has one."""
        if key not in self.files and not self.is_hdf5:
            return array  # a view of the one file, which is mapped
        if plain := plain_array(self.files.get(key, self.path), array):
            ends = slice(1), slice(-1, None)  # these differ where the library converts, as from another byte order
            if all(np.array_equal(self.read(key, plain, end), self.read(key, array, end).astype("f4")) for end in ends):
                return plain
        return None

    def _named(self, key: str) -> object:
        return self.files.get(key, f"{key} in {self.path}")

    def _read_lmdb(self, key: str) -> Mapping[str, np.ndarray]:
        with _lmdb(self.path.resolve()).begin() as records:
            return np.load(io.BytesIO(records.get(key.encode())))


@cache  # LMDB allows a process to open an environment only once
def _lmdb(path: Path) -> Any:
    with _damage_explained(path):
        return require("lmdb", "research").open(str(path), readonly=True, lock=False, readahead=False)


@contextmanager
def _damage_explained(what: object) -> Iterator[None]:
    try:
        yield
    except TimespotError:
        raise
    except Exception as error:  # each container library has errors of its own
        cause = f"{what} is damaged, or holds pickles, which can run code and are never read ({type(error).__name__})."
        raise TimespotError(cause) from error


def _open(path: Path) -> Any:
    if path.suffix in (".npy", ".npz"):
        return np.load(path, mmap_mode="r")
    if path.suffix in _HDF5:
        return require("h5py", "research").File(path, "r", rdcc_nbytes=1 << 20)  # of chunks, for each open array
    if path.suffix == ".safetensors":
        return require("safetensors.torch", "train").load_file(path)  # NumPy has no bf16
    if path.suffix not in _FILES:
        raise TimespotError(f"{path} is not a feature file (.npy, .npz, .pt, .safetensors or HDF5).")
    return require("torch", "train").load(path, map_location="cpu", weights_only=True, mmap=_is_mappable_torch(path))


def _is_mappable_torch(path: Path) -> bool:
    """Files from before PyTorch 1.6 are no zip archives, and can only be read whole."""
    return path.suffix in (".pt", ".pth") and zipfile.is_zipfile(path)


class Spooled(NamedTuple):
    """Where a spool holds an array of (rows, width)."""

    offset: int
    rows: int
    width: int
    dtype: np.dtype


class Spool:
    """Arrays that may be too many for memory, in a temporary file in `folder` that is gone even after a kill."""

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
