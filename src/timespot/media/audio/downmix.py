"""Any channels as one or two. None is dropped: FFmpeg's own downmix loses the fourth, which may be a microphone."""

from collections.abc import Iterable, Sequence

import numpy as np

CENTRE = "FC"
SURROUND = 6
"""Channels from which a track is taken for surround sound."""

_LEFT = frozenset("FL BL SL FLC TFL TBL TSL DL WL SDL SSL BFL BIL".split())
_RIGHT = frozenset("FR BR SR FRC TFR TBR TSR DR WR SDR SSR BFR BIR".split())
_HALF_POWER = 0.5**0.5  # the gain of all but the front pair, as ITU-R BS.775 gives the centre and the surrounds


def as_mono(block: np.ndarray, names: Sequence[str]) -> np.ndarray:
    return block.mean(0, keepdims=True)


def one_channel(number: int, block: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """A broadcast may go on with fewer channels than it began with; then it is all of them."""
    return block[number : number + 1] if number < len(block) else as_mono(block, names)


def as_stereo(block: np.ndarray, names: Sequence[str]) -> np.ndarray:
    if len(block) <= 2:
        return block[[0, -1]]
    sides = [[name not in _RIGHT for name in names], [name not in _LEFT for name in names]]
    gains = [1.0 if name in ("FL", "FR") else _HALF_POWER for name in names]
    return (np.array(sides) * gains).astype(np.float32) @ block


def correlations(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """(channels, channels), from -1 to 1. It is 0 for a silent channel, and a single 0 without any blocks."""
    products = np.atleast_2d(sum(clean @ clean.T for clean in map(np.nan_to_num, blocks)))
    levels = np.sqrt(np.diag(products))
    return products / np.maximum(np.outer(levels, levels), 1e-12)
