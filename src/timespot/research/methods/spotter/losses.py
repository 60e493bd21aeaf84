"""Each row should name the sentence that it belongs to, and each sentence its span."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from timespot.research.methods.spotter.network import IMPOSSIBLE, Network
from timespot.research.methods.trainable import Batch, masked_mean

_SPAN_WEIGHT = 1.5
_SHARPNESS = 12.0  # log-odds of a candidate span for each unit of IoU with the true one


def losses(networks: Sequence[Network], batch: Batch, sentences: Tensor) -> dict[str, Tensor]:
    """The networks learn apart. `sentences` begins with the batch's own, and goes on with their rivals."""
    mask, owners, lengths = batch["video"][1], batch["owners"], networks[0].lengths
    members = [_scored(network, batch, sentences) for network in networks]
    evidence, idle, tables = (torch.stack(part) for part in zip(*members, strict=True))
    wanted = _span_probabilities(batch["spans"], tables[0] > IMPOSSIBLE / 2, lengths)
    inside, blank = coverage(wanted, lengths), torch.zeros_like(idle[0])
    busy = blank.index_add(0, owners, inside)
    named = blank.index_add(0, owners, inside * evidence.mean(0)) / busy.clamp(min=1)
    rows = -named - (1 - busy).clamp(min=0) * idle.mean(0)
    spans = -(wanted.flatten(1) * tables.flatten(2).log_softmax(2).mean(0)).sum(1)
    return {"rows": masked_mean(rows.flatten(), mask.flatten()), "spans": _SPAN_WEIGHT * spans.mean()}


def _scored(network: Network, batch: Batch, sentences: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Log-probabilities that a row belongs to each example's sentence, and to none; and the examples' span logits."""
    (rows, mask), owners, said = batch["video"], batch["owners"], batch["said"]
    encoded, probes = network.encode(rows, batch["places"], batch["changes"], mask), network.probes(sentences)
    logits = probes @ encoded.keys.mT
    bar = torch.logaddexp(logits.logsumexp(1), encoded.idle)
    evidence = logits[owners, said] - bar[owners]
    starts = torch.arange(rows.shape[1], device=rows.device).expand(len(owners), -1)
    scores = network.fuse(evidence, encoded.cues[owners], mask[owners])
    return evidence, encoded.idle - bar, network.table(scores, probes[said], starts, mask.sum(1)[owners])


def _span_probabilities(spans: Tensor, possible: Tensor, lengths: Tensor) -> Tensor:
    """(n, rows, lengths) over the `possible` candidates, rising with their IoU with (n, 2) true spans."""
    firsts = torch.arange(possible.shape[1], device=spans.device)[:, None]
    stops, start, end = firsts + lengths, spans[:, 0, None, None], spans[:, 1, None, None]
    overlap = torch.minimum(stops, end) - torch.maximum(firsts, start)
    weights = _SHARPNESS * overlap / (torch.maximum(stops, end) - torch.minimum(firsts, start))
    weights = weights.masked_fill(~possible, -torch.inf).flatten(1)
    relative = F.threshold(weights - weights.amax(1, keepdim=True), -20, -torch.inf)  # denormal numbers are slow
    return relative.softmax(1).view_as(possible)


def coverage(weights: Tensor, lengths: Tensor) -> Tensor:
    """(n, rows) probabilities of lying inside the span, from (n, rows, lengths) probabilities of each span."""
    rows = weights.shape[1]
    stops = (torch.arange(rows, device=weights.device)[:, None] + lengths).clamp(max=rows).flatten()
    changes = F.pad(weights.sum(2), (0, 1)).index_add(1, stops, weights.flatten(1), alpha=-1)
    return changes.cumsum(1)[:, :rows].clamp(0, 1)
