"""A model's weights, mapped from its files and read a tensor or a few rows at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from timespot.core.errors import TimespotError
from timespot.models.hub import model_folder, weight_files
from timespot.models.torch_pickle import pickled_tensors

_OUTSIDE_THE_GRAPH = "position_ids", "token_embedding.weight"  # a graph is given its tokens' rows


class Linear(NamedTuple):
    weight: np.ndarray
    """(outputs, inputs)."""
    bias: np.ndarray


class Weights:
    """Float32 tensors by name. It notes which were asked for, so that a part nobody knows of can be noticed."""

    def __init__(self, model: str) -> None:
        folder = model_folder(model)
        files = weight_files([file.name for file in folder.iterdir()])
        if not files:
            raise TimespotError(f"{model} holds no PyTorch or safetensors weights.", kind="no-model", model=model)
        self._model = model
        self._tensors = {name: tensor for file in files for name, tensor in _tensors(folder / file).items()}
        self._unread = {name for name in self._tensors if not name.endswith(_OUTSIDE_THE_GRAPH)}

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> np.ndarray:
        return np.array(self._mapped(name)[:], np.float32)

    def rows(self, name: str, numbers: Sequence[int]) -> np.ndarray:
        """Of a table that is too large to read whole."""
        table = self._mapped(name)
        if max(numbers) >= (table.shape if isinstance(table, np.ndarray) else table.get_shape())[0]:
            raise TimespotError(f"{self._model} has no token {max(numbers)}. Is the tokenizer another model's?")
        return np.concatenate([table[number : number + 1] for number in numbers]).astype(np.float32)

    def linear(self, name: str) -> Linear:
        """A layer's weight, and its bias or else zeros."""
        weight = self[f"{name}.weight"]
        return Linear(weight, self[f"{name}.bias"] if f"{name}.bias" in self else np.zeros(len(weight), np.float32))

    def refuse_unread(self, prefixes: tuple[str, ...]) -> None:
        """A weight that a whole pass did not ask for belongs to a part that was left out."""
        if unknown := sorted(name for name in self._unread if name.startswith(prefixes)):
            raise TimespotError(f"{self._model} has a part that its family does not, {unknown[0]}.")

    def _mapped(self, name: str) -> Any:
        if name not in self._tensors:
            raise TimespotError(f"{self._model} has no weight named {name}.")
        self._unread.discard(name)
        return self._tensors[name]


def _tensors(path: Path) -> dict[str, Any]:
    import ml_dtypes  # noqa: F401 (it gives NumPy bfloat16, and is slow to load)

    try:
        if path.suffix == ".bin":
            return pickled_tensors(path)
        with safe_open(path, "numpy") as file:
            return {name: file.get_slice(name) for name in file.offset_keys()}
    except Exception as error:  # a damaged pickle can raise anything
        cause = f"{path} cannot be read ({error})."
        raise TimespotError(cause, "Delete the model and download it again.", kind="damaged-model") from error
