"""Moment-DETR (Lei, Berg and Bansal, NeurIPS 2021): the network and losses inside CONE, and a baseline on its own."""

import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field, PositiveInt
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.core.encoder import Text
from timespot.core.grounder import Answer
from timespot.core.rows import Features
from timespot.core.spans import nms
from timespot.research.datasets import Example, TrainingSet
from timespot.research.methods.trainable import Batch, Settings, Shape, Trainable, padded, padded_tokens

MARGIN = 0.2
_L1, _GIOU, _CLASS, _BACKGROUND = 10.0, 1.0, 4.0, 0.1
_MAX_TARGETS = 5


class DetrSettings(Settings):
    bound_to_weights: ClassVar[tuple] = ("width", "heads", "hidden", "encoder_layers", "decoder_layers", "slots")
    for_inference: ClassVar[tuple] = ("nms",)

    width: int = Field(256, ge=2, multiple_of=2)
    """Of the transformer."""
    heads: PositiveInt = 8
    """Of attention."""
    hidden: PositiveInt = 1024
    """The width of the feed-forward layers."""
    encoder_layers: PositiveInt = 2
    """Over the video's rows and the tokens together."""
    decoder_layers: PositiveInt = 2
    """Over the slots."""
    slots: PositiveInt = 10
    """Spans proposed for each stretch of video."""
    dropout: float = Field(0.1, ge=0, lt=1)
    """In the transformer."""
    input_dropout: float = Field(0.5, ge=0, lt=1)
    """In the projections of rows and tokens."""
    max_tokens: PositiveInt = 32
    """Tokens that are read of a sentence."""
    nms: float = Field(0.5, ge=0, le=1)
    """A span is dropped if its IoU with a better one is above this."""


class Proposals(NamedTuple):
    logits: Tensor
    """(decoder layers, batch, slots, 2); index 0 is the foreground."""
    spans: Tensor
    """(decoder layers, batch, slots, 2): centre and width, as shares of the stretch."""
    saliency: Tensor
    """(batch, rows)."""


class Attention(nn.Module):
    """Positions join the queries and keys, never the values. Adds its result and normalises."""

    def __init__(self, settings: DetrSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.query, self.key, self.value, self.out = (nn.Linear(settings.width, settings.width) for _ in range(4))
        self.drop, self.norm = nn.Dropout(settings.dropout), nn.LayerNorm(settings.width)

    def forward(self, rows: Tensor, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
        projected = self.query(queries), self.key(keys), self.value(values)
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in projected)
        mixed = F.scaled_dot_product_attention(query, key, value, None if mask is None else mask[:, None, None])
        return self.norm(rows + self.drop(self.out(mixed.transpose(1, 2).flatten(2))))


class Layer(nn.Module):
    def __init__(self, settings: DetrSettings, *, decoder: bool) -> None:
        super().__init__()
        self.within = Attention(settings)
        self.across = Attention(settings) if decoder else None
        expand, contract = nn.Linear(settings.width, settings.hidden), nn.Linear(settings.hidden, settings.width)
        self.feed = nn.Sequential(expand, nn.ReLU(inplace=True), contract, nn.Dropout(settings.dropout))
        self.norm = nn.LayerNorm(settings.width)

    def forward(
        self, rows: Tensor, positions: Tensor, mask: Tensor | None, memory: tuple[Tensor, Tensor] | None = None
    ) -> Tensor:
        placed = rows + positions
        rows = self.within(rows, placed, placed, rows, None if self.across else mask)
        if self.across and memory:
            rows = self.across(rows, rows + positions, *memory, mask)
        return self.norm(rows + self.feed(rows))


def _projection(inputs: int, settings: DetrSettings) -> nn.Sequential:
    drop, width = nn.Dropout(settings.input_dropout), settings.width
    first, second = nn.Linear(inputs, width), nn.Linear(width, width)
    return nn.Sequential(nn.LayerNorm(inputs), drop, first, nn.ReLU(), nn.LayerNorm(width), drop, second)


def _positions(mask: Tensor, width: int) -> Tensor:
    """Sines and cosines of each row's place as a share of its stretch."""
    angles = 2 * math.pi * mask.cumsum(1) / (mask.sum(1, keepdim=True) + 1e-6)
    angles = angles[..., None] / 10000 ** (torch.arange(0, width, 2, device=mask.device) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(2)


class Detr(nn.Module):
    """`video` and `words` project the inputs, so that callers can cache either; `forward` takes their results."""

    def __init__(self, settings: DetrSettings, video_width: int, token_width: int) -> None:
        super().__init__()
        width = settings.width
        self.video, self.words = _projection(video_width, settings), _projection(token_width, settings)
        self.encoder = nn.ModuleList(Layer(settings, decoder=False) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(Layer(settings, decoder=True) for _ in range(settings.decoder_layers))
        for parameter in (*self.encoder.parameters(), *self.decoder.parameters()):
            if parameter.dim() > 1:
                nn.init.xavier_uniform_(parameter)
        self.slots, self.norm = nn.Parameter(torch.randn(settings.slots, width)), nn.LayerNorm(width)
        self.classes, self.saliency = nn.Linear(width, 2), nn.Linear(width, 1)
        self.spans = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2)
        )

    def forward(self, rows: Tensor, row_mask: Tensor, words: Tensor, word_mask: Tensor) -> Proposals:
        memory, real = torch.cat([rows, words], 1), torch.cat([row_mask, word_mask], 1)
        mask = None if real.all() else real
        positions = _positions(row_mask[:1] if row_mask.all() else row_mask, rows.shape[-1])
        positions = F.pad(positions, (0, 0, 0, words.shape[1])).to(memory.dtype)
        for layer in self.encoder:
            memory = layer(memory, positions, mask)
        state, states, keys = self.slots.new_zeros(len(rows), *self.slots.shape), [], memory + positions
        for layer in self.decoder:
            state = layer(state, self.slots, mask, (keys, memory))
            states.append(self.norm(state))
        saliency = self.saliency(memory)[:, : rows.shape[1], 0].float()
        with torch.autocast(rows.device.type, enabled=False):  # bf16 would round the bounds visibly
            final = torch.stack(states).float()
            return Proposals(self.classes(final), self.spans(final).sigmoid(), saliency)


def to_edges(spans: Tensor) -> Tensor:
    """(centre, width) to (start, end)."""
    centre, width = spans.unbind(-1)
    return torch.stack([centre - width / 2, centre + width / 2], -1)


def targets(spans: Sequence[np.ndarray], lengths: Sequence[int], rng: np.random.Generator) -> Batch:
    """Training targets from each stretch's (n, 2) true row edges, with one row inside and one outside for saliency."""
    boxes, pairs = [], []
    for edges, length in zip((each.tolist() for each in spans), lengths, strict=True):
        inside = {row for start, end in edges for row in range(math.floor(start), min(math.ceil(end), length))}
        inside.add(min(int(sum(edges[0]) / 2), length - 1))
        choices = sorted(inside), sorted(set(range(length)) - inside)
        pairs.append([rows[rng.integers(len(rows))] if rows else -1 for rows in choices])
        rng.shuffle(edges)
        boxes.append(np.array([((a + b) / 2 / length, (b - a) / length) for a, b in edges[:_MAX_TARGETS]]))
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


class MomentDetrSettings(DetrSettings):
    bins: PositiveInt = 75
    """A longer video is averaged into this many rows. The original drops the rest of it."""


class MomentDetr(Trainable):
    settings_type = MomentDetrSettings
    settings: MomentDetrSettings

    def __init__(self, settings: MomentDetrSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.detr, self.bins = Detr(settings, shape.video_width + 2, shape.token_width), settings.bins

    def _placed(self, rows: np.ndarray) -> np.ndarray:
        edges = np.linspace(0, 1, len(rows) + 1, dtype=np.float32)
        return np.column_stack([rows, edges[:-1], edges[1:]])

    def batch(self, data: TrainingSet, units: Sequence[Example], rng: np.random.Generator, epoch: int) -> Batch:
        videos = [data.features(example.video) for example in units]
        spans = [video.edges(data.spans(example, rng)) for example, video in zip(units, videos, strict=True)]
        return targets(spans, [len(video) for video in videos], rng) | {
            "video": padded([self._placed(self.settings.disturbed(video.rows, rng)) for video in videos]),
            "tokens": padded_tokens([example.text for example in units], self.settings.max_tokens),
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        (rows, mask), (tokens, token_mask) = batch["video"], batch["tokens"]
        found = self.detr(self.detr.video(rows), mask, self.detr.words(tokens), token_mask)
        losses = set_losses(found.logits, found.spans, *batch["targets"])
        return losses | {"saliency": saliency_loss(found.saliency, batch["pairs"])}

    def prepare(self, features: Features) -> tuple[Features, Tensor]:
        features = self.inputs(features)
        with torch.no_grad():
            return features, self.detr.video(self.tensor(self._placed(features.rows)))

    def ground(self, video: tuple[Features, Tensor], texts: Sequence[Text], top: int) -> list[Answer]:
        features, rows = video
        tokens, token_mask = padded_tokens(texts, self.settings.max_tokens, self.device)
        mask = torch.ones(len(texts), len(rows), dtype=torch.bool, device=self.device)
        with torch.no_grad():
            found = self.detr(rows.expand(len(texts), -1, -1), mask, self.detr.words(tokens), token_mask)
        every_span = features.seconds(to_edges(found.spans[-1]).clamp(0, 1).cpu().numpy() * len(features))
        answers = []
        for spans, scores in zip(every_span, found.logits[-1].softmax(-1)[..., 0].cpu().numpy(), strict=True):
            kept = nms(spans, scores, self.settings.nms, top)
            answers.append(Answer(spans[kept], scores[kept]))
        return answers
