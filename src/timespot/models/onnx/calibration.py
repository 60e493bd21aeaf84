"""Running a tower in float64, to measure the inputs of its linear layers alike on every machine.

Sums come out differently with each instruction set, BLAS and number of threads. In float32 that is enough to change
the int8 weights. In float64 it is about 1e-14, and vanishes when the measurements are rounded to ten bits.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from timespot.models.onnx.graph import Value
from timespot.models.onnx.quantise import Channels

_BITS = 10


class _Computed(Value):
    """A value that carries its array for each row, so that those go when it does."""

    arrays: Sequence[np.ndarray]


class Calibration:
    """Stands in for a `Graph`, and computes each node at once for these rows."""

    def __init__(self, rows: Sequence[np.ndarray]) -> None:
        self._rows = [row.astype(np.float64) for row in rows]
        self.channels: dict[str, Channels] = {}

    def __call__(self, operator: str, *inputs: Value | np.ndarray | list[int], **attributes: Any) -> Value:
        result, compute = _Computed(operator), _OPERATORS[operator.rpartition(".")[2]]
        result.arrays = [compute(*each, **attributes) for each in zip(*map(self._for_each_row, inputs), strict=True)]
        return result

    def watch(self, name: str, value: Value) -> Value:
        moments = [(tokens.mean(0), np.square(tokens).mean(0)) for tokens in self._for_each_row(value)]
        mean, square = np.mean(moments, 0)
        spread = np.sqrt((square - mean**2).clip(1e-12))
        step = np.ldexp(1.0, np.frexp(spread.mean())[1] - _BITS)
        self.channels[name] = Channels(*(np.rint(np.stack([mean, spread]) / step).astype(int) * step).astype("f4"))
        return value

    def _for_each_row(self, given: Value | np.ndarray | list[int]) -> Sequence[Any]:
        if isinstance(given, Value):
            return given.arrays if isinstance(given, _Computed) else self._rows
        is_real = isinstance(given, np.ndarray) and given.dtype.kind == "f"
        return [np.asarray(given, np.float64) if is_real else given] * len(self._rows)


def _softmax(scores: np.ndarray) -> np.ndarray:
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    return shares / shares.sum(-1, keepdims=True)


def _attention(*inputs: np.ndarray, num_heads: int, unidirectional: int) -> np.ndarray:
    query, key, value = (each.reshape(*each.shape[:2], num_heads, -1).swapaxes(1, 2) for each in inputs)
    scores = query @ key.mT / np.sqrt(query.shape[-1])
    if unidirectional:
        scores += np.triu(np.full(scores.shape[-2:], -np.inf), 1)
    return (_softmax(scores) @ value).swapaxes(1, 2).reshape(inputs[0].shape)


def _norm(state: np.ndarray, gain: np.ndarray, bias: np.ndarray, epsilon: float) -> np.ndarray:
    return (state - state.mean(-1, keepdims=True)) / np.sqrt(state.var(-1, keepdims=True) + epsilon) * gain + bias


def _slice(array: np.ndarray, starts: list[int], ends: list[int], axes: Sequence[int] = (0,)) -> np.ndarray:
    parts = dict(zip(axes, map(slice, starts, ends), strict=True))
    return array[tuple(parts.get(axis, slice(None)) for axis in range(array.ndim))]


_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Cast": lambda x, to: x,
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Gather": np.take,
    "Gelu": lambda x, approximate: x / 2 * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x))),  # near enough to erf's
    "Gemm": lambda x, weight, bias=0, *, transB: x @ weight.T + bias,
    "LayerNormalization": _norm,
    "MatMul": np.matmul,
    "MultiHeadAttention": _attention,
    "Pad": lambda x, pads: np.pad(x, np.reshape(pads, (2, -1)).T),
    "QuickGelu": lambda x, alpha: x / 2 * (1 + np.tanh(x * (alpha / 2))),
    "ReduceMean": lambda x, axes: x.mean(tuple(axes), keepdims=True),
    "Reshape": np.reshape,
    "Shape": lambda x, end: x.shape[:end],
    "Slice": _slice,
    "Softmax": _softmax,
    "Sub": np.subtract,
    "Transpose": lambda x, perm: x.transpose(perm),
    "Unsqueeze": np.expand_dims,
}
"""ONNX's, as far as the towers use them."""
