"""From a probability for every candidate span to the few spans worth showing."""

import numpy as np

from timespot.core.spans import iou

_LIKELIEST = 192


def span_lengths(longest: float) -> np.ndarray:
    """Whole numbers from 1 to at least `longest`, about an eighth apart, so that few candidates cover every scale."""
    lengths = [1]
    while lengths[-1] < longest:
        lengths.append(max(lengths[-1] + 1, round(lengths[-1] * 1.12)))
    return np.array(lengths)


def safest_spans(table: np.ndarray, starts: np.ndarray, lengths: np.ndarray, top: int) -> np.ndarray:
    """Up to `top` disjoint (first, stop) spans from a (starts, lengths) table of log-probabilities.

    Each is the span with the highest expected IoU among those left, which beats the likeliest where bounds are vague.
    """
    table, stops = table.copy(), starts[:, None] + lengths
    chosen: list[tuple[int, int]] = []
    while len(chosen) < top and (best := table.max()) > -np.inf:
        flat = table.ravel()
        likely = np.argpartition(-flat, _LIKELIEST)[:_LIKELIEST] if len(flat) > _LIKELIEST else np.arange(len(flat))
        likely = likely[flat[likely] > best - 12]
        spans = np.stack([starts[likely // len(lengths)], stops.ravel()[likely]], 1)
        first, stop = spans[(iou(spans[:, None], spans) @ np.exp(flat[likely] - best)).argmax()]
        chosen.append((first, stop))
        table[(starts[:, None] < stop) & (stops > first)] = -np.inf
    return np.array(chosen)
