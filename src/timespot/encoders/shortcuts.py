"""Encoding fewer pictures than a block has, where the others add nothing."""

from collections.abc import Callable

import numpy as np

_STILL = 3  # grey levels by which the mean of an 8×8 patch may move while a picture counts as unchanged


def encode_block(pictures: np.ndarray, encode: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Unit vectors for (rows, frames, side, side, 3) pictures. One that has not changed keeps the vector before it."""
    changed, reference = [], None
    for row in patches(pictures):
        changed.append(reference is None or bool(np.abs(row - reference).max() > _STILL))
        reference = row if changed[-1] else reference
    return encode(pictures[changed])[np.cumsum(changed) - 1]


def patches(pictures: np.ndarray) -> np.ndarray:
    """For each row, the mean colours of its 8×8 patches."""
    cells = pictures.shape[2] // 8
    sums = pictures[:, :, : cells * 8, : cells * 8].reshape(-1, 8, cells * 24).sum(1, dtype=np.uint16)
    return sums.reshape(-1, 8, 3).sum(1, dtype=np.float32).reshape(len(pictures), -1) / 64
