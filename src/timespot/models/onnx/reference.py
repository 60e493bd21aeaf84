"""The towers in plain fp32 NumPy: what a converted tower is calibrated on and checked against.

It follows transformers' modules step by step, with none of the graph's shortcuts, and the tests hold it to them.
One layer's weights are in memory at a time.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np

from timespot.core.rows import unit
from timespot.models.encoder.spec import EncoderSpec
from timespot.models.onnx.architecture import TOKEN_TABLE, Architecture, architecture, frame_mixer
from timespot.models.weights import Weights

_SENTENCES_TOGETHER = 6  # one alone is too few tokens for BLAS to reach its speed


class Reference:
    """`watch` is shown each linear layer's name and input, row by row; `on_layer` is called after each layer.

    `workers` threads share the rows, which suits a process whose BLAS has one thread.
    """

    def __init__(
        self,
        spec: EncoderSpec,
        weights: Weights,
        *,
        workers: int = 1,
        watch: Callable[[str, int, np.ndarray], None] = lambda name, row, inputs: None,
        on_layer: Callable[[], None] = lambda: None,
    ) -> None:
        self._spec, self._weights, self._watch, self._on_layer = spec, weights, watch, on_layer
        self._workers, self._parameters = workers, cache(weights.linear)

    def sentences(self, ids: Sequence[Sequence[int]]) -> np.ndarray:
        """Unit vectors of sentences' token ids, each read at its last position."""
        tower, table = architecture(self._spec, "text"), self._weights.stored[TOKEN_TABLE]
        positions = self._weights["text_model.embeddings.position_embedding.weight"]
        embedded = [table.rows(each) + positions[: len(each)] for each in ids]
        together = 1 if tower.causal else _SENTENCES_TOGETHER  # only a causal tower's differ in length
        states = self._layers(tower, [np.stack(embedded[n : n + together]) for n in range(0, len(ids), together)])
        last = self._norm(tower, "text_model.final_layer_norm", np.concatenate([state[:, -1] for state in states]))
        vectors = self._linear("text_projection" if tower.causal else "text_model.head", last)
        self._weights.refuse_unread("text_model.")
        return unit(vectors)

    def pictures(self, rows: np.ndarray) -> np.ndarray:
        """Unit vectors of (rows, frames, side, side, 3) uint8 pictures."""
        tower = architecture(self._spec, "vision")
        states = self._layers(tower, [self._embedded(tower, row) for row in rows])
        states = [self._norm(tower, "vision_model.post_layernorm", state) for state in states]
        if self._spec.family.startswith("siglip"):
            frames = np.stack([self._pooled(tower, state) for state in states])
        else:
            frames = self._linear("visual_projection", np.stack([state[:, 0] for state in states]))
        if self._spec.family == "xclip":
            placed = frames + self._weights["mit.position_embedding"]
            frames = frames + np.concatenate(self._layers(frame_mixer(self._spec), list(placed[:, None])))
        self._weights.refuse_unread("vision_model.", "mit.")
        return unit(frames.mean(1))

    def _embedded(self, tower: Architecture, frames: np.ndarray) -> np.ndarray:
        spec, part = self._spec, "vision_model.embeddings"
        pixels = ((frames / 255 - spec.mean) / spec.std).astype(np.float32)
        kernel, bias = self._parameters(f"{part}.patch_embedding")
        size = round((kernel[0].size / 3) ** 0.5)
        across = spec.side // size
        grid = pixels[:, : across * size, : across * size].reshape(len(frames), across, size, across, size, 3)
        patches = grid.transpose((0, 1, 3, 2, 4, 5) if spec.family == "siglip2" else (0, 1, 3, 5, 2, 4))
        tokens = patches.reshape(len(frames), across**2, -1) @ kernel.reshape(len(kernel), -1).T + bias
        positions = self._weights[f"{part}.position_embedding.weight"]
        if spec.family.startswith("siglip"):
            return tokens + positions
        first = np.tile(self._weights[f"{part}.class_embedding"], (len(frames), 1, 1))
        norm = "vision_model.pre_layernorm" if spec.family == "xclip" else "vision_model.pre_layrnorm"
        return self._norm(tower, norm, np.concatenate([first, tokens], 1) + positions)

    def _pooled(self, tower: Architecture, state: np.ndarray) -> np.ndarray:
        """SigLIP's head: a learnt probe attends to the patches."""
        head = "vision_model.head"
        weight, bias = (np.split(self._weights[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
        inputs = self._weights[f"{head}.probe"], state, state
        query, key, value = (inputs[n] @ weight[n].T + bias[n] for n in range(3))
        pooled = self._linear(f"{head}.attention.out_proj", _attention(tower, query, key, value))
        return (pooled + self._mlp(tower, f"{head}.mlp", self._norm(tower, f"{head}.layernorm", pooled)))[:, 0]

    def _layers(self, tower: Architecture, states: list[np.ndarray]) -> list[np.ndarray]:
        """Each state is (a row's frames or some sentences, tokens, width)."""
        with ThreadPoolExecutor(self._workers) as pool:
            for number in range(tower.layers):
                self._parameters.cache_clear()
                states = list(pool.map(partial(self._layer, tower, tower.layer(number)), states, range(len(states))))
                self._on_layer()
        return states

    def _layer(self, tower: Architecture, name: str, state: np.ndarray, row: int) -> np.ndarray:
        tokens = state.shape[1]
        if f"{name}.message_fc.weight" in self._weights:  # X-CLIP: a frame gains a token that has seen the others
            message = self._linear(f"{name}.message_fc", state[None, :, 0])
            heard = self._attend(tower, f"{name}.message_attn", self._norm(tower, f"{name}.message_ln", message), row)
            state = np.concatenate([state, (message + heard).swapaxes(0, 1)], 1)
        state = state + self._attend(tower, f"{name}.self_attn", self._norm(tower, f"{name}.layer_norm1", state), row)
        state = state[:, :tokens]
        return state + self._mlp(tower, f"{name}.mlp", self._norm(tower, f"{name}.layer_norm2", state), row)

    def _attend(self, tower: Architecture, name: str, state: np.ndarray, row: int) -> np.ndarray:
        query, key, value = (self._linear(f"{name}.{part}_proj", state, row) for part in "qkv")
        return self._linear(f"{name}.out_proj", _attention(tower, query, key, value), row)

    def _mlp(self, tower: Architecture, name: str, state: np.ndarray, row: int | None = None) -> np.ndarray:
        return self._linear(f"{name}.fc2", _activated(tower.activation, self._linear(f"{name}.fc1", state, row)), row)

    def _linear(self, name: str, inputs: np.ndarray, row: int | None = None) -> np.ndarray:
        weight, bias = self._parameters(name)
        tokens = inputs.reshape(-1, inputs.shape[-1])
        if row is not None:
            self._watch(name, row, tokens)
        return (tokens @ weight.T + bias).reshape(*inputs.shape[:-1], -1)

    def _norm(self, tower: Architecture, name: str, state: np.ndarray) -> np.ndarray:
        gain, bias = self._parameters(name)
        centred = state - state.mean(-1, keepdims=True)
        return centred / np.sqrt(np.square(centred).mean(-1, keepdims=True) + tower.epsilon) * gain + bias


def _attention(tower: Architecture, query: np.ndarray, key: np.ndarray, value: np.ndarray) -> np.ndarray:
    queries, keys, values = (x.reshape(*x.shape[:2], tower.heads, -1).swapaxes(1, 2) for x in (query, key, value))
    scores = (queries * queries.shape[-1] ** -0.5) @ keys.swapaxes(2, 3)
    if tower.causal:
        scores[..., ~np.tri(scores.shape[-1], dtype=bool)] = -np.inf
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return (odds @ values / odds.sum(-1, keepdims=True)).swapaxes(1, 2).reshape(query.shape)


def _activated(kind: str, x: np.ndarray) -> np.ndarray:
    if kind == "gelu":
        from scipy.special import erf

        return 0.5 * x * (1 + erf(x * 0.5**0.5))
    if kind == "quick_gelu":
        return 0.5 * x * (1 + np.tanh(0.851 * x))  # x * sigmoid(1.702 x), which cannot overflow in this form
    return 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * x * (1 + 0.044715 * x * x)))
