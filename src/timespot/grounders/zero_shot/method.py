"""Zero-shot grounding: find where the sentence fits better than everyday ones do, then bound each peak.

Every step looks only at nearby rows, so an excerpt gives the same answer as its whole video.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from timespot.encoders.text import Text, tower
from timespot.grounders.base import Answer, Grounder, row_curve, sigmoid
from timespot.grounders.zero_shot import keyrows
from timespot.grounders.zero_shot.bounds import LONGEST, cuts, span_around
from timespot.grounders.zero_shot.wording import Descriptions
from timespot.timeline.rows import Features, unit

_BACKGROUND = Path(__file__).with_name("background.txt")
_BLUR, _KINSHIP = 4.0, 0.12  # seconds; and the loss of cosine at which a neighbour's weight falls to 1/e
_RIVALS, _GENERIC = 8, 0.3
_MARGIN, _UNIT = 0.053, 0.03  # the cosine above the background that is a match, and that is worth one in log-odds


@dataclass(frozen=True)
class Prepared:
    features: Features
    rows: np.ndarray
    keys: np.ndarray
    """(rows, width + 1): their product with a query vector is the log-odds of a match."""
    cuts: np.ndarray


class ZeroShot(Grounder):
    reach = LONGEST + 4 * _BLUR

    def __init__(self, encoder: str) -> None:
        self._encoder, self.text = encoder, Descriptions(encoder)
        recipe = repr((encoder, _BACKGROUND.read_text(), _BLUR, _KINSHIP, _RIVALS, _MARGIN, _UNIT, keyrows.RULE))
        self.identity = hashlib.sha256(recipe.encode()).hexdigest()

    @cached_property
    def _background(self) -> np.ndarray:
        return tower(self._encoder).remembered_vectors(_BACKGROUND.read_text().splitlines())

    def warm_up(self) -> None:
        """Do now what would otherwise delay the first search."""
        _ = self._background

    def _keys(self, blurred: np.ndarray) -> np.ndarray:
        """Some pictures resemble every sentence. The bar that a sentence must clear is higher for those."""
        usual = blurred @ self._background.T
        bar = (np.partition(usual, -_RIVALS, axis=1)[:, -_RIVALS:].mean(1) + usual.mean(1)) / 2 + _MARGIN
        return np.column_stack([blurred, -bar]) / _UNIT

    def prepare(self, features: Features) -> Prepared:
        rows = unit(features.rows)
        return Prepared(features, rows, self._keys(_blur_within_shots(rows, _BLUR / features.stride)), cuts(rows))

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        blurred = _blur_within_shots(unit(features.rows), _BLUR / features.stride)
        chosen = keyrows.choose(blurred, features.stride)
        return features.seconds(chosen + 0.5), self._keys(blurred[chosen])

    def query_vector(self, text: Text) -> np.ndarray:
        """Less some of what it shares with the nearest everyday sentences, so that its particulars count for more."""
        nearest = self._background[np.argsort(self._background @ text.vector)[-10:]]
        return np.append(text.vector - _GENERIC * (nearest.mean(0) - self._background.mean(0)), np.float32(1))

    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        answers, features = [], video.features
        for text in texts:
            fits = video.keys @ self.query_vector(text)
            free, spans, peaks = np.ones(len(fits), bool), [], list[int]()
            while len(peaks) < top and free.any():
                peak = int(np.where(free, fits, -np.inf).argmax())
                look = unit(video.keys[peak, :-1])
                first, stop = span_around(peak, look, video.rows, fits, video.cuts, free, features.stride)
                free[first:stop] = False
                spans.append((first, stop))
                peaks.append(peak)
            answers.append(Answer(features.seconds(spans), sigmoid(fits[peaks]), row_curve(features, sigmoid(fits))))
        return answers


def _blur_within_shots(rows: np.ndarray, width: float) -> np.ndarray:
    """Each unit row averaged with the neighbours that look like it."""
    blurred = rows.copy()
    for step in range(1, min(len(rows), int(2 * width) + 1)):
        alike = np.einsum("nd,nd->n", rows[step:], rows[:-step])
        weights = np.exp((alike - 1) / _KINSHIP - (step / width) ** 2 / 2)[:, None]
        blurred[step:] += weights * rows[:-step]
        blurred[:-step] += weights * rows[step:]
    return unit(blurred)


@cache
def zero_shot(encoder: str) -> ZeroShot:
    return ZeroShot(encoder)
