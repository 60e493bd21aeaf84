"""HDR colours in standard dynamic range, as a lookup table for FFmpeg's `haldclut` filter.

FFmpeg's own mapping takes seconds to set up, for each picture size and thread. This table takes milliseconds, once.
The transfer functions are those of ITU-R BT.2100, and the curve is Reinhard's with a white point.
"""

from functools import cache

import numpy as np

PQ, HLG = 16, 18
"""Transfer characteristics in ITU-T H.273."""

_LEVEL = 6  # a Hald table of this level has 36 steps for each primary
_EXPOSURE = 300.0  # nits that become about half of full light; so a phone's footage looks as FFmpeg maps it
_PEAK = 1000.0  # nits that become full white; HLG's nominal peak, and the usual one for mastering PQ
_DISPLAY_GAMMA, _HLG_GAMMA = 2.4, 1.2
_LUMA_2020 = np.array([0.2627, 0.6780, 0.0593])
_FROM_2020_TO_709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


@cache
def hald_table(transfer: int, is_wide_gamut: bool) -> np.ndarray:
    """(216, 216, 3) uint16 BT.709 colours, for inputs whose red rises fastest and whose blue slowest."""
    steps = np.linspace(0, 1, _LEVEL**2)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")
    signal = np.stack([red, green, blue], axis=-1).reshape(_LEVEL**3, _LEVEL**3, 3)
    light = (_pq_nits(signal) if transfer == PQ else _hlg_nits(signal)) / _EXPOSURE
    if is_wide_gamut:
        light = np.maximum(0, np.einsum("ij,...j->...i", _FROM_2020_TO_709, light))
    brightest = light.max(-1, keepdims=True)  # one factor for all three primaries keeps the hue
    factor = (1 + brightest * (_EXPOSURE / _PEAK) ** 2) / (1 + brightest)
    shown = light * factor / np.maximum(1, brightest * factor)
    return np.round(65535 * shown ** (1 / _DISPLAY_GAMMA)).astype(np.uint16)


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    power = signal ** (32 / 2523)
    return 10_000 * (np.maximum(0, power - 107 / 128) / (2413 / 128 - 2392 / 128 * power)) ** (8192 / 1305)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    return _PEAK * scene * (scene * _LUMA_2020).sum(-1, keepdims=True) ** (_HLG_GAMMA - 1)
