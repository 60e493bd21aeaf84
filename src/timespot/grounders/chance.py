"""The random baseline (CliMer, section 4)."""

import math
from collections.abc import Sequence

import numpy as np

from timespot.encoders.text import Text, TextSource
from timespot.grounders.base import Answer, Grounder
from timespot.timeline.rows import Features


class _NoText(TextSource):
    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        return [Text(sentence, np.empty(0), np.empty((0, 0))) for sentence in sentences]


class Chance(Grounder):
    """Two uniform times per span. The paper leaves them unsorted, so that half its spans are reversed and miss."""

    text = _NoText("")
    identity = "random"

    def __init__(self, *, sort: bool, seed: int) -> None:
        self._sort, self._rng = sort, np.random.default_rng(seed)

    def prepare(self, features: Features) -> float:
        return math.floor(features.duration / features.stride) * features.stride or features.duration

    def ground(self, video: float, texts: Sequence[Text], top: int) -> list[Answer]:
        draws = self._rng.uniform(0, video, (len(texts), top, 2))
        return [Answer(spans, np.zeros(top)) for spans in (np.sort(draws) if self._sort else draws)]
