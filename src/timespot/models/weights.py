"""A model's weights, read from its files a tensor or a few rows at a time. Nothing stays in memory."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from timespot.core.errors import TimespotError
from timespot.models.onnx.architecture import TOKEN_TABLE, Unsupported

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class StoredTensor(NamedTuple):
    """Where a tensor lies in a file. `dtype` is named as safetensors does."""

    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def whole(self) -> np.ndarray:
        return self._read([0], math.prod(self.shape)).reshape(self.shape)

    def rows(self, numbers: Sequence[int]) -> np.ndarray:
        """Of a matrix. They are read and not mapped, since a mapping makes the pages around them resident too."""
        if max(numbers) >= self.shape[0]:
            raise TimespotError(f"{self.file} has no token {max(numbers)}. Is the tokenizer another model's?")
        return self._read(numbers, self.shape[1])

    def _read(self, numbers: Sequence[int], length: int) -> np.ndarray:
        """The file's runs of `length` values with these numbers, as rows of float32."""
        values = np.empty((len(numbers), length), _STORED_AS[self.dtype])
        try:
            with self.file.open("rb") as file:
                for row, number in zip(values, numbers, strict=True):
                    file.seek(self.offset + int(number) * row.nbytes)
                    if file.readinto(row.data) < row.nbytes:
                        raise TimespotError(f"{self.file} is cut short. Delete the model and download it again.")
        except OSError as error:
            raise TimespotError(f"Cannot read {self.file}: {error.strerror}.") from error
        if self.dtype == "BF16":  # the upper half of a float32
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)


def stored_tensors(files: Iterable[Path]) -> dict[str, StoredTensor]:
    """The floating-point tensors of some safetensors files, by name."""
    tensors = {}
    for path in files:
        try:
            with path.open("rb") as file:
                length = int.from_bytes(file.read(8), "little")
                header = json.loads(file.read(min(length, path.stat().st_size)))
        except (OSError, ValueError) as error:
            raise TimespotError(f"{path} is not a readable safetensors file.") from error
        for name, entry in header.items():
            if entry.get("dtype") in _STORED_AS:
                offset = 8 + length + entry["data_offsets"][0]
                tensors[name] = StoredTensor(path, offset, entry["dtype"], tuple(entry["shape"]))
    return tensors


def safetensors_files(folder: Path) -> list[Path]:
    """Those that transformers would load: one file, or else its shards. Variants such as fp16 are not among them."""
    whole = folder / "model.safetensors"
    return [whole] if whole.exists() else sorted(folder.glob("model-*-of-*.safetensors"))


class Weights:
    """Float32 tensors by name. It notes which were asked for, so that a part nobody knows of can be noticed."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.stored = stored_tensors(files)
        self._unread = set(self.stored) - {TOKEN_TABLE}

    def __contains__(self, name: str) -> bool:
        return name in self.stored

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.stored:
            raise Unsupported(f"it has no weight named {name}")
        self._unread.discard(name)
        return self.stored[name].whole()

    def refuse_unread(self, *prefixes: str) -> None:
        """A weight that a whole pass did not ask for belongs to a part that was left out."""
        if unknown := sorted(name for name in self._unread if name.startswith(prefixes)):
            raise Unsupported(f"it has a part that cannot be converted, {unknown[0]}")

    def linear(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A layer's weight, and its bias or else zeros."""
        weight = self[f"{name}.weight"]
        return weight, self[f"{name}.bias"] if f"{name}.bias" in self else np.zeros(len(weight), np.float32)
