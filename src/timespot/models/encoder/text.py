"""An encoder's text tower as a `TextSource`, which embeds nothing twice."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from timespot.core.encoder import Text
from timespot.models.encoder.registry import encoder_named


class Tower:
    def __init__(self, name: str) -> None:
        self.name = name

    def vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """(sentences, width) unit vectors."""
        return encoder_named(self.name).unit_vectors(sentences)

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        return [Text(sentence, _recent(self, sentence), np.empty((0, 0))) for sentence in sentences]

    def remembered_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """`vectors` of a fixed list."""
        return encoder_named(self.name).fixed_vectors(sentences)


@cache
def tower(encoder: str) -> Tower:
    return Tower(encoder)


@lru_cache(maxsize=1024)
def _recent(tower: Tower, sentence: str) -> np.ndarray:
    """However many stages, channels and curves ask for a search's sentence, it is embedded once."""
    return tower.vectors([sentence])[0]
