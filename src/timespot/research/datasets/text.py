"""Sentences to frozen vectors and tokens: from an encoder's text tower, a language model, or stored features.

A model is named by its id or folder, and stored features by "stored:PATH". Those are keyed by query id.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from timespot.core.encoder import Text, TextSource
from timespot.core.errors import TimespotError, require
from timespot.core.progress import counted
from timespot.core.rows import unit
from timespot.models.devices import device, device_lock, falling_back
from timespot.models.encoder.spec import FAMILIES, family_of
from timespot.models.encoder.text import tower
from timespot.models.hub import canonical, load
from timespot.research.datasets.arrays import ArrayStore, Spool, Spooled
from timespot.research.datasets.query import Query

DEFAULT_TEXT = "sentence-transformers/all-MiniLM-L6-v2"
STORED = "stored:"
_TOKEN_ARRAYS = ("token_features", "last_hidden_state", "features")
_SENTENCE_ARRAYS = ("cls_features", "eot_features", "pooler_output", "features", *_TOKEN_ARRAYS[:2])
_TEXT_TOWERS = {"siglip": "Siglip", "siglip2": "Siglip2", "clip": "CLIP", "metaclip_2": "MetaClip2", "xclip": "CLIP"}
"""X-CLIP's text tower is CLIP's, weight for weight."""
_BATCH, _SPOOLED_AT_ONCE = 32, 512  # sentences
_store = cache(ArrayStore)
_LOCK = threading.Lock()  # a tokenizer serves one thread at a time


def text_model_name(name: str, encoder: str | None) -> str:
    """A recipe's word for a text model, as a trained model records it."""
    if name == "encoder" and encoder is None:
        raise TimespotError('These features record no encoder, so name a text model or "stored:PATH" in [data].')
    if name in ("auto", "encoder"):
        return encoder or DEFAULT_TEXT
    return STORED + str(Path(name.removeprefix(STORED)).resolve()) if name.startswith(STORED) else canonical(name)


@dataclass(frozen=True)
class TextFeatures:
    """A trained method's `TextSource`: the names of the models that give its sentence vectors and its tokens."""

    sentences: str
    tokens: str | None = None
    widths: tuple[int, int] | None = None
    """Of a sentence vector and of a token, once a model has been trained on them."""

    def swapped(self, sentences: str | None, tokens: str | None) -> "TextFeatures":
        """Stored features may move, or give way to the model that made them. Any other model is kept.

        Tokens that came from the same place as the sentences follow them.
        """

        def chosen(own: str, asked: str | None) -> str:
            return asked if asked and (own.startswith(STORED) or asked.startswith(STORED)) else own

        tokens = tokens or (sentences if self.tokens == self.sentences else None)
        tokens = self.tokens and chosen(self.tokens, tokens)
        return replace(self, sentences=chosen(self.sentences, sentences), tokens=tokens)

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        """Stored features need the queries' `ids`."""
        vectors = _vectors(self.sentences, sentences, ids)
        tokens = _tokens(self.tokens, sentences, ids) if self.tokens else [np.empty((0, 0))] * len(vectors)
        if self.widths and (found := (len(vectors[0]), tokens[0].shape[1])) != self.widths:
            raise TimespotError(f"The model needs sentence and token vectors of widths {self.widths}, not {found}.")
        return [Text(*parts) for parts in zip(sentences, vectors, tokens, strict=True)]


class QueryTexts:
    """Many queries' vectors, computed or read once into a working copy in `folder`. Look them up by query."""

    def __init__(self, source: TextSource, queries: Sequence[Query], folder: Path | None = None) -> None:
        names = (source.sentences, source.tokens or "") if isinstance(source, TextFeatures) else ()
        self._by_id, self._spool = any(name.startswith(STORED) for name in names), Spool(folder)
        self._places: dict[tuple[str, str], tuple[Spooled, Spooled]] = {}
        keys = list(dict.fromkeys(map(self._key, queries)))
        for first in counted(range(0, len(keys), _SPOOLED_AT_ONCE), "Reading sentences"):
            part = keys[first : first + _SPOOLED_AT_ONCE]
            texts = source.embed([sentence for sentence, _ in part], [name for _, name in part])
            for key, text in zip(part, texts, strict=True):
                self._places[key] = self._spool.add(text.vector[None]), self._spool.add(text.tokens)

    def __getitem__(self, query: Query) -> Text:
        vector, tokens = map(self._spool.read, self._places[self._key(query)])
        return Text(query.text, vector[0], tokens)

    def _key(self, query: Query) -> tuple[str, str]:
        return query.text, query.id if self._by_id else ""


def _vectors(name: str, sentences: Sequence[str], ids: Sequence[str] | None) -> np.ndarray:
    """An encoder's are those that searches use. A language model's is its mean token."""
    if name.startswith(STORED):
        return unit(np.stack([array.mean(0) for array in _stored(name, ids, _SENTENCE_ARRAYS)]))
    if family_of(name) in FAMILIES:
        return tower(name).vectors(sentences)
    return unit(np.stack([states.sum(0) for states, _ in _hidden_states(name, sentences)]))


def _tokens(name: str, sentences: Sequence[str], ids: Sequence[str] | None) -> list[np.ndarray]:
    if name.startswith(STORED):
        return list(_stored(name, ids, _TOKEN_ARRAYS))
    states = _hidden_states(name, sentences)
    return [(own[words] if words.any() else own[:1]).astype(np.float16) for own, words in states]


def _hidden_states(name: str, sentences: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each sentence, its (tokens, width) outputs, and which of them are not special tokens.

    A text tower reads lower case at full length with no mask, as SigLIP was trained. CLIP's attention is causal.
    """
    for first in range(0, len(sentences), _BATCH):
        batch, hidden = falling_back(partial(_read, name, sentences[first : first + _BATCH]))
        for own, real, special in zip(hidden, batch["attention_mask"] > 0, batch["special_tokens_mask"], strict=True):
            yield own[real].numpy(), special[real].numpy() == 0


def _read(name: str, sentences: Sequence[str]) -> tuple[Any, Any]:
    """What the tokenizer gives, and the network's last states."""
    import torch

    is_tower, on = family_of(name) in FAMILIES, device()
    options = {"return_special_tokens_mask": True, "return_attention_mask": True, "return_tensors": "pt"}
    some = [sentence.lower() if is_tower else sentence for sentence in sentences]
    with _LOCK, device_lock(on), torch.inference_mode():
        tokenizer, model = _text_model(name, on)
        batch = tokenizer(some, padding="max_length" if is_tower else "longest", truncation=True, **options)
        ids, mask = batch["input_ids"].to(on), None if is_tower else batch["attention_mask"].to(on)
        return batch, model(input_ids=ids, attention_mask=mask).last_hidden_state.cpu()


@cache
def _text_model(name: str, on: str) -> tuple[Any, Any]:
    """The tokenizer and the network of a language model, or of an encoder's text tower."""
    if (family := family_of(name)) not in FAMILIES:
        return load("AutoTokenizer", name, model_max_length=128), load("AutoModel", name).float().to(on)
    config = load("AutoConfig", name).text_config
    if family == "xclip":
        keys = {key: value for key, value in config.to_dict().items() if key != "model_type"}
        config = require("transformers", "train").CLIPTextConfig(**keys)
    model = load(f"{_TEXT_TOWERS[family]}TextModel", name, config=config, dtype="float32").to(on)
    return load("AutoTokenizer", name, model_max_length=config.max_position_embeddings, padding_side="right"), model


def _stored(name: str, ids: Sequence[str] | None, arrays: tuple[str, ...]) -> Iterator[np.ndarray]:
    """For each query, the first of these arrays that it has, as (n, width)."""
    if ids is None:
        raise TimespotError("This model was trained on stored text features, so it cannot read a new sentence.")
    store = _store(Path(name.removeprefix(STORED)))
    for key in ids:
        found = next((each for each in (key, f"qid{key}") if each in store.keys), None)
        if found is None:
            raise TimespotError(f"{store.path} has no text features for the query {key!r}.")
        entry = store.opened(found)
        array = next((store.read(found, entry[each], ()) for each in arrays if each in entry), None)
        if array is None or not np.isfinite(array).all():
            raise TimespotError(f"The text features of {key!r} hold NaN, or none of: {', '.join(arrays)}.")
        yield np.array(array, dtype=np.float32).reshape(-1, array.shape[-1])
