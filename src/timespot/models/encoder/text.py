"""An encoder's text tower as a `TextSource`, which embeds nothing twice."""

import threading
from collections.abc import Sequence
from functools import cache

import numpy as np
from cachetools import LRUCache

from timespot.core.encoder import Text
from timespot.models.encoder.registry import encoder_named


class Tower:
    def __init__(self, name: str) -> None:
        self.name, self._recent, self._lock = name, LRUCache[str, np.ndarray](1024), threading.Lock()

    def vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """(sentences, width) unit vectors."""
        return encoder_named(self.name).unit_vectors(sentences)

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        """However many stages, channels and curves ask for a search's sentence, it is embedded once."""
        with self._lock:
            known = {sentence: self._recent[sentence] for sentence in sentences if sentence in self._recent}
        if new := [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]:
            known.update(zip(new, self.vectors(new), strict=True))
            with self._lock:
                self._recent.update(known)
        return [Text(sentence, known[sentence], np.empty((0, 0))) for sentence in sentences]

    def remembered_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """`vectors` of a fixed list."""
        return encoder_named(self.name).fixed_vectors(sentences)


@cache
def tower(encoder: str) -> Tower:
    return Tower(encoder)
