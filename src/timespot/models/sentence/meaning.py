"""Sentences as vectors, which are near where they are about the same. It runs in ONNX Runtime, with no PyTorch."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import groupby
from typing import Any, TypeVar

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.rows import unit
from timespot.models.devices import cores
from timespot.models.hub import model_file
from timespot.models.onnx.runtime import open_session

log = logging.getLogger(__name__)
T = TypeVar("T")

DEFAULT_SENTENCE_MODEL = "Xenova/all-MiniLM-L6-v2"
_BATCH = 16  # sentences; more would not stay in the processor's cache
_FOREIGN = frozenset("der das ist und nicht ein eine ich les est une je dans avec que una uno por het een che".split())


class SentenceModel:
    """A model id or folder with `tokenizer.json` and `onnx/model.onnx`, whose sentence vector is the mean token."""

    def __init__(self, name: str) -> None:
        weights = model_file(name, "onnx/model.onnx")
        self.name, self._tokenizer, self._session = name, read_tokenizer(name, 128), open_session(weights, 1)
        self.identity = hashlib.sha256(repr((name, weights.stat().st_size)).encode()).hexdigest()[:16]
        """Changes whenever the vectors could."""

    def vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """Of length 1."""
        tokens = [each.ids for each in self._tokenizer.encode_batch_fast(list(sentences))]
        order = sorted(range(len(tokens)), key=lambda number: len(tokens[number]))
        alike = (list(numbers) for _, numbers in groupby(order, lambda number: len(tokens[number])))
        batches = [[tokens[n] for n in each[at : at + _BATCH]] for each in alike for at in range(0, len(each), _BATCH)]
        with ThreadPoolExecutor(cores()) as pool:
            sums = list((pool.map if len(batches) > 1 else map)(self._summed, map(np.array, batches)))
        return unit(np.concatenate(sums))[np.argsort(order)]

    def _summed(self, ids: np.ndarray) -> np.ndarray:
        """The tokens of sentences that have the same number of them, so that none is padded."""
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})[0].sum(1)

    def reads(self, sentence: str) -> bool:
        """Whether it is in a language that the model knows. In another, most words fall into pieces."""
        pieces = Counter(word for word in self._tokenizer.encode(sentence).word_ids if word is not None)
        is_latin = sum(letter.isascii() for letter in sentence) > len(sentence) / 2
        has_many_scripts = self._tokenizer.get_vocab_size() > 100_000
        is_whole = list(pieces.values()).count(1) >= len(pieces) / 2
        return has_many_scripts or (is_latin and is_whole and _FOREIGN.isdisjoint(sentence.casefold().split()))

    def knows(self, word: str) -> bool:
        """Whether a word is common enough to be in its vocabulary."""
        return word.isascii() and word.isalpha() and self._tokenizer.token_to_id(word) is not None


def read_tokenizer(name: str, longest: int) -> Any:
    """A model's tokenizer, which cuts its input to `longest` tokens."""
    from tokenizers import Tokenizer

    file = model_file(name, "tokenizer.json")
    try:
        tokenizer = Tokenizer.from_file(str(file))
    except Exception as error:  # it raises the base class
        raise TimespotError(f"The model {name} cannot be loaded: {error}") from error
    tokenizer.enable_truncation(longest)
    tokenizer.no_padding()
    return tokenizer


@cache
def if_at_hand(load: Callable[[str], T], name: str, users: str) -> T | None:
    """A model, loaded once; or None, with one warning about what the `users` of it do instead."""
    try:
        return load(name)
    except TimespotError as error:
        log.warning("%s are matched by their words alone, not by their meaning. %s", users, error)
        return None


def sentence_model() -> SentenceModel | None:
    """The one that TIMESPOT_SENTENCE_MODEL names, or else the default. None, with a warning, if it cannot be had."""
    name = os.environ.get("TIMESPOT_SENTENCE_MODEL") or DEFAULT_SENTENCE_MODEL
    return if_at_hand(SentenceModel, name, "Notes and speech")
