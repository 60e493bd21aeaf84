"""Reading rows straight from a file's bytes. Opening it through its library costs more than the rows of an example."""

import io
import json
import struct
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from timespot.core.errors import require


@dataclass(frozen=True)
class PlainArray:
    """Rows that follow each other from `offset`. No file stays open, so any number of these and of threads can read."""

    path: str
    offset: int
    shape: tuple[int, int]
    dtype: np.dtype

    def __getitem__(self, rows: slice) -> np.ndarray:
        """In float32."""
        first, stop, _ = rows.indices(self.shape[0])
        array = np.empty((stop - first, self.shape[1]), self.dtype)
        unread = array.reshape(-1).view(np.uint8).data
        with io.FileIO(self.path) as file:
            file.seek(self.offset + first * self.shape[1] * self.dtype.itemsize)
            while unread:
                if not (count := file.readinto(unread)):
                    raise EOFError
                unread = unread[count:]
        if self.dtype == np.float16:  # which NumPy widens several times more slowly
            return require("torch", "train").from_numpy(array).float().numpy()
        return array.astype(np.float32, copy=False)


def plain_array(path: Path, array: Any) -> PlainArray | None:
    """For an array that a library opened from this file. None if it is compressed, in chunks or not in row order."""
    with suppress(OSError, EOFError, TypeError, ValueError):
        offsets, name = _offsets(path, array), str(array.dtype).removeprefix("torch.")
        if len(offsets) == 1:
            dtype = np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
            return PlainArray(str(path.absolute()), offsets[0], tuple(array.shape), dtype)
    return None


def _offsets(path: Path, array: Any) -> list[int]:
    """Where it may begin. A tensor does not know its place in the file, so it is recognised by its size."""
    if isinstance(array, np.memmap):
        return [array.offset] if array.flags.c_contiguous else []
    if hasattr(array, "chunks"):  # HDF5, which may link to another file
        offset = array.id.get_offset()
        return [offset] if offset and path.samefile(array.file.filename) else []
    if not hasattr(array, "detach") or not array.is_contiguous():
        return []
    with path.open("rb") as file:
        if path.suffix == ".safetensors":
            (length,) = struct.unpack("<Q", file.read(8))
            entries = json.loads(file.read(length)).values()
            return [8 + length + e["data_offsets"][0] for e in entries if e and e.get("shape") == list(array.shape)]
        offsets, size = [], array.untyped_storage().nbytes()
        for member in zipfile.ZipFile(file).infolist():
            if "/data/" in member.filename and member.file_size == member.compress_size == size:
                file.seek(member.header_offset + 26)  # to the lengths of its name and its padding
                skipped = 30 + sum(struct.unpack("<HH", file.read(4)))
                offsets.append(member.header_offset + skipped + array.storage_offset() * array.itemsize)
        return offsets
