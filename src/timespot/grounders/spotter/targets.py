"""What a label says about every candidate span: much for a labelled span, little for a timestamp."""

import torch
from torch import Tensor
from torch.nn import functional as F

_SHARPNESS = 12.0


def from_spans(firsts: Tensor, stops: Tensor, spans: Tensor) -> Tensor:
    """(n, starts, lengths) log-weights that rise with the IoU with (n, 2) true spans."""
    start, end = spans[:, 0, None, None], spans[:, 1, None, None]
    overlap = torch.minimum(stops, end) - torch.maximum(firsts, start)
    return _SHARPNESS * overlap / (torch.maximum(stops, end) - torch.minimum(firsts, start))


def from_timestamps(firsts: Tensor, stops: Tensor, times: Tensor, spread: float, sigma: float) -> Tensor:
    """(n, starts, lengths) log-weights, from (n, 4) rows: the previous timestamp, its own, the next, a likely length.

    People narrate around the middle of what they do, give or take a share of its length, and seldom describe the
    next thing while this one goes on.
    """
    previous, time, following, length = times[:, :, None, None].unbind(1)
    lengths = stops - firsts
    near = -(((firsts + stops) / 2 - time) / (spread * lengths + 0.5)).square() / 2 - lengths.log()
    usual = -((lengths / length).log() / sigma).square() / 2
    return near + usual - 2.0 * (firsts < previous) - 2.0 * (stops > following)


def coverage(weights: Tensor, lengths: Tensor) -> Tensor:
    """(n, rows) probabilities of lying inside the span, from (n, rows, lengths) probabilities of each span."""
    rows = weights.shape[1]
    stops = (torch.arange(rows, device=weights.device)[:, None] + lengths).clamp(max=rows).flatten()
    changes = F.pad(weights.sum(2), (0, 1)).index_add(1, stops, weights.flatten(1), alpha=-1)
    return changes.cumsum(1)[:, :rows].clamp(0, 1)
