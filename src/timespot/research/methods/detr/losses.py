"""Matching slots to true spans, and the losses that follow."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional as F

from timespot.research.methods.detr.network import to_edges
from timespot.research.methods.trainable import Batch, padded

MARGIN = 0.2
_L1, _GIOU, _CLASS, _BACKGROUND = 10.0, 1.0, 4.0, 0.1
_MAX_TARGETS = 5


def targets(spans: Sequence[np.ndarray], lengths: Sequence[int], rng: np.random.Generator) -> Batch:
    """Training targets from each stretch's (n, 2) true row edges, with one row inside and one outside for saliency."""
    boxes, pairs = [], []
    for edges, length in zip(spans, lengths, strict=True):
        rows = np.arange(length)
        inside = np.asarray(((rows + 1 > edges[:, :1]) & (rows < edges[:, 1:])).any(0))
        inside[min(int(edges[0].mean()), length - 1)] = True
        pairs.append([rng.choice(rows[inside]), rng.choice(rows[~inside]) if not inside.all() else -1])
        edges = rng.permutation(edges)[:_MAX_TARGETS] / length
        boxes.append(np.stack([edges.mean(1), edges[:, 1] - edges[:, 0]], 1))
    return {"targets": padded(boxes), "pairs": torch.tensor(pairs)}


def generalised_iou(first: Tensor, second: Tensor) -> Tensor:
    """Of (centre, width) spans, broadcast: IoU less the share of the hull that neither covers."""
    a, b = to_edges(first), to_edges(second)
    overlap = (torch.minimum(a[..., 1], b[..., 1]) - torch.maximum(a[..., 0], b[..., 0])).clamp(min=0)
    hull = (torch.maximum(a[..., 1], b[..., 1]) - torch.minimum(a[..., 0], b[..., 0])).clamp(min=1e-6)
    union = (first[..., 1] + second[..., 1] - overlap).clamp(min=1e-6)
    return overlap / union - (hull - union) / hull


@torch.no_grad()
def match(logits: Tensor, spans: Tensor, true: Tensor, real: Tensor) -> tuple[Tensor, ...]:
    """The (example, slot, target) indices of the cheapest one-to-one matching."""
    proposed, true = spans[:, :, None], true[:, None]
    cost = _L1 * (proposed - true).abs().sum(-1) - _GIOU * generalised_iou(proposed, true)
    costs = (cost - _CLASS * logits.softmax(-1)[..., :1]).nan_to_num().cpu().numpy()
    found = [
        (example, slot, target)
        for example, count in enumerate(real.sum(1).tolist())
        for slot, target in zip(*linear_sum_assignment(costs[example, :, :count]), strict=True)
    ]
    return tuple(torch.tensor(found, device=spans.device).T)


def set_losses(logits: Tensor, spans: Tensor, true: Tensor, real: Tensor) -> dict[str, Tensor]:
    """Summed over the decoder layers. Examples beyond the last target are windows with nothing in them."""
    losses = dict.fromkeys(("l1", "giou", "class"), logits.new_zeros(()))
    for layer_logits, layer_spans in zip(logits, spans, strict=True):
        example, slot, target = match(layer_logits[: len(true)], layer_spans[: len(true)], true, real)
        found, wanted = layer_spans[example, slot], true[example, target]
        labels = torch.ones(layer_logits.shape[:2], dtype=torch.long, device=logits.device)
        labels[example, slot] = 0
        errors = F.cross_entropy(layer_logits.mT, labels, logits.new_tensor([1, _BACKGROUND]), reduction="none")
        losses["l1"] = losses["l1"] + _L1 * F.l1_loss(found, wanted)
        losses["giou"] = losses["giou"] + _GIOU * (1 - generalised_iou(found, wanted)).mean()
        losses["class"] = losses["class"] + _CLASS * errors.mean()
    return losses


def saliency_loss(saliency: Tensor, pairs: Tensor) -> Tensor:
    """A row inside the moment should beat one outside, where there is one."""
    inside, outside = saliency[: len(pairs)].gather(1, pairs.clamp(min=0)).T
    return 2 * (F.relu(MARGIN + outside - inside) * (pairs[:, 1] >= 0)).mean()
