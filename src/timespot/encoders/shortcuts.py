"""Encoding fewer pictures than a block has, where the others add nothing."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from timespot.timeline.rows import unit

_STILL = 3  # grey levels by which the mean of an 8×8 patch may move while a picture counts as unchanged
_STEP = 4
_ALIKE = 0.93


def encode_block(pictures: np.ndarray, encode: Callable[[np.ndarray], np.ndarray], *, interpolate: bool) -> np.ndarray:
    """Unit vectors for (rows, frames, side, side, 3) pictures. One that has not changed keeps the vector before it."""
    patches, changed, reference = _patches(pictures), [], None
    for row in patches:
        changed.append(reference is None or bool(np.abs(row - reference).max() > _STILL))
        reference = row if changed[-1] else reference
    vectors = _bisected(pictures[changed], patches[changed], encode) if interpolate else encode(pictures[changed])
    return vectors[np.cumsum(changed) - 1]


def _patches(pictures: np.ndarray) -> np.ndarray:
    cells = pictures.shape[2] // 8
    sums = pictures[:, :, : cells * 8, : cells * 8].reshape(-1, 8, cells * 24).sum(1, dtype=np.uint16)
    return sums.reshape(-1, 8, 3).sum(1, dtype=np.float32).reshape(len(pictures), -1) / 64


def _bisected(pictures: np.ndarray, patches: np.ndarray, encode: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Encode every few pictures, and then those between two that differ or that hide something.

    Something is hidden when a picture is further from both ends than they are from each other, as when a car
    crosses an empty street. The rest are blends of their ends.
    """
    wanted = sorted({*range(0, len(pictures), _STEP), len(pictures) - 1})
    gaps, vectors = list(pairwise(wanted)), dict[int, np.ndarray]()
    while wanted:
        vectors.update(zip(wanted, encode(pictures[wanted]), strict=True))
        wanted, halves = [], []
        for first, last in (gap for gap in gaps if gap[1] - gap[0] > 1):
            to_first, to_last = (
                np.linalg.norm(patches[first + 1 : last + 1] - patches[end], axis=1) for end in (first, last)
            )
            if vectors[first] @ vectors[last] < _ALIKE or np.minimum(to_first, to_last).max() > 1.2 * to_first[-1]:
                wanted.append((first + last) // 2)
                halves += [(first, wanted[-1]), (wanted[-1], last)]
            else:
                shares = np.linspace(0, 1, last - first + 1)[1:-1, None]
                vectors.update(enumerate(unit((1 - shares) * vectors[first] + shares * vectors[last]), first + 1))
        gaps = halves
    return np.stack([vectors[row] for row in range(len(pictures))])
