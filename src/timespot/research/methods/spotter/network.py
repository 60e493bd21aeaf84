"""Spotter's network. `encode` reads the video alone; `fuse` and `table` are the small part that each sentence costs."""

import math
from typing import Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.core.rows import Features, unit
from timespot.research.methods.trainable import Settings, Shape
from timespot.search.decoding import span_lengths

IMPOSSIBLE = -1e4
SCALES = (1, 2, 4, 8)
"""Rows on either side of an edge that `changes` compares."""
_FUSED, _CUES, _WAVES = 16, 4, 4
_SIMILARITY = 20.0


class SpotterSettings(Settings):
    """All lengths are in pooled rows, so that they follow the length of the training moments."""

    bound_to_weights = ("depths", "width")
    for_inference = ("order_weight", "new_sentences")

    rows_per_moment: PositiveFloat | None = 10
    centre: float = Field(0.8, ge=0, le=1)
    shift: NonNegativeFloat = 0.8
    gaps: float = Field(0.2, ge=0, lt=1)

    depths: tuple[NonNegativeInt, ...] = Field((1, 1, 3), min_length=1)
    """One network for each, with that many convolutions that look ever twice as far. Their scores are averaged."""
    width: PositiveInt = 96
    """Of each network."""
    dropout: float = Field(0.2, ge=0, lt=1)
    """Throughout."""
    longest: PositiveInt | None = None
    """The longest span, in pooled rows. Left out, it is 1.5 times the longest training moments."""
    rivals: PositiveInt = 256
    """Training sentences that stay in the softmax at search time, so that a score says whether a sentence is there."""
    order: NonNegativeInt = 256
    """Sentences whose order is learned, at most: the commonest of those in several videos."""
    order_weight: float = Field(0.7, ge=0, lt=1)
    """The share of a span's score that order then decides. Validation sets it to 0 if that is clearly better."""
    new_sentences: Literal["zero-shot", "network"] = "network"
    """Who answers a sentence unlike all those of training. On an encoder's own features, validation chooses."""

    crop: int = Field(384, ge=16)
    """Rows in one training example."""
    align: NonNegativeInt = 3
    """Rounds in which the other videos move the bounds around a timestamp, before training."""
    recognition_rate: NonNegativeFloat | None = None
    """The learning rate of the layers that recognise a sentence in a row, relative to those that place its bounds.

    Left out, it is 1. When starting from another model, it is the share of sentences that are new to that one.
    """


class Encoded(NamedTuple):
    keys: Tensor
    """(videos, rows, width), to be multiplied by a sentence's probe."""
    idle: Tensor
    """(videos, rows): the logit that nothing described is happening."""
    cues: Tensor
    """(videos, cues, rows): signs of a beginning or an end, whatever of."""


class Block(nn.Module):
    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation, self.norm, self.mix = dilation, nn.LayerNorm(width), nn.Linear(3 * width, width)
        self.drop = nn.Dropout(dropout)

    def forward(self, rows: Tensor, mask: Tensor) -> Tensor:
        step, normal = self.dilation, self.norm(rows) * mask
        wide = F.pad(normal, (0, 0, step, step))
        return rows + self.drop(F.gelu(self.mix(torch.cat([wide[:, : -2 * step], normal, wide[:, 2 * step :]], -1))))


class Network(nn.Module):
    def __init__(self, settings: SpotterSettings, shape: Shape, depth: int) -> None:
        super().__init__()
        width = settings.width
        self.lengths: Tensor = nn.Buffer(torch.from_numpy(span_lengths(settings.longest or 1)))
        self.drop = nn.Dropout(settings.dropout)
        self.rows, self.place = nn.Linear(shape.video_width, width), nn.Linear(2 * _WAVES, width)
        self.blocks = nn.ModuleList(Block(width, 2**level, settings.dropout) for level in range(depth))
        self.norm, self.idle, self.cues = nn.LayerNorm(width), nn.Linear(width, 1), nn.Linear(width, _CUES)
        self.words = nn.Sequential(nn.Linear(shape.sentence_width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.usual_length = nn.Linear(width, 1)
        self.similarity = nn.Parameter(torch.ones(())) if shape.aligned else None
        self.length_bias = nn.Parameter(torch.zeros(len(self.lengths)))
        self.fusion = nn.Sequential(
            nn.Conv1d(3 + _CUES + len(SCALES), _FUSED, 5, padding=2),
            nn.GELU(),
            nn.Conv1d(_FUSED, _FUSED, 5, padding=4, dilation=2),
            nn.GELU(),
            nn.Conv1d(_FUSED, 3, 3, padding=1),
        )

    def encode(self, rows: Tensor, places: Tensor, changes: Tensor, mask: Tensor) -> Encoded:
        """From (videos, rows, width) unit rows, with their `places` and `changes`."""
        angles = math.pi * places[..., None] * torch.arange(1, _WAVES + 1, device=rows.device)
        state = self.rows(self.drop(rows * math.sqrt(rows.shape[-1])))
        state = state + self.place(torch.cat([angles.sin(), angles.cos()], -1))
        for block in self.blocks:
            state = block(state, mask[..., None])
        keys = self.norm(state)
        cues = torch.cat([self.cues(keys), changes[:, :-1]], -1).mT * mask[:, None]
        return Encoded(keys if self.similarity is None else torch.cat([keys, rows], -1), self.idle(keys)[..., 0], cues)

    def probes(self, sentences: Tensor) -> Tensor:
        """From (n, sentence width) unit vectors. In a shared space, the raw similarity is part of the product."""
        probes = self.words(sentences * math.sqrt(sentences.shape[-1]))
        probes = probes / math.sqrt(probes.shape[-1])
        return probes if self.similarity is None else torch.cat([probes, _SIMILARITY * self.similarity * sentences], -1)

    def fuse(self, evidence: Tensor, cues: Tensor, mask: Tensor) -> Tensor:
        """(n, 3, rows) scores for lying inside the moment, starting it and ending it, from (n, rows) evidence."""
        relative = evidence - evidence.masked_fill(~mask, IMPOSSIBLE).amax(1, keepdim=True)
        views = torch.stack(
            [evidence.clamp(min=-12) / 4, evidence.clamp(max=0).exp(), (relative / 2).clamp(max=0).exp()], 1
        )
        scores = self.fusion(torch.cat([views * mask[:, None], cues], 1))
        inside = scores[:, 0] / 4 + (views[:, 2] - 0.4) / 2
        return torch.stack([inside, scores[:, 1], scores[:, 2]], 1)

    def length_prior(self, probes: Tensor) -> Tensor:
        """(n, lengths) logits, from the sentences alone."""
        logs, slopes = self.lengths.log() - math.log(10), self.usual_length(probes[:, : self.usual_length.in_features])
        return self.length_bias + slopes * logs - logs.square() / 2

    def table(self, scores: Tensor, probes: Tensor, starts: Tensor, counts: Tensor) -> Tensor:
        """(n, starts, lengths) logits of the spans that begin at (n, starts) rows, in videos of `counts` rows."""
        inside, begins, ends = scores.unbind(1)
        sums = F.pad(inside.cumsum(1), (1, 0))
        stops = starts[..., None] + self.lengths
        closing = (sums[:, 1:] + ends).gather(1, (stops.flatten(1) - 1).clamp(max=inside.shape[1] - 1)).view_as(stops)
        logits = closing + (begins - sums[:, :-1]).gather(1, starts)[..., None] + self.length_prior(probes)[:, None]
        return logits.masked_fill(stops > counts[:, None, None], IMPOSSIBLE)


def places(features: Features) -> np.ndarray:
    """Each row's middle, as a share of its video."""
    return (features.seconds(np.arange(len(features)) + 0.5) / features.duration).astype(np.float32)


def changes(rows: np.ndarray) -> np.ndarray:
    """(rows + 1, scales): how much the rows after each edge differ from those before, in standard deviations."""
    sums, edges = np.concatenate([np.zeros_like(rows[:1]), rows.cumsum(0)]), np.arange(len(rows) + 1)
    found = np.zeros((len(edges), len(SCALES)), np.float32)
    for column, scale in zip(found.T, SCALES, strict=True):
        before, after = sums - sums[np.maximum(edges - scale, 0)], sums[np.minimum(edges + scale, len(rows))] - sums
        alike = np.einsum("nd,nd->n", unit(before), unit(after))[1:-1]
        if len(alike):
            column[1:-1] = (alike.mean() - alike) / (alike.std() + 0.02)
    return found
