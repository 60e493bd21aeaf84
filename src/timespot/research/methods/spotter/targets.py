"""What a label says about every candidate span: much for a labelled span, little for a timestamp."""

import torch
from torch import Tensor
from torch.nn import functional as F

from timespot.research.methods.spotter.network import IMPOSSIBLE
from timespot.research.methods.trainable import Batch

_SHARPNESS = 12.0


def span_probabilities(batch: Batch, table: Tensor, lengths: Tensor, *, edges: bool) -> Tensor:
    """(examples, rows, lengths). Around a timestamp, the picture's changes and the model's `table` have their say."""
    firsts = torch.arange(table.shape[1], device=table.device)[:, None]
    stops, labelled, weights = firsts + lengths, batch["spans"][:, 0].isfinite(), torch.empty_like(table)
    if labelled.any():  # many of the kernels for Apple's GPU fail on an empty tensor
        weights[labelled] = _from_spans(firsts, stops, batch["spans"][labelled])
    if not labelled.all():
        change = batch["changes"][batch["owners"][~labelled]].mean(-1) * edges
        at_bounds = change[:, :-1, None] + change[:, stops.clamp(max=table.shape[1])]
        guessed = _from_timestamps(firsts, stops, batch["times"][~labelled])
        weights[~labelled] = guessed + at_bounds + batch["refine"] * table[~labelled]
    weights = weights.masked_fill(table < IMPOSSIBLE / 2, -torch.inf).flatten(1)
    relative = F.threshold(weights - weights.amax(1, keepdim=True), -20, -torch.inf)  # denormal numbers are slow
    return relative.softmax(1).view_as(table)


def _from_spans(firsts: Tensor, stops: Tensor, spans: Tensor) -> Tensor:
    """Log-weights that rise with the IoU with (n, 2) true spans."""
    start, end = spans[:, 0, None, None], spans[:, 1, None, None]
    overlap = torch.minimum(stops, end) - torch.maximum(firsts, start)
    return _SHARPNESS * overlap / (torch.maximum(stops, end) - torch.minimum(firsts, start))


def _from_timestamps(firsts: Tensor, stops: Tensor, times: Tensor) -> Tensor:
    """Log-weights from (n, 4) rows: the previous timestamp, its own, the next, and a likely length.

    People narrate around the middle of what they do, give or take a share of its length, and seldom describe the
    next thing while this one goes on.
    """
    previous, time, following, length = times[:, :, None, None].unbind(1)
    lengths = stops - firsts
    near = -(((firsts + stops) / 2 - time) / (0.4 * lengths + 0.5)).square() / 2 - lengths.log()
    usual = -((lengths / length).log() / 0.5).square() / 2
    return near + usual - 2.0 * (firsts < previous) - 2.0 * (stops > following)


def coverage(weights: Tensor, lengths: Tensor) -> Tensor:
    """(n, rows) probabilities of lying inside the span, from (n, rows, lengths) probabilities of each span."""
    rows = weights.shape[1]
    stops = (torch.arange(rows, device=weights.device)[:, None] + lengths).clamp(max=rows).flatten()
    changes = F.pad(weights.sum(2), (0, 1)).index_add(1, stops, weights.flatten(1), alpha=-1)
    return changes.cumsum(1)[:, :rows].clamp(0, 1)
