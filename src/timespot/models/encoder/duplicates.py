"""Not encoding a picture whose vector is known, or that has not changed."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from timespot.core.encoder import EncoderSpec

_STILL = 3  # grey levels by which the mean of an 8×8 patch may move while a picture counts as unchanged


def encode_block(
    pictures: np.ndarray,
    spec: EncoderSpec,
    encode: Callable[[np.ndarray], np.ndarray],
    known: Sequence[np.ndarray | None] = (),
) -> np.ndarray:
    """Unit vectors for (rows, frames, side, side, 3) pictures. One that has not changed keeps the vector before it.

    `known` has a vector or None for each picture.
    """
    differ = (not np.array_equal(*pair) for pair in pairwise(pictures))
    runs = np.cumsum(_changed(_patches(pictures)) if spec.skips_stills else [True, *differ]) - 1
    vectors = {run: vector for run, vector in zip(runs.tolist(), known, strict=False) if vector is not None}
    if missing := [run for run in range(runs[-1] + 1) if run not in vectors]:
        vectors.update(zip(missing, encode(pictures[runs.searchsorted(missing)]), strict=True))
    return np.array([vectors[run] for run in runs.tolist()], np.float32)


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
