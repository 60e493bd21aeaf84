"""Zero-shot grounding: find the peaks of similarity, then weigh every span around each."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from timespot.encoders.text import Text, tower
from timespot.grounders.base import Answer, Grounder, row_curve, sigmoid
from timespot.grounders.decoding import safest_spans, span_lengths
from timespot.grounders.zero_shot.wording import Descriptions
from timespot.timeline.rows import Features, unit

_BACKGROUND = Path(__file__).with_name("background.txt")


@dataclass(frozen=True)
class Tuning:
    blur: float = 3.0
    kin: float = 0.1
    rivals: int = 8
    hub: float = 1.0
    scaled: float = 1.0
    usual: float = 10.0
    spread: float = 0.6
    level: float = 0.5
    floor: float = 1.0
    text: float = 1.0
    look: float = 3.0
    same: float = 0.7
    cuts: float = 5.0
    match: float = 1.0


T = Tuning()
_LONGEST = 120.0
_KEY_EVERY = 3.0


@dataclass(frozen=True)
class Prepared:
    features: Features
    rows: np.ndarray
    keys: np.ndarray
    """(rows, width + 1): their product with a sentence's probe is how much better it fits than the background."""
    cuts: np.ndarray
    """(rows + 1,): how much more the picture changes at each edge than it does nearby."""


class ZeroShot(Grounder):
    reach = _LONGEST + 30

    def __init__(self, encoder: str) -> None:
        self.encoder, self.text = encoder, Descriptions(encoder)
        self.identity = f"zero-shot 1 {encoder} {hashlib.sha256(_BACKGROUND.read_bytes()).hexdigest()}"

    @cached_property
    def _background(self) -> np.ndarray:
        return tower(self.encoder).remembered_vectors(_BACKGROUND.read_text().splitlines())

    def warm_up(self) -> None:
        """Do now what would otherwise delay the first search."""
        _ = self._background

    def prepare(self, features: Features) -> Prepared:
        rows = unit(features.rows)
        blurred = _blur_within_shots(rows, T.blur / features.stride)
        usual = blurred @ self._background.T
        bar = np.partition(usual, -T.rivals, axis=1)[:, -T.rivals :].mean(1) * T.hub + (1 - T.hub) * usual.mean(1)
        keys = np.column_stack([blurred, -bar]) / (usual.std(1, keepdims=True) ** T.scaled * usual.std(1).mean() ** (1 - T.scaled) + 1e-6)
        return Prepared(features, rows, keys, _cuts(rows))

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        step = max(1, round(_KEY_EVERY / features.stride))
        return features.seconds(np.arange(0, len(features), step) + 0.5), self.prepare(features).keys[::step].copy()

    def probe(self, text: Text) -> np.ndarray:
        return np.append(text.vector, np.float32(1))

    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        answers = []
        for text in texts:
            fits = video.keys @ self.probe(text)
            free, spans, peaks = np.ones(len(fits), bool), [], []
            while len(spans) < top and free.any():
                peak = int(np.where(free, fits, -np.inf).argmax())
                first, stop = _span_around(video, fits, free, peak)
                free[first:stop] = False
                spans.append((first, stop))
                peaks.append(fits[peak])
            scores, curve = sigmoid(np.array(peaks) - T.match), sigmoid(fits - T.match)
            answers.append(Answer(video.features.seconds(spans), scores, row_curve(video.features, curve)))
        return answers


def _blur_within_shots(rows: np.ndarray, width: float) -> np.ndarray:
    """Each row averaged with the neighbours that look like it."""
    blurred = rows.copy()
    for step in range(1, min(len(rows), int(2 * width) + 1)):
        alike = np.einsum("nd,nd->n", rows[step:], rows[:-step])
        weights = np.exp((alike - 1) / T.kin - np.float32(step / width) ** 2 / 2)[:, None]
        blurred[step:] += weights * rows[:-step]
        blurred[:-step] += weights * rows[step:]
    return unit(blurred)


def _cuts(rows: np.ndarray) -> np.ndarray:
    """One minus the best likeness between the few rows before each edge and the few after it."""
    likeness = np.full(len(rows) + 1, -1.0)
    for step in range(1, min(len(rows), 5)):
        alike = np.einsum("nd,nd->n", rows[step:], rows[:-step])
        for shift in range(1, step + 1):
            np.maximum(likeness[shift : shift + len(alike)], alike, out=likeness[shift : shift + len(alike)])
    change = 1 - likeness
    change[[0, -1]] = np.median(change[1:-1]) if len(rows) > 1 else 0
    return change


def _span_around(video: Prepared, fits: np.ndarray, free: np.ndarray, peak: int) -> tuple[int, int]:
    stride = video.features.stride
    reach = max(1, round(_LONGEST / stride))
    taken = np.flatnonzero(~free)
    low = max(peak - reach + 1, taken[taken < peak].max(initial=-1) + 1)
    high = min(peak + reach, taken[taken > peak].min(initial=len(fits)))
    around = fits[max(0, peak - reach // 3) : peak + reach // 3 + 1]
    drop = max(fits[peak] - np.quantile(around, 0.25), T.floor)
    inside = T.text * ((fits[low:high] - fits[peak]) / drop + 1 - T.level)
    inside += T.look * np.minimum(video.rows[low:high] @ unit(video.keys[peak, :-1]) - T.same, 0)
    sums = np.append(0, np.cumsum(inside * stride))
    starts, lengths = np.arange(peak - low + 1), np.arange(1, reach + 1)
    stops = np.minimum(starts[:, None] + lengths, high - low)
    cuts = T.cuts * video.cuts[low : high + 1]
    table = (sums + cuts)[stops] + (cuts - sums)[starts, None] - np.log(lengths * stride / T.usual) ** 2 / (2 * T.spread**2) - np.log(lengths)
    table[(starts[:, None] + lengths > high - low) | (stops <= peak - low)] = -np.inf
    first, stop = safest_spans(table, starts, lengths, 1)[0] + low
    return first, stop


@cache
def zero_shot(encoder: str) -> ZeroShot:
    return ZeroShot(encoder)
