"""Encoding fewer pictures than a block has, where the others add little or nothing."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from timespot.timeline.rows import unit

_STILL = 3  # grey levels by which the mean of an 8×8 patch may move while a picture counts as unchanged
_UNLIKE = 0.8  # a distance beyond which one picture says little about another; unrelated ones lie about 0.93 apart
_NOISE = 5  # grey levels; keeps the grain of a blank picture from being stretched into a pattern


def encode_block(pictures: np.ndarray, encode: Callable[[np.ndarray], np.ndarray], share: float = 1.0) -> np.ndarray:
    """Unit vectors for (rows, frames, side, side, 3) pictures. One that has not changed keeps the vector before it.

    If more than `share` of them have changed, those most like a neighbour get a blend of their neighbours' vectors.
    """
    means = _patches(pictures)
    changed, budget = _changed(means), math.ceil(share * len(pictures))
    pictures = pictures[changed]
    if len(pictures) <= budget:
        vectors = encode(pictures)
    else:
        distances = _distances(means[changed])
        kept = _thinned(distances, budget)
        vectors = unit(_blends(distances, kept) @ encode(pictures[kept]))
    return vectors[np.cumsum(changed) - 1]


def _patches(pictures: np.ndarray) -> np.ndarray:
    """For each row, the mean colours of its 8×8 patches."""
    cells = pictures.shape[2] // 8
    sums = pictures[:, :, : cells * 8, : cells * 8].reshape(-1, 8, cells * 24).sum(1, dtype=np.uint16)
    return sums.reshape(-1, 8, 3).sum(1, dtype=np.float32).reshape(len(pictures), -1) / 64


def _changed(means: np.ndarray) -> list[bool]:
    changed, reference = [], None
    for row in means:
        changed.append(reference is None or bool(np.abs(row - reference).max() > _STILL))
        reference = row if changed[-1] else reference
    return changed


def _distances(means: np.ndarray) -> np.ndarray:
    """Between all pictures, whatever their exposure."""
    levelled = (means - means.mean(1, keepdims=True)) / (means.std(1, keepdims=True) + _NOISE)
    return np.stack([np.abs(levelled - row).mean(1) for row in levelled])


def _thinned(distances: np.ndarray, budget: int) -> list[int]:
    """The pictures to encode: both ends and `budget` in all, or more if one left out would be unlike its neighbours."""

    @cache
    def loss(before: int, after: int) -> float:
        nearest = distances[before + 1 : after, [before, after]].min(1)
        return math.inf if (nearest > _UNLIKE).any() else float(nearest.sum())

    kept = list(range(len(distances)))
    while len(kept) > max(budget, 2):
        triples = zip(kept, kept[1:], kept[2:], strict=False)
        added, picture = min((loss(a, c) - loss(a, b) - loss(b, c), b) for a, b, c in triples)
        if added == math.inf:
            break
        kept.remove(picture)
    return kept


def _blends(distances: np.ndarray, kept: list[int]) -> np.ndarray:
    """(pictures, kept) weights of the kept pictures on either side. They follow likeness, so a cut stays sharp."""
    weights = np.zeros((len(distances), len(kept)), np.float32)
    for picture, after in enumerate(np.searchsorted(kept, range(len(distances)))):
        if kept[after] == picture:
            weights[picture, after] = 1
        else:
            closeness = 1 / (distances[picture, kept[after - 1 : after + 1]] ** 2 + 1e-6)
            weights[picture, after - 1 : after + 1] = closeness / closeness.sum()
    return weights
