"""Sentences to frozen vectors and tokens: from an encoder's text tower, a language model, or stored features.

A model is named by its id or folder, and stored features by "stored:PATH". Those are keyed by query id.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from timespot.core.encoder import Text, TextSource
from timespot.core.errors import TimespotError
from timespot.core.progress import counted
from timespot.core.rows import unit
from timespot.models.encoder.registry import encoder_named, is_encoder, recorded_name
from timespot.models.encoder.text import tower
from timespot.models.encoder.tokens import hidden_states, token_vectors
from timespot.research.datasets.arrays import ArrayStore, Spool, Spooled
from timespot.research.datasets.query import Query

log = logging.getLogger(__name__)

DEFAULT_TEXT = "sentence-transformers/all-MiniLM-L6-v2"
STORED = "stored:"
ENCODERS_OWN = "encoder"
"""In a recipe, the text tower of the features' encoder. A converted model keeps this until it meets one."""
_TOKEN_ARRAYS = ("token_features", "last_hidden_state", "features")
_SENTENCE_ARRAYS = ("cls_features", "eot_features", "pooler_output", "features", *_TOKEN_ARRAYS[:2])
_SPOOLED_AT_ONCE = 512  # sentences
_store = cache(ArrayStore)


def text_model_name(name: str, encoder: str | None) -> str:
    """A recipe's word for a text model, as a trained model records it."""
    if name == ENCODERS_OWN and encoder is None:
        raise TimespotError('These features record no encoder, so name a text model or "stored:PATH" in [data].')
    if name in ("auto", ENCODERS_OWN):
        return encoder if encoder and (name == ENCODERS_OWN or _reads_text(encoder)) else DEFAULT_TEXT
    return STORED + str(Path(name.removeprefix(STORED)).resolve()) if name.startswith(STORED) else recorded_name(name)


def _reads_text(encoder: str) -> bool:
    """Features from elsewhere may name an encoder that is not to be had."""
    try:
        return encoder_named(encoder).reads_text
    except TimespotError as error:
        log.warning("Reading sentences with %s. %s", DEFAULT_TEXT, error.cause)
        return False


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
        if ENCODERS_OWN in (self.sentences, self.tokens):
            cause = "This model needs the text tower of the encoder that made its features."
            raise TimespotError(cause, "Name that with --encoder, or give --set data.sentences=stored:PATH")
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
    if is_encoder(name):
        return tower(name).vectors(sentences)
    return unit(np.stack([states.sum(0) for states, _ in hidden_states(name, sentences)]))


def _tokens(name: str, sentences: Sequence[str], ids: Sequence[str] | None) -> list[np.ndarray]:
    if name.startswith(STORED):
        return list(_stored(name, ids, _TOKEN_ARRAYS))
    found = encoder_named(name).token_vectors(sentences) if is_encoder(name) else token_vectors(name, sentences)
    return [tokens.astype(np.float16) for tokens in found]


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
