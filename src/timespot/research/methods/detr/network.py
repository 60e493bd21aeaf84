"""The transformer that proposes spans inside one stretch of video."""

import math
from dataclasses import dataclass
from typing import ClassVar

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.research.methods.trainable import Settings


class DetrSettings(Settings):
    bound_to_weights = (
        *Settings.bound_to_weights,
        *("width", "heads", "hidden", "encoder_layers", "decoder_layers", "slots"),
    )
    for_inference: ClassVar[tuple[str, ...]] = ("nms",)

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


@dataclass(frozen=True)
class Proposals:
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

    def _split(self, rows: Tensor) -> Tensor:
        return rows.unflatten(-1, (self.heads, -1)).transpose(-3, -2)

    def forward(self, rows: Tensor, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
        parts = self._split(self.query(queries)), self._split(self.key(keys)), self._split(self.value(values))
        mixed = F.scaled_dot_product_attention(*parts, None if mask is None else mask[:, None, None])
        return self.norm(rows + self.drop(self.out(mixed.transpose(1, 2).flatten(2))))

    def from_few(self, rows: Tensor, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
        """The same as `forward`, for few queries and many keys: the projections act on the few instead."""
        width = rows.shape[-1]
        key_weight, value_weight = (part.weight.view(self.heads, -1, width) for part in (self.key, self.value))
        asked = torch.einsum("bhqc,hcd->bhqd", self._split(self.query(queries)), key_weight).flatten(1, 2)
        scores = asked @ keys.mT / math.sqrt(width / self.heads)  # the key's bias is the same for every key
        weights = (scores if mask is None else scores.masked_fill(~mask[:, None], -math.inf)).softmax(-1)
        mixed = torch.einsum("bhqd,hcd->bqhc", (weights @ values).unflatten(1, (self.heads, -1)), value_weight)
        return self.norm(rows + self.drop(self.out(mixed.flatten(2) + self.value.bias)))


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
            rows = self.across.from_few(rows, rows + positions, *memory, mask)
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
