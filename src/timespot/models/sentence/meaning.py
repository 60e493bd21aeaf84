"""What a sentence means, for comparing it with other sentences. It runs in ONNX Runtime, with no PyTorch.

A general sentence model puts "close the jar" nearer to "open the jar" than to "put the lid back on the jar". So its
vector is split in two, by linear maps fitted to `paraphrases.toml`: what is done, and what it is done to.
"""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import platformdirs

from timespot.core.errors import TimespotError
from timespot.core.files import remembered
from timespot.core.rows import unit
from timespot.models.cache import in_parts
from timespot.models.devices import cores
from timespot.models.hub import model_file
from timespot.models.onnx.runtime import open_session
from timespot.models.sentence import phrasebook

log = logging.getLogger(__name__)

DEFAULT_SENTENCE_MODEL = "Xenova/all-MiniLM-L6-v2"
_BATCH = 64
_FIT_PART = 1000  # sentences between two reports of progress
_FOREIGN = frozenset("der das ist und nicht ein eine ich les est une je dans avec que una uno por het een che".split())


@dataclass(frozen=True)
class Splitting:
    sentences: int = 4000
    """Drawn from the lists, to fit the two maps."""
    shrinkage: float = 0.3
    """Mean eigenvalues added to the covariance among sentences about one thing or action, which whitens them."""
    sharpness: float = 7.0
    """Of the softmax over the cosines to the listed actions."""
    listed: float = 3.0
    """Log-odds that an action gains where a sentence says it in one of the listed ways."""
    clear_action: float = 0.17
    """The cosine to the nearest listed action from which a sentence surely names it."""


SPLITTING = Splitting()


class Meanings(NamedTuple):
    """Of some sentences, a row for each."""

    topics: np.ndarray
    """Unit vectors for all that a sentence says but its action."""
    actions: np.ndarray
    """Roots of the probabilities of the listed actions. The length, up to 1, says how clearly it names any."""


class SentenceModel:
    """A model id or folder with `tokenizer.json` and `onnx/model.onnx`, whose sentence vector is the mean token."""

    def __init__(self, name: str) -> None:
        from tokenizers import Tokenizer

        weights = model_file(name, "onnx/model.onnx")
        try:
            self._tokenizer = Tokenizer.from_file(str(model_file(name, "tokenizer.json")))
        except Exception as error:  # it raises the base class
            raise TimespotError(f"The model {name} cannot be loaded: {error}") from error
        self.name = name
        self._tokenizer.enable_truncation(128)
        self._tokenizer.enable_padding()
        self._session = open_session(weights, cores())
        recipe = repr((name, weights.stat().st_size, phrasebook.FILE.read_text(encoding="utf-8"), SPLITTING))
        self.identity = hashlib.sha256(recipe.encode()).hexdigest()[:16]
        """Changes whenever the vectors could."""

    def meanings(self, sentences: Sequence[str]) -> Meanings:
        width = self._fitted.shape[1]
        mean, to_topic, to_action, listed = np.split(self._fitted, [1, 1 + width, 1 + 2 * width])
        vectors = self.vectors(sentences) - mean
        cosines = unit(vectors @ to_action) @ listed.T
        odds = np.exp(SPLITTING.sharpness * cosines / cosines.max(1, keepdims=True).clip(SPLITTING.clear_action))
        for number, sentence in enumerate(sentences):
            odds[number, list(phrasebook.read(sentence)[0])] *= np.exp(SPLITTING.listed)
        clarity = (cosines[:, :-1].max(1) / SPLITTING.clear_action).clip(0, 1) * (1 - odds[:, -1] / odds.sum(1))
        return Meanings(unit(vectors @ to_topic), clarity[:, None] * unit(np.sqrt(odds[:, :-1])))

    def vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """The model's own unit vectors."""
        order, sums = np.argsort([len(sentence) for sentence in sentences]), []  # like lengths need little padding
        for first in range(0, len(order), _BATCH):
            batch = self._tokenizer.encode_batch([sentences[number] for number in order[first : first + _BATCH]])
            ids, mask = np.array([each.ids for each in batch]), np.array([each.attention_mask for each in batch])
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            tokens = self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})[0]
            sums.append((tokens * mask[..., None]).sum(1))
        return unit(np.concatenate(sums))[order.argsort()]

    @cached_property
    def _fitted(self) -> np.ndarray:
        """The mean vector, the maps to topics and to actions, and each listed action's direction, one above another.

        The last of those stands for a mere mention of a thing.
        """
        return remembered(platformdirs.user_cache_path("timespot") / f"meaning-{self.identity}.npy", self._fit)

    def _fit(self) -> np.ndarray:
        lists, rng = phrasebook.lists(), np.random.default_rng(0)
        kinds = [*lists["actions"], lists["mentions"]]
        actions, things = (rng.permutation(SPLITTING.sentences) % len(each) for each in (kinds, lists["things"]))
        sentences = []
        for action, thing in zip(actions, things, strict=True):
            frames = ["{}"] if kinds[action] is lists["mentions"] else lists["frames"]
            frame, wording, phrase = map(rng.choice, (frames, kinds[action], lists["phrases"]))
            sentences.append(frame.format(wording.format(phrase.format(lists["things"][thing]))))
        vectors = in_parts(self.vectors, sentences, _FIT_PART, f"Preparing {self.name}")
        to_topic, _ = _discriminant(vectors, things)
        to_action, listed = _discriminant(vectors, actions)
        return np.vstack([vectors.mean(0), to_topic, to_action, listed]).astype(np.float32)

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


def _discriminant(vectors: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix that whitens the differences within classes, and each class's direction after it."""
    means = np.stack([vectors[classes == each].mean(0) for each in range(classes.max() + 1)])
    variances, axes = np.linalg.eigh(np.cov((vectors - means[classes]).T))
    whitening = axes / np.sqrt(variances / variances.mean() + SPLITTING.shrinkage)
    return whitening, unit((means - vectors.mean(0)) @ whitening)


@cache
def _loaded(name: str) -> SentenceModel | None:
    try:
        return SentenceModel(name)
    except TimespotError as error:
        log.warning("Notes and speech are matched by their words alone, not by their meaning. %s", error)
        return None


def sentence_model() -> SentenceModel | None:
    """The one that TIMESPOT_SENTENCE_MODEL names, or else the default. None, with a warning, if it cannot be had."""
    return _loaded(os.environ.get("TIMESPOT_SENTENCE_MODEL") or DEFAULT_SENTENCE_MODEL)
