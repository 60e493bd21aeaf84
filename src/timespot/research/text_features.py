"""Sentences to frozen vectors and tokens: from an encoder's text tower, a language model, or stored features."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from timespot.core.encoder import Text
from timespot.core.errors import TimespotError
from timespot.core.rows import unit
from timespot.models.devices import device, device_lock
from timespot.models.encoder.spec import FAMILIES, family_of
from timespot.models.encoder.text import tower
from timespot.models.hub import load
from timespot.research.datasets.arrays import ArrayStore

STORED = "stored:"
_BATCH = 32
_TEXT_TOWERS = {"siglip": "Siglip", "siglip2": "Siglip2", "clip": "CLIP", "metaclip_2": "MetaClip2", "xclip": "CLIP"}
"""X-CLIP's text tower is CLIP's, weight for weight."""


class TextModel(Protocol):
    """Both calls take the sentences, or for stored features their query ids."""

    def vectors(self, keys: Sequence[str]) -> np.ndarray: ...

    def tokens(self, keys: Sequence[str]) -> list[np.ndarray]: ...


class LanguageModel:
    """BERT, RoBERTa, MiniLM and their like. The sentence vector is the mean token."""

    padding = "longest"

    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        tokenizer = load("AutoTokenizer", self.name, model_max_length=128)
        return tokenizer, load("AutoModel", self.name).float().to(device())

    def _hidden(self, batch: Any) -> Any:
        return self._parts[1](input_ids=batch["input_ids"], attention_mask=batch["attention_mask"]).last_hidden_state

    def _run(self, sentences: Sequence[str]) -> tuple[np.ndarray, list[np.ndarray]]:
        import torch

        vectors, tokens = [], []
        options = {"return_special_tokens_mask": True, "return_attention_mask": True, "return_tensors": "pt"}
        with self._lock, device_lock(device()), torch.inference_mode():
            for first in range(0, len(sentences), _BATCH):
                some = list(sentences[first : first + _BATCH])
                batch = self._parts[0](some, padding=self.padding, truncation=True, **options).to(device())
                hidden, words = self._hidden(batch), batch["attention_mask"].bool()
                vectors.append((hidden * words[..., None]).sum(1).cpu().numpy())
                words &= ~batch["special_tokens_mask"].bool()
                words[:, 0] |= ~words.any(1)
                tokens += [row[keep].half().cpu().numpy() for row, keep in zip(hidden, words, strict=True)]
        return unit(np.concatenate(vectors)), tokens

    def vectors(self, keys: Sequence[str]) -> np.ndarray:
        return self._run(keys)[0]

    def tokens(self, keys: Sequence[str]) -> list[np.ndarray]:
        return self._run(keys)[1]


class EncoderText(LanguageModel):
    """A video encoder's own text tower. Its sentence vectors are those that searches use."""

    padding = "max_length"  # as SigLIP was trained

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        import torch
        import transformers

        config, family = load("AutoConfig", self.name).text_config, family_of(self.name)
        if family == "xclip":
            config = transformers.CLIPTextConfig(**{k: v for k, v in config.to_dict().items() if k != "model_type"})
        model = load(f"{_TEXT_TOWERS[family]}TextModel", self.name, config=config, dtype=torch.float32)
        limit = config.max_position_embeddings
        return load("AutoTokenizer", self.name, model_max_length=limit, padding_side="right"), model.to(device())

    def _hidden(self, batch: Any) -> Any:
        """With no mask: SigLIP was trained without, and CLIP's attention is causal."""
        return self._parts[1](input_ids=batch["input_ids"]).last_hidden_state

    def vectors(self, keys: Sequence[str]) -> np.ndarray:
        return tower(self.name).vectors(keys)

    def tokens(self, keys: Sequence[str]) -> list[np.ndarray]:
        return super().tokens([sentence.lower() for sentence in keys])


class StoredText:
    """Text features that someone else computed, keyed by query id."""

    def __init__(self, path: str) -> None:
        self._store = ArrayStore(Path(path))

    def _array(self, key: str, names: tuple[str, ...]) -> np.ndarray:
        found = next((name for name in (key, f"qid{key}") if name in self._store.keys), None)
        if found is None:
            raise TimespotError(f"{self._store.path} has no text features for the query {key!r}.")
        entry = self._store[found]
        array = next((entry[name] for name in names if name in entry), None)
        if array is None or not np.isfinite(array).all():
            raise TimespotError(f"The text features of {key!r} hold NaN, or none of: {', '.join(names)}.")
        return np.array(array, dtype=np.float32).reshape(-1, array.shape[-1])

    def vectors(self, keys: Sequence[str]) -> np.ndarray:
        names = ("cls_features", "eot_features", "pooler_output", "features", "token_features", "last_hidden_state")
        return unit(np.stack([self._array(key, names).mean(0) for key in keys]))

    def tokens(self, keys: Sequence[str]) -> list[np.ndarray]:
        return [self._array(key, ("token_features", "last_hidden_state", "features")) for key in keys]


@cache
def text_model(name: str) -> TextModel:
    if name.startswith(STORED):
        return StoredText(name.removeprefix(STORED))
    return EncoderText(name) if family_of(name) in FAMILIES else LanguageModel(name)


@lru_cache(maxsize=256)
def _recent(name: str, part: str, key: str) -> np.ndarray:
    """However many stages, channels and curves ask for a search's sentence, it is embedded once."""
    return getattr(text_model(name), part)([key])[0]


@dataclass(frozen=True)
class TextFeatures:
    """A trained method's `TextSource`: the names of the models that give its sentence vectors and its tokens."""

    sentences: str
    tokens: str | None = None
    widths: tuple[int, int] | None = None
    """Of a sentence vector and of a token, once a model has been trained on them."""

    @property
    def is_stored(self) -> bool:
        """Whether a query's vectors are looked up by its id."""
        return any(name.startswith(STORED) for name in (self.sentences, self.tokens or ""))

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        """Each distinct sentence is computed once. Stored features need the queries' `ids`."""

        def compute(name: str, part: str) -> list[np.ndarray]:
            keys = ids if name.startswith(STORED) else sentences
            if keys is None:
                raise TimespotError("This model was trained on stored text features, so it cannot read a new sentence.")
            distinct = list(dict.fromkeys(keys))
            if len(distinct) == 1 and not name.startswith(STORED):
                return [_recent(name, part, distinct[0])] * len(keys)
            values = dict(zip(distinct, getattr(text_model(name), part)(distinct), strict=True))
            return [values[key] for key in keys]

        if not sentences:
            return []
        vectors = compute(self.sentences, "vectors")
        tokens = compute(self.tokens, "tokens") if self.tokens else [np.empty((0, 0))] * len(vectors)
        if self.widths and (found := (len(vectors[0]), tokens[0].shape[1])) != self.widths:
            raise TimespotError(f"The model needs sentence and token vectors of widths {self.widths}, not {found}.")
        return [Text(*parts) for parts in zip(sentences, vectors, tokens, strict=True)]
