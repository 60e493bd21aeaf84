"""Whether one sentence follows from another, by a cross-encoder that reads the two together.

Sentence vectors cannot tell: they put "close the jar" nearer to "open the jar" than to "put the lid back on".
The network is DeBERTa (He et al. 2021). It is small and reads few pairs, so it runs in NumPy, with no conversion.
"""

import os
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain
from typing import Any

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.files import read_json
from timespot.models.hub import model_folder
from timespot.models.sentence.meaning import if_at_hand, read_tokenizer
from timespot.models.weights import Weights

DEFAULT_ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


class EntailmentModel:
    """The id or folder of a DeBERTa-v3 that was tuned for natural language inference."""

    def __init__(self, name: str) -> None:
        self._weights, config = Weights(name), read_json(model_folder(name) / "config.json")
        if not (config.get("share_att_key") and {"entailment", "contradiction"} <= set(config.get("label2id", ()))):
            raise TimespotError(f"{name} is no DeBERTa-v3 for natural language inference.")
        self._name, self._config, self._linear = name, config, cache(self._weights.linear)
        self._distances = self._norm("deberta.encoder", self._weights["deberta.encoder.rel_embeddings.weight"])
        self._projected = cache(self._project)

    @cached_property
    def _tokenizer(self) -> Any:
        """It is slow to load. Its limit is the distance from which several would share one embedding."""
        return read_tokenizer(self._name, self._config["position_buckets"] // 2)

    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """(pairs, 2) that the first sentence entails the second, and that it contradicts it.

        A state has a row for each token and none for padding. In the end only each pair's first token is needed.
        """
        batch = [each.ids for each in self._tokenizer.encode_batch(pairs)]
        mask = np.arange(max(map(len, batch))) < np.array(list(map(len, batch)))[:, None]
        state = self._weights.rows("deberta.embeddings.word_embeddings.weight", list(chain(*batch)))
        state, layers = self._norm("deberta.embeddings", state), self._config["num_hidden_layers"]
        for number in range(layers):
            layer, kept = f"deberta.encoder.layer.{number}", mask[:, : 1 if number == layers - 1 else None]
            attended = self._attention(layer, state, mask)[:, : kept.shape[1]][kept]
            state = self._added(f"{layer}.attention.output", state[mask.nonzero()[1] < kept.shape[1]], attended)
            state = self._added(f"{layer}.output", state, _gelu(self._dense(f"{layer}.intermediate.dense", state)))
        logits = self._dense("classifier", _gelu(self._dense("pooler.dense", state)))
        labels = (self._config["label2id"][label] for label in ("entailment", "contradiction"))
        return np.column_stack([logits[:, n] - np.logaddexp.reduce(np.delete(logits, n, 1), 1) for n in labels])

    def knows(self, word: str) -> bool:
        """Whether it is in the vocabulary, which holds nearly every English word but few names and codes."""
        return self._tokenizer.token_to_id(f"▁{word}") is not None

    def _attention(self, layer: str, state: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Disentangled: a token attends to another by what both are, and by what each is and how far apart they are."""
        (pairs, count), width = mask.shape, state.shape[1]

        def heads(part: str) -> np.ndarray:
            padded = np.zeros((pairs, count, width), np.float32)
            padded[mask] = self._dense(f"{layer}.attention.self.{part}_proj", state)
            return padded.reshape(pairs, count, self._config["num_attention_heads"], -1).swapaxes(1, 2)

        def by_distance(tokens: np.ndarray, part: str) -> np.ndarray:
            middle = (projected := self._projected(layer, part)).shape[-1] // 2
            return (tokens @ projected[..., middle - count : middle + count]).reshape(*tokens.shape[:2], -1)

        (query, key, value), (asking, asked) = map(heads, ("query", "key", "value")), np.indices((count, count))
        scores, apart = query @ key.mT, count + asking - asked
        scores += by_distance(query, "key").take(2 * count * asking + apart, 2)
        scores += by_distance(key, "query").take(2 * count * asked + apart, 2)
        scores = np.where(mask[:, None, None], scores / (3 * query.shape[-1]) ** 0.5, -np.inf)
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        return (shares @ value / shares.sum(-1, keepdims=True)).swapaxes(1, 2).reshape(pairs, count, width)

    def _project(self, layer: str, part: str) -> np.ndarray:
        """(heads, width of one, distances) the keys or queries of the distances."""
        projected = self._dense(f"{layer}.attention.self.{part}_proj", self._distances)
        return projected.reshape(len(projected), self._config["num_attention_heads"], -1).transpose(1, 2, 0).copy()

    def _added(self, name: str, state: np.ndarray, change: np.ndarray) -> np.ndarray:
        return self._norm(name, state + self._dense(f"{name}.dense", change))

    def _dense(self, name: str, state: np.ndarray) -> np.ndarray:
        weight, bias = self._linear(name)
        return np.add(product := state @ weight.T, bias, out=product)

    def _norm(self, name: str, state: np.ndarray) -> np.ndarray:
        (gain, bias), spread = self._linear(f"{name}.LayerNorm"), state.var(1, keepdims=True)
        return (state - state.mean(1, keepdims=True)) / np.sqrt(spread + self._config["layer_norm_eps"]) * gain + bias


def _gelu(values: np.ndarray) -> np.ndarray:
    """In place, and in its usual approximation, since NumPy has no error function."""
    for rows in np.array_split(values, 1 + len(values) // 32):  # so few stay in the processor's cache
        rows *= 0.5 + 0.5 * np.tanh(rows * (0.7978846 + 0.0356774 * rows * rows))
    return values


def entailment_model() -> EntailmentModel | None:
    """The one that TIMESPOT_ENTAILMENT_MODEL names, or else the default. None, with a warning, if it cannot be had."""
    return if_at_hand(EntailmentModel, os.environ.get("TIMESPOT_ENTAILMENT_MODEL") or DEFAULT_ENTAILMENT_MODEL, "Notes")
