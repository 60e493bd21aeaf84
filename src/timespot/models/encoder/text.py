"""Sentences to frozen vectors: from a video encoder's text tower, a language model, or stored features."""

import hashlib
import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.files import remembered
from timespot.core.rows import unit
from timespot.models.encoder.background_vectors import stock_vectors
from timespot.models.encoder.spec import FAMILIES, encoder_spec, family_of
from timespot.models.hub import device, device_lock, load
from timespot.models.onnx import runtime as accelerated
from timespot.models.preparation import in_parts
from timespot.research.datasets.arrays import ArrayStore

log = logging.getLogger(__name__)

STORED = "stored:"
_BATCH = 32
_PROGRESS_EVERY = 8  # sentences


@dataclass(frozen=True)
class Text:
    sentence: str
    vector: np.ndarray
    """(width,), of length 1."""
    tokens: np.ndarray
    """(tokens, width) without special tokens; empty for a method that reads none."""


class TextModel(Protocol):
    """Both calls take the sentences, or for stored features their query ids."""

    def vectors(self, keys: Sequence[str]) -> np.ndarray: ...

    def tokens(self, keys: Sequence[str]) -> list[np.ndarray]: ...


class _Transformer:
    """Runs a model over sentences in batches. Subclasses say which, and how it is padded."""

    padding = "longest"

    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()

    def _forward(self, sentences: list[str]) -> tuple[Any, Any, Any]:
        """The tokenised batch, its sentence vectors and its token vectors."""
        raise NotImplementedError

    def _tokenise(self, tokenizer: Any, sentences: list[str]) -> Any:
        options = {"return_special_tokens_mask": True, "return_attention_mask": True, "return_tensors": "pt"}
        return tokenizer(sentences, padding=self.padding, truncation=True, **options).to(device())

    def _run(self, sentences: Sequence[str]) -> tuple[np.ndarray, list[np.ndarray]]:
        import torch

        vectors, tokens = [], []
        with self._lock, device_lock(device()), torch.inference_mode():
            for first in range(0, len(sentences), _BATCH):
                batch, pooled, hidden = self._forward(list(sentences[first : first + _BATCH]))
                words = batch["attention_mask"].bool() & ~batch["special_tokens_mask"].bool()
                words[:, 0] |= ~words.any(1)
                vectors.append(pooled.cpu().numpy())
                tokens += [row[keep].half().cpu().numpy() for row, keep in zip(hidden, words, strict=True)]
        return unit(np.concatenate(vectors)), tokens

    def vectors(self, keys: Sequence[str]) -> np.ndarray:
        return self._run(keys)[0]

    def tokens(self, keys: Sequence[str]) -> list[np.ndarray]:
        return self._run(keys)[1]


class LanguageModel(_Transformer):
    """BERT, RoBERTa, MiniLM and their like. The sentence vector is the mean token."""

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        tokenizer = load("AutoTokenizer", self.name, model_max_length=128)
        return tokenizer, load("AutoModel", self.name).float().to(device())

    def _forward(self, sentences: list[str]) -> tuple[Any, Any, Any]:
        tokenizer, model = self._parts
        batch = self._tokenise(tokenizer, sentences)
        hidden = model(input_ids=batch["input_ids"], attention_mask=batch["attention_mask"]).last_hidden_state
        return batch, (hidden * batch["attention_mask"][..., None]).sum(1), hidden


class Tower(_Transformer):
    """A video encoder's own text tower. Sentence vectors come from its ONNX form where there is one."""

    padding = "max_length"

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        from timespot.models.encoder.torch_towers import TextTower, tower_tokenizer

        spec = encoder_spec(self.name)
        tower = TextTower(spec)
        return tower_tokenizer(spec, tower), tower.to(device())

    @cached_property
    def _fast(self) -> accelerated.ConvertedText | None:
        spec = encoder_spec(self.name)
        if not spec.large:
            return None
        try:
            return accelerated.ConvertedText(spec, accelerated.prepared(spec, "text"))
        except accelerated.Unavailable as reason:
            log.info("Reading sentences with PyTorch: %s.", reason)
            return None

    def _converted(self) -> accelerated.ConvertedText | None:
        """Loaded by one thread, and then used by all at once."""
        with self._lock:
            return self._fast

    def _forward(self, sentences: list[str]) -> tuple[Any, Any, Any]:
        tokenizer, tower = self._parts
        batch = self._tokenise(tokenizer, [sentence.lower() for sentence in sentences])
        return batch, *tower(batch["input_ids"])

    def vectors(self, keys: Sequence[str]) -> np.ndarray:
        fast = self._converted()
        return fast(keys) if fast else self.exact_vectors(keys)

    def exact_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """From transformers, in fp32."""
        return super().vectors(sentences)

    def remembered_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """`vectors` of a fixed list, kept on disk between runs."""
        digest = hashlib.sha256("\n".join(sentences).encode()).hexdigest()[:16]
        path = encoder_spec(self.name).cache / f"sentences-{accelerated.VERSION}-{digest}.npy"

        def embed() -> np.ndarray:
            if (stocked := stock_vectors(self.name, sentences, self.vectors)) is not None:
                return stocked
            self._converted()  # so that converting is not counted as embedding
            return in_parts(self.vectors, sentences, _PROGRESS_EVERY, "Embedding stock sentences")

        return remembered(path, embed)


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
def tower(encoder: str) -> Tower:
    return Tower(encoder)


@cache
def text_model(name: str) -> TextModel:
    if name.startswith(STORED):
        return StoredText(name.removeprefix(STORED))
    return tower(name) if family_of(name) in FAMILIES else LanguageModel(name)


@lru_cache(maxsize=256)
def _recent(name: str, part: str, key: str) -> np.ndarray:
    """However many stages, channels and curves ask for a search's sentence, it is embedded once."""
    return getattr(text_model(name), part)([key])[0]


@dataclass(frozen=True)
class TextSource:
    """Where a method's sentence vectors and token vectors come from."""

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


class NoText(TextSource):
    """For a method that needs no vectors."""

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        return [Text(sentence, np.empty(0), np.empty((0, 0))) for sentence in sentences]
