"""VSLNet (Zhang et al., ACL 2020), as the Ego4D baseline adapts it: a long video is averaged into a few bins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.core.encoder import Text
from timespot.core.grounder import Answer, row_curve
from timespot.core.rows import Features
from timespot.core.spans import Span, iou, nms
from timespot.research.datasets.training_set import BoundRule, Example, TrainingSet
from timespot.research.methods.trainable import Batch, Settings, Shape, Trainable, masked_mean, padded, padded_tokens

_HIDDEN = -1e4


class VSLNetSettings(Settings):
    bound_to_weights = ("bins", "width", "heads", "max_tokens")
    for_inference = ("nms",)

    bins: PositiveInt = 128
    """A longer video is averaged into this many rows."""
    width: PositiveInt = 128
    """Of the network."""
    heads: PositiveInt = 8
    """Of attention."""
    dropout: float = Field(0.2, ge=0, lt=1)
    """Throughout."""
    max_tokens: PositiveInt = 32
    """Tokens that are read of a sentence."""
    bounds: BoundRule = "random"
    """How a timestamp becomes a span, as for CliMer."""
    fixed_length: float = Field(4.0, gt=0)
    """Seconds, for the "fixed" bounds."""
    nms: float = Field(0.5, ge=0, le=1)
    """A span is dropped if its IoU with a better one is above this. 1 keeps near-duplicates, as the original does."""


def best_bins(features: Features, span: Span) -> tuple[int, int]:
    """The first and last bin of the run that has the highest IoU with the span."""
    start, end = features.edges(span)
    firsts = np.clip([np.floor(start), np.ceil(start)], 0, len(features) - 1)
    stops = np.clip([np.floor(end), np.ceil(end)], 1, len(features))
    pairs = np.array([(first, max(stop, first + 1)) for first in firsts for stop in stops], dtype=int)
    first, stop = pairs[iou(pairs, (start, end)).argmax()]
    return first, stop - 1


class Encoder(nn.Module):
    """Learned positions, four separable convolutions, self-attention and one linear layer, all residual."""

    def __init__(self, settings: VSLNetSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.positions = nn.Parameter(0.02 * torch.randn(max(settings.bins, settings.max_tokens), width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(6))
        self.depthwise = nn.ModuleList(
            nn.Conv2d(width, width, (1, 7), padding=(0, 3), groups=width, bias=False) for _ in range(4)
        )
        self.pointwise = nn.ModuleList(nn.Linear(width, width) for _ in range(4))
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.drop = nn.Dropout(settings.dropout)

    def forward(self, rows: Tensor, mask: Tensor) -> Tensor:
        rows = rows + self.positions[: rows.shape[1]]
        for norm, depthwise, pointwise in zip(self.norms, self.depthwise, self.pointwise, strict=False):
            picture = (norm(rows) * mask[..., None])[:, None].permute(0, 3, 1, 2)  # channels-last 2-D is the fast path
            rows = rows + self.drop(pointwise(depthwise(picture)[:, :, 0].mT).relu())
        query, key, value = self.qkv(self.norms[4](rows)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        rows = rows + self.drop(mixed.transpose(1, 2).flatten(2))
        return rows + self.drop(self.out(self.norms[5](rows)))


class VSLNet(Trainable):
    settings_type = VSLNetSettings
    settings: VSLNetSettings

    def __init__(self, settings: VSLNetSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        width, self.bins = settings.width, settings.bins
        self.video = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(shape.video_width, width))
        self.words = nn.Linear(shape.token_width, width)
        self.encoder, self.predictor = Encoder(settings), Encoder(settings)
        self.of_row, self.of_word, self.of_both = (nn.Linear(width, 1, bias=False) for _ in range(3))
        self.fuse, self.join = nn.Linear(4 * width, width), nn.Linear(2 * width, width)
        self.pool, self.highlight = nn.Linear(width, 1, bias=False), nn.Linear(width, 1)
        self.edge_norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.edge_heads = nn.ModuleList(
            nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1)) for _ in range(2)
        )
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    def inputs(self, features: Features) -> Features:
        features = super().inputs(features)
        return replace(features, rows=features.rows * (self.shape.video_width**0.5 if self.settings.normalise else 1))

    def _logits(self, rows: Tensor, mask: Tensor, tokens: Tensor, token_mask: Tensor) -> list[Tensor]:
        """Highlight, start and end logits, (batch, bins) each, from rows that have been through the encoder."""
        words = self.encoder(self.words(tokens), token_mask)
        similarity = self.of_row(rows) + self.of_word(words).mT + (rows * self.of_both.weight) @ words.mT
        over_words = similarity.masked_fill(~token_mask[:, None], _HIDDEN).softmax(2)
        over_rows = similarity.masked_fill(~mask[..., None], _HIDDEN).softmax(1)
        asked, echoed = over_words @ words, over_words @ (over_rows.mT @ rows)
        rows = self.fuse(torch.cat([rows, asked, rows * asked, rows * echoed], -1))
        sentence = self.pool(words).masked_fill(~token_mask[..., None], _HIDDEN).softmax(1).mT @ words
        rows = self.join(torch.cat([rows, sentence.expand_as(rows)], -1))
        logits = [self.highlight(rows)]
        state = rows = rows * logits[0].sigmoid()
        for norm, head in zip(self.edge_norms, self.edge_heads, strict=True):
            state = self.predictor(state, mask)
            logits.append(head(torch.cat([norm(state), rows], -1)))
        return [values[..., 0].float().masked_fill(~mask, _HIDDEN) for values in logits]

    def batch(self, data: TrainingSet, units: Sequence[Example], rng: np.random.Generator, epoch: int) -> Batch:
        settings, videos = self.settings, [data.features(example.video) for example in units]
        spans = [data.draw_span(example, rng, settings.bounds, settings.fixed_length) for example in units]
        tokens = padded_tokens([example.text for example in units], settings.max_tokens)
        rows = padded([settings.disturbed(video.rows, rng) for video in videos])
        return {"video": rows, "tokens": tokens, "bins": torch.tensor(list(map(best_bins, videos, spans)))}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        (rows, mask), (first, last) = batch["video"], batch["bins"].T
        highlight, start, end = self._logits(self.encoder(self.video(rows), mask), mask, *batch["tokens"])
        bins, margin = torch.arange(mask.shape[1], device=mask.device), (0.1 * (last - first + 1)).round()
        inside = ((bins >= (first - margin)[:, None]) & (bins <= (last + margin)[:, None]) & mask).float()
        errors = F.binary_cross_entropy_with_logits(highlight, inside, 1 + inside, reduction="none")
        return {
            "edges": F.cross_entropy(start, first) + F.cross_entropy(end, last),
            "highlight": 5 * masked_mean(errors.flatten(), mask.flatten()),
        }

    @torch.no_grad()
    def prepare(self, features: Features) -> tuple[Features, Tensor, Tensor]:
        features = self.inputs(features)
        mask = torch.ones(1, len(features), dtype=torch.bool, device=self.device)
        return features, self.encoder(self.video(self.tensor(features.rows[None])), mask), mask

    @torch.no_grad()
    def ground(self, video: tuple[Features, Tensor, Tensor], texts: Sequence[Text], top: int) -> list[Answer]:
        features, rows, mask = video
        tokens = padded_tokens(texts, self.settings.max_tokens, self.device)
        highlight, start, end = self._logits(rows.expand(len(texts), -1, -1), mask.expand(len(texts), -1), *tokens)
        firsts, lasts = np.triu_indices(len(features))
        spans, answers = features.seconds(np.stack([firsts, lasts + 1], 1)), []
        joint = (start.softmax(1)[:, firsts] * end.softmax(1)[:, lasts]).cpu().numpy()
        for scores, curve in zip(joint, highlight.sigmoid().cpu().numpy(), strict=True):
            likely = np.argsort(-scores)[: 100 * top]
            kept = likely[nms(spans[likely], scores[likely], self.settings.nms, top)]
            confidence = curve.max() * scores[kept] / max(scores[kept[0]], 1e-30)  # the pairs' own scores are relative
            answers.append(Answer(spans[kept], confidence, row_curve(features, curve)))
        return answers
