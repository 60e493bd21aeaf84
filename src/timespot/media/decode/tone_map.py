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
_LUMA_2020 = np.array([0.2627, 0.6780, 0.0593], np.float32)
_FROM_2020_TO_709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


@cache
def hald_table(transfer: int, is_wide_gamut: bool) -> np.ndarray:
    """(216, 216, 3) uint16 BT.709 colours, for inputs whose red rises fastest and whose blue slowest."""
    signal = np.linspace(0, 1, _LEVEL**2)
    steps = (_pq_nits(signal) if transfer == PQ else _hlg_scene_light(signal)).astype(np.float32)
    light = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1]).reshape(3, -1)
    if transfer == HLG:
        light *= _PEAK * np.einsum("i,in->n", _LUMA_2020, light) ** (_HLG_GAMMA - 1)
    if is_wide_gamut:
        light = np.maximum(0, np.einsum("ij,jn->in", _FROM_2020_TO_709, light))
    shown = _compressed(light / _EXPOSURE) ** (1 / _DISPLAY_GAMMA)
    return np.ascontiguousarray((65535 * shown).astype(np.uint16).T).reshape(_LEVEL**3, _LEVEL**3, 3)


def _compressed(light: np.ndarray) -> np.ndarray:
    """(3, n) colours, brought within 0 to 1. One factor for all three primaries keeps the hue."""
    brightest = light.max(0)
    factor = (1 + brightest * (_EXPOSURE / _PEAK) ** 2) / (1 + brightest)
    return np.minimum(1, light * (factor / np.maximum(1, brightest * factor)))


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    power = signal ** (32 / 2523)
    return 10_000 * (np.maximum(0, power - 107 / 128) / (2413 / 128 - 2392 / 128 * power)) ** (8192 / 1305)


def _hlg_scene_light(signal: np.ndarray) -> np.ndarray:
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
