"""The towers as ONNX graphs, built from their weights with no tracing.

A state is (frames × tokens, width). The layers are in int8 if there is a calibration, and the rest is fp32.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from timespot.models.encoder.spec import ClipSpec
from timespot.models.onnx.architecture import TOKEN_POSITIONS, Architecture, Half, architecture, frame_mixer
from timespot.models.onnx.calibration import Calibration
from timespot.models.onnx.graph import Graph, Value
from timespot.models.onnx.quantise import Channels, rounded, smoothing, times
from timespot.models.weights import Linear, Weights

_CENTRED_ZERO = 128
_RECTIFIED_ZERO = 32  # the level that stands for 0 after an activation, whose outputs are seldom far below it


class Levels(NamedTuple):
    """A state in uint8: token n is `(values[n] - zero) * steps[n]`."""

    values: Value
    steps: Value
    zero: int


def write_graph(
    folder: Path,
    spec: ClipSpec,
    half: Half,
    *,
    calibration: dict[str, Channels] | None = None,
    on_layer: Callable[[], None] = lambda: None,
) -> None:
    """Writes `model.onnx`.

    It maps a sentence's (tokens, width) rows of the token table, or (frames, side, side, 3) uint8 pictures, to their
    (1, width) vector.
    """
    weights = Weights(spec.name)
    with (folder / "model.data").open("wb") as file:
        parts = _Parts(node := Graph(file), weights, calibration, on_layer, architecture(spec, half))
        if half == "text":
            node.save(folder / "model.onnx", np.float32, ["tokens", parts.width], _text_vector(parts))
        else:
            vector = _picture_vector(parts, spec)
            node.save(folder / "model.onnx", np.uint8, [spec.frames, spec.side, spec.side, 3], vector)
    weights.refuse_unread(("text_model.",) if half == "text" else ("vision_model.", "mit."))


def calibrate(
    spec: ClipSpec, half: Half, rows: Sequence[np.ndarray], on_layer: Callable[[], None]
) -> dict[str, Channels]:
    """What each linear layer is given, by its name, when the tower reads these rows."""
    parts = _Parts(node := Calibration(rows), Weights(spec.name), None, on_layer, architecture(spec, half))
    _text_vector(parts) if half == "text" else _picture_vector(parts, spec)
    return node.channels


def _text_vector(parts: "_Parts") -> Value:
    """It is read at the last position."""
    node = parts.node
    state = node("Add", "row", node("Slice", parts.weights[TOKEN_POSITIONS], [0], node("Shape", "row", end=1)))
    last = parts.norm("text_model.final_layer_norm", parts.layers(state, read=-1))
    return parts.exact("text_projection" if parts.tower.causal else "text_model.head", last)


def _picture_vector(parts: "_Parts", spec: ClipSpec) -> Value:
    parts, node = replace(parts, frames=spec.frames), parts.node
    state = _patch_tokens(node, spec, parts.weights)
    if spec.family.startswith("siglip"):
        return parts.probed(parts.norm("vision_model.post_layernorm", parts.layers(state)))
    norm = "vision_model.pre_layernorm" if spec.family == "xclip" else "vision_model.pre_layrnorm"
    firsts = parts.layers(parts.norm(norm, state), read=0)
    frames = parts.exact("visual_projection", parts.norm("vision_model.post_layernorm", firsts))
    if spec.family != "xclip":
        return frames
    mixer = replace(parts, tower=frame_mixer(spec), frames=1)
    mixed = mixer.layers(node("Add", frames, parts.weights["mit.position_embedding"][0]))
    return node("ReduceMean", node("Add", mixed, frames), [0])


def _patch_tokens(node: Graph | Calibration, spec: ClipSpec, weights: Weights) -> Value:
    """The pictures' normalisation is folded into the patches' weights."""
    part = "vision_model.embeddings"
    kernel, bias = weights.linear(f"{part}.patch_embedding")
    width, size = len(kernel), round((kernel[0].size / 3) ** 0.5)
    kernel = kernel.reshape(width, size, size, 3) if kernel.ndim == 2 else kernel.transpose(0, 2, 3, 1)
    kernel = kernel / (255 * np.array(spec.std))
    bias = bias + (kernel * (128 - 255 * np.array(spec.mean))).sum((1, 2, 3))
    across = spec.side // size
    covered = node("Slice", "row", [0, 0], [across * size] * 2, [1, 2])
    grid = node("Transpose", node("Reshape", covered, [-1, size, across, size * 3]), perm=[0, 2, 1, 3])
    pixels = node("Cast", node("Reshape", grid, [spec.frames, across**2, -1]), to=TensorProto.FLOAT)
    tokens = node("MatMul", node("Sub", pixels, np.array(128.0)), kernel.reshape(width, -1).T)
    offsets = weights[f"{part}.position_embedding.weight"]
    offsets[-(across**2) :] += bias
    if not spec.family.startswith("siglip"):
        tokens = node("Pad", tokens, [0, 1, 0, 0, 0, 0])
        offsets[0] += weights[f"{part}.class_embedding"]
    return node("Reshape", node("Add", tokens, offsets), [-1, width])


@dataclass
class _Parts:
    """Adds a transformer's parts to a graph, each named as its weights are."""

    node: Graph | Calibration
    weights: Weights
    calibration: dict[str, Channels] | None
    on_layer: Callable[[], None]
    tower: Architecture
    frames: int = 1

    @cached_property
    def width(self) -> int:
        return len(self.weights[f"{self.tower.layer(0)}.layer_norm1.weight"])

    def layers(self, state: Value, read: int | None = None) -> Value:
        """Given `read`, only that token of each frame. The last layer then computes no other, except to calibrate."""
        node, skips = self.node, read is not None and self.calibration is not None
        for number in range(self.tower.layers):
            name, only = self.tower.layer(number), read if skips and number == self.tower.layers - 1 else None
            has_message = f"{name}.message_fc.weight" in self.weights
            seen = self._with_message(name, state) if has_message else state
            change = self._attention(f"{name}.self_attn", f"{name}.layer_norm1", seen, self.frames, only)
            if only is not None:
                state = self._token(state, only)
            elif has_message:
                change = self._flat(node("Slice", self._by_frame(change, self.frames), [0], [-1], [1]))
            state = node("Add", state, change)
            state = node("Add", state, self._mlp(f"{name}.mlp", f"{name}.layer_norm2", state))
            self.on_layer()
        return state if read is None or skips else self._token(state, read)

    def probed(self, state: Value) -> Value:
        """SigLIP's head. Its one query is constant, so no patch needs a key or a value of its own."""
        node, head, heads = self.node, "vision_model.head", self.tower.heads
        to_query, to_key, to_value = self.weights[f"{head}.attention.in_proj_weight"].reshape(3, heads, -1, self.width)
        query_bias, _, value_bias = self.weights[f"{head}.attention.in_proj_bias"].reshape(3, heads, -1)
        query = times(to_query, self.weights[f"{head}.probe"].ravel()) + query_bias
        to_scores = times(to_key.mT, query[:, None]) * query.shape[1] ** -0.5
        shares = node("Softmax", node("Gemm", to_scores, state, transB=1))
        values = node("MatMul", node("Unsqueeze", node("MatMul", shares, state), [1]), to_value.swapaxes(1, 2))
        pooled = self.exact(f"{head}.attention.out_proj", node("Add", self._flat(values), value_bias.ravel()))
        inner = self._activated(self.exact(f"{head}.mlp.fc1", self.norm(f"{head}.layernorm", pooled)))
        return node("Add", pooled, self.exact(f"{head}.mlp.fc2", inner))

    def norm(self, name: str, state: Value) -> Value:
        return self.node("LayerNormalization", state, *self.weights.linear(name), epsilon=self.tower.epsilon)

    def exact(self, name: str, state: Value) -> Value:
        """A linear layer in fp32."""
        return self.node("Gemm", state, *self.weights.linear(name), transB=1)

    def _with_message(self, name: str, state: Value) -> Value:
        """X-CLIP gives each frame one more token, which has attended to those of the other frames."""
        node = self.node
        message = self.exact(f"{name}.message_fc", self._token(state, 0))
        message = node("Add", message, self._attention(f"{name}.message_attn", f"{name}.message_ln", message, 1, None))
        return self._flat(node("Concat", *(self._by_frame(each, self.frames) for each in (state, message)), axis=1))

    def _attention(self, name: str, norm: str, state: Value, frames: int, only: int | None) -> Value:
        query, key, value, out = (self.weights.linear(f"{name}.{p}_proj") for p in ("q", "k", "v", "out"))
        out, shift, divisor = self._smoothed(f"{name}.out_proj", out)
        value = Linear(value.weight / divisor[:, None], (value.bias - shift) / divisor)  # attention only averages them
        joined = Linear(*(np.concatenate(each) for each in zip(query, key, value, strict=True)))
        normed, joined = self._normed_for(f"{name}.q_proj", joined, norm, state)
        query, key, value = map(Linear, np.split(joined.weight, 3), np.split(joined.bias, 3))
        tokens = self._quantised(normed)
        asking = tokens if only is None else self._quantised(self._token(normed, only))
        inputs = self._product(asking, query), self._product(tokens, key), self._product(tokens, value)
        attended = self.node(
            "com.microsoft.MultiHeadAttention",
            *(self._by_frame(each, frames) for each in inputs),
            num_heads=self.tower.heads,
            unidirectional=int(self.tower.causal and only is None),
        )
        attended = self.node.watch(f"{name}.out_proj", self._flat(attended))
        return self._product(self._quantised(attended), out)

    def _mlp(self, name: str, norm: str, state: Value) -> Value:
        normed, first = self._normed_for(f"{name}.fc1", self.weights.linear(f"{name}.fc1"), norm, state)
        inner = self._activated(self._product(self._quantised(normed), first))
        usual = self.calibration[f"{name}.fc2"].mean if self.calibration else None
        tokens = self._quantised(self.node.watch(f"{name}.fc2", inner), _RECTIFIED_ZERO)
        return self._product(tokens, self.weights.linear(f"{name}.fc2"), usual)

    def _activated(self, state: Value) -> Value:
        if self.tower.activation == "quick_gelu":
            return self.node("com.microsoft.QuickGelu", state, alpha=1.702)
        return self.node("Gelu", state, approximate="none" if self.tower.activation == "gelu" else "tanh")

    def _smoothed(self, name: str, linear: Linear) -> tuple[Linear, np.ndarray, np.ndarray]:
        """The same layer for `(inputs - shift) / divisor`, which lose less in int8; and that shift and divisor."""
        if self.calibration is None:
            return linear, np.zeros(self.width, np.float32), np.ones(self.width, np.float32)
        inputs = self.calibration[name]
        divisor = smoothing(linear.weight, inputs)
        return Linear(linear.weight * divisor, linear.bias + times(linear.weight, inputs.mean)), inputs.mean, divisor

    def _normed_for(self, name: str, linear: Linear, norm: str, state: Value) -> tuple[Value, Linear]:
        """A layer norm that smooths its output too, and the layer that then follows it."""
        linear, shift, divisor = self._smoothed(name, linear)
        gain, bias = self.weights.linear(norm)
        parameters = gain / divisor, (bias - shift) / divisor
        normed = self.node("LayerNormalization", state, *parameters, epsilon=self.tower.epsilon)
        return self.node.watch(name, normed), linear

    def _quantised(self, state: Value, zero: int = _CENTRED_ZERO) -> Levels | Value:
        if self.calibration is None:
            return state
        node = self.node
        above = node("Mul", node("ReduceMax", state, [1]), np.array(1 / (255 - zero)))
        below = node("Mul", node("ReduceMin", state, [1]), np.array(-1 / zero))
        steps = node("Max", above, below, np.array(1e-12))
        zeros = node("Expand", np.array([zero], np.uint8), node("Shape", state, end=1))
        return Levels(node("QuantizeLinear", state, node("Reshape", steps, [-1]), zeros, axis=0), steps, zero)

    def _product(self, tokens: Levels | Value, linear: Linear, usual: np.ndarray | None = None) -> Value:
        """The bias makes up for what rounding the weights does to the `usual` input."""
        node = self.node
        if not isinstance(tokens, Levels):
            return node("Gemm", tokens, *linear, transB=1)
        whole, scale = rounded(linear.weight)
        bias = linear.bias if usual is None else linear.bias + times(linear.weight - scale[:, None] * whole, usual)
        operands = tokens.values, whole.astype(np.int8).T, np.array(1.0), scale, np.array(tokens.zero, np.uint8)
        return node("Add", node("Mul", node("com.microsoft.MatMulIntegerToFloat", *operands), tokens.steps), bias)

    def _token(self, state: Value, position: int) -> Value:
        """That one of each frame."""
        return self.node("Gather", self._by_frame(state, self.frames), np.array(position, np.int64), axis=1)

    def _by_frame(self, state: Value, frames: int) -> Value:
        return self.node("Reshape", state, [frames, -1, self.width])

    def _flat(self, state: Value) -> Value:
        return self.node("Reshape", state, [-1, self.width])
