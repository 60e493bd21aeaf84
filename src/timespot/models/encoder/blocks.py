"""Which pictures of a block of rows are encoded: none twice, and few where the picture hardly changes."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from timespot.core.encoder import EncoderSpec
from timespot.core.rows import anchors, unit

_STILL = 3  # grey levels by which the mean of an 8×8 patch may move while a picture counts as unchanged
_NOISE = 0.01  # squared grey levels, so that no two pictures are at a distance of 0
_ASIDE = 2  # a picture that is this much further from both ends than they are from each other shows something else


class Block:
    """Some rows' (rows, frames, side, side, 3) pictures. A run of unchanged ones has one vector.

    Given a `tolerance` and the rows' `times`, a gap between two encoded pictures is halved until those within it can
    be blended from its ends, for an expected loss of cosine that sums to less than the tolerance.
    """

    def __init__(
        self,
        pictures: np.ndarray,
        spec: EncoderSpec,
        known: Sequence[np.ndarray | None] = (),
        tolerance: float = 0,
        times: ArrayLike = (),
    ) -> None:
        """`known` has a vector or None for each row. It saves work, and changes no choice."""
        patches = _patches(pictures) if spec.skips_stills or tolerance else None
        differ = (not np.array_equal(*pair) for pair in pairwise(pictures))
        self._runs = runs = np.cumsum([True, *differ] if patches is None else _changed(patches)) - 1
        self._firsts = runs.searchsorted(range(runs[-1] + 1))
        self._known = {run: vector for run, vector in zip(runs.tolist(), known, strict=False) if vector is not None}
        self._pictures, self._patches, self._tolerance = pictures, patches, tolerance
        self._vectors, self._anchors = dict[int, np.ndarray](), set(runs.tolist())
        if tolerance:  # a picture that is held costs little for each of its rows, and may be a slide like the last
            self._anchors = {*runs[anchors(times)].tolist(), *np.flatnonzero(np.bincount(runs) > 1).tolist()}

    @property
    def vectors(self) -> np.ndarray:
        """In float32, once `encode_blocks` is done."""
        return np.array([self._vectors[run] for run in self._runs.tolist()], np.float32)

    def wanted(self) -> dict[int, np.ndarray]:
        """The pictures to encode next, by the numbers under which `take` expects their vectors."""
        while runs := sorted(self._anchors - self._vectors.keys()) or list(self._middles()):
            self._vectors |= {run: self._known[run] for run in runs if run in self._known}
            if unknown := {run: self._pictures[self._firsts[run]] for run in runs if run not in self._known}:
                return unknown
        return {}

    def take(self, run: int, vector: np.ndarray) -> None:
        self._vectors[run] = vector

    def _middles(self) -> Iterator[int]:
        """Of the gaps that cannot be blended. The others are filled in."""
        for first, last in pairwise(sorted(self._vectors)):
            if last - first > 1 and not self._blend(first, last):
                yield (first + last) // 2

    def _blend(self, first: int, last: int) -> bool:
        """The vectors say how much changes from end to end, and the pixels when it does."""
        assert self._patches is not None
        rows = self._firsts[first : last + 1]
        ends = np.array([self._vectors[first], self._vectors[last]], np.float16).astype(np.float32)  # as stored
        before, after = np.square(self._patches[rows] - self._patches[rows[[0, -1]], None]).mean(2) + _NOISE
        asides = (2 * before * after / (before + after) / before[-1])[1:-1]  # 0 at an end, and 1 if as far as they are
        if not (asides.max() < _ASIDE and (1 - ends[0] @ ends[1]) * np.sqrt(asides).sum() < self._tolerance):
            return False
        self._vectors.update(enumerate(unit(np.column_stack([after, before])[1:-1] @ ends), first + 1))
        return True


def encode_blocks(blocks: Sequence[Block], encode: Callable[[np.ndarray], np.ndarray]) -> None:
    """They share each call of `encode`, which keeps more cores busy. No block's vectors depend on another."""
    while wanted := [(block, *each) for block in blocks for each in block.wanted().items()]:
        for (block, run, _), vector in zip(wanted, encode(np.stack([each[2] for each in wanted])), strict=True):
            block.take(run, vector)


def encode_block(pictures: np.ndarray, spec: EncoderSpec, encode: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Unit vectors, none of them blended."""
    encode_blocks([block := Block(pictures, spec)], encode)
    return block.vectors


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
