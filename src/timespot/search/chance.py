"""The random baseline (CliMer, section 4)."""

import math
from collections.abc import Sequence

import numpy as np

from timespot.core.encoder import NoText, Text
from timespot.core.grounder import Answer, Grounder
from timespot.core.rows import Features


class Chance(Grounder):
    """Two uniform times per span. The paper leaves them unsorted, so that half its spans are reversed and miss."""

    text = NoText()
    identity = "random"
    names = ("random", "random-unsorted")

    def __init__(self, *, sort: bool, seed: int) -> None:
        self._sort, self._rng = sort, np.random.default_rng(seed)

    def prepare(self, features: Features) -> float:
        return math.floor(features.duration / features.stride) * features.stride or features.duration

    def ground(self, video: float, texts: Sequence[Text], top: int) -> list[Answer]:
        draws = self._rng.uniform(0, video, (len(texts), top, 2))
        return [Answer(spans, np.zeros(top)) for spans in (np.sort(draws) if self._sort else draws)]
