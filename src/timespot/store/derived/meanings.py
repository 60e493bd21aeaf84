"""The meanings of the notes' sentences, kept between runs by digest, so that none of their words is."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from timespot.models.sentence.meaning import SentenceModel
from timespot.store.derived.cache import Cache


class MeaningCache:
    def __init__(self, folder: Path, model: SentenceModel) -> None:
        self._cache, self._name, self._model = Cache(folder), f"meanings-{model.identity}", model
        rows = () if (stored := self._cache.get(self._name)) is None else np.array(stored)
        self._known = {row["digest"]: row["vector"] for row in rows}
        self._saved = set(self._known)

    def of(self, sentences: Sequence[str]) -> np.ndarray:
        """Only new sentences are computed. Nothing is written."""
        digests = list(map(_digest, sentences))
        if new := {digest: text for digest, text in zip(digests, sentences, strict=True) if digest not in self._known}:
            self._known.update(zip(new, self._model.vectors(list(new.values())).astype(np.float16), strict=True))
        return np.array([self._known[digest] for digest in digests], np.float32)

    def build(self, sentences: Sequence[str]) -> None:
        """Have the file hold just these."""
        if set(digests := list(map(_digest, sentences))) != self._saved or self._cache.get(self._name) is None:
            vectors = self.of(sentences) if sentences else np.empty((0, 1))
            layout = [("digest", "S24"), ("vector", "<f2", vectors.shape[1:])]
            self._cache.put(self._name, np.array(list(zip(digests, vectors, strict=True)), layout))
            self._saved = set(digests)


def _digest(sentence: str) -> bytes:
    return hashlib.sha256(sentence.encode()).hexdigest()[:24].encode()
