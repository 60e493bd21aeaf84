"""Each row should name the sentence that it belongs to, and each sentence its span."""

from typing import NamedTuple

import torch
from torch import Tensor

from timespot.research.methods.spotter import targets
from timespot.research.methods.spotter.network import IMPOSSIBLE, Network
from timespot.research.methods.spotter.settings import SpotterSettings
from timespot.research.methods.trainable import Batch, masked_mean

_LABELLED, _GUESSED = 1.5, 0.3  # the span loss's weight: bounds guessed from a timestamp deserve less trust


class Scored(NamedTuple):
    evidence: Tensor
    """(examples, rows) log-probabilities that a row belongs to the example's sentence."""
    idle: Tensor
    """(videos, rows), likewise for no sentence."""
    table: Tensor
    """(examples, rows, lengths) logits of the spans."""


def score(network: Network, batch: Batch, sentences: Tensor, likeness: Tensor | float, *, absent: bool) -> Scored:
    """`sentences` begins with the batch's own, and goes on with their rivals.

    `likeness` is added to the (videos, sentences, rows) logits, so that the network learns what the closed form misses.
    """
    (rows, mask), owners, said = batch["video"], batch["owners"], batch["said"]
    encoded, probes = network.encode(rows, batch["places"], batch["changes"], mask), network.probes(sentences)
    logits = probes @ encoded.keys.mT + likeness
    if not absent:
        present = torch.zeros_like(logits[..., 0], dtype=torch.bool).index_put((owners, said), mask.new_ones(()))
        logits = logits.masked_fill(~present[..., None], IMPOSSIBLE)
    bar = torch.logaddexp(logits.logsumexp(1), encoded.idle)
    evidence = logits[owners, said] - bar[owners]
    starts = torch.arange(rows.shape[1], device=rows.device).expand(len(owners), -1)
    scores = network.fuse(evidence, encoded.cues[owners], mask[owners])
    return Scored(evidence, encoded.idle - bar, network.table(scores, probes[said], starts, mask.sum(1)[owners]))


def losses(members: list[Scored], batch: Batch, lengths: Tensor, settings: SpotterSettings) -> dict[str, Tensor]:
    """The networks learn apart, but from one set of targets on which they agree."""
    mask, owners, labelled = batch["video"][1], batch["owners"], batch["spans"][:, 0].isfinite()
    evidence, idle, tables = (torch.stack(part) for part in zip(*members, strict=True))
    wanted = targets.span_probabilities(batch, tables.detach().mean(0), lengths, edges=settings.edges)
    inside, blank = targets.coverage(wanted, lengths), torch.zeros_like(idle[0])
    busy = blank.index_add(0, owners, inside)
    named = blank.index_add(0, owners, inside * evidence.mean(0)) / busy.clamp(min=1)
    rows = -named - (1 - busy).clamp(min=0) * idle.mean(0)
    spans = -(wanted.flatten(1) * tables.flatten(2).log_softmax(2).mean(0)).sum(1)
    return {
        "rows": masked_mean(rows.flatten(), mask.flatten()),
        "spans": (torch.where(labelled, _LABELLED, _GUESSED) * spans).mean(),
    }
