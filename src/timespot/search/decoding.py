"""From a probability for every candidate span to the few spans worth showing."""

import numpy as np

from timespot.core.spans import iou

_LIKELIEST = 192  # spans that have a say in a choice


def span_lengths(longest: float) -> np.ndarray:
    """Whole numbers from 1 to at least `longest`, about an eighth apart, so that few candidates cover every scale."""
    lengths = [1]
    while lengths[-1] < longest:
        lengths.append(max(lengths[-1] + 1, round(lengths[-1] * 1.12)))
    return np.array(lengths)


def safest(spans: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Of (n, 2) spans, the one with the highest expected IoU, which beats the likeliest where bounds are vague."""
    likely = np.argpartition(-log_odds, min(_LIKELIEST, len(spans) - 1))[:_LIKELIEST]
    likely = likely[log_odds[likely] > (best := log_odds.max()) - 12]
    return spans[likely[(iou(spans[likely, None], spans[likely]) @ np.exp(log_odds[likely] - best)).argmax()]]


def safest_spans(table: np.ndarray, starts: np.ndarray, lengths: np.ndarray, top: int) -> np.ndarray:
    """Up to `top` disjoint (first, stop) spans from a (starts, lengths) table of log-probabilities."""
    spans = np.stack(np.broadcast_arrays(starts[:, None], starts[:, None] + lengths), axis=-1).reshape(-1, 2)
    log_odds, chosen = table.flatten(), list[np.ndarray]()
    while len(chosen) < top and log_odds.max() > -np.inf:
        chosen.append(safest(spans, log_odds))
        log_odds[(spans[:, 0] < chosen[-1][1]) & (spans[:, 1] > chosen[-1][0])] = -np.inf
    return np.array(chosen)
