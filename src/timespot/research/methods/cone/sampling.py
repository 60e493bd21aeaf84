"""The windows that CONE trains on. All in rows."""

import math

import numpy as np

from timespot.core.rows import sliding_windows

_SCALES = ((0.4, 1.2), (0.6, 1.6), (0.8, 2.0))


def overlaps(windows: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """(windows, spans) rows in common, negative where they lie apart."""
    return np.minimum(windows[:, None, 1], spans[:, 1]) - np.maximum(windows[:, None, 0], spans[:, 0])


def positive_window(rows: int, length: int, span: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One of the sliding windows on the span, the middle ones likelier, and none that holds a mere sliver of it."""
    windows = sliding_windows(rows, length)
    shared = overlaps(windows, span[None])[:, 0]
    touching = np.flatnonzero(shared >= min(shared.max(), shared.max() / 2))
    weights = np.exp(-0.5 * (touching - touching.mean()) ** 2)
    return windows[rng.choice(touching, p=weights / weights.sum())]


def scaled_windows(rows: int, length: int, span: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Three windows of different lengths that hold the span, or lie inside it if it is the longer."""
    windows = []
    for low, high in _SCALES:
        size = min(rows, max(1, int(length * rng.uniform(low, high))))
        limits = np.clip(sorted((math.ceil(span[1]) - size, math.floor(span[0]))), 0, rows - size)
        start = rng.integers(limits[0], limits[1] + 1)
        windows.append(np.array([start, start + size]))
    return windows


def negative_window(rows: int, length: int, spans: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """A sliding window that touches no span. A short video may have none."""
    windows = sliding_windows(rows, length)
    apart = windows[(overlaps(windows, spans) <= 0).all(1)]
    return rng.choice(apart) if len(apart) else None
