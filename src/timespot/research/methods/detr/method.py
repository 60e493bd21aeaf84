"""Moment-DETR on a whole video."""

from collections.abc import Sequence

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor

from timespot.core.encoder import Text
from timespot.core.grounder import Answer
from timespot.core.rows import Features
from timespot.core.spans import nms
from timespot.research.datasets.training_set import Example, TrainingSet
from timespot.research.methods.detr.losses import saliency_loss, set_losses, targets
from timespot.research.methods.detr.network import Detr, DetrSettings, to_edges
from timespot.research.methods.trainable import Batch, Shape, Trainable, padded, padded_tokens


class MomentDetrSettings(DetrSettings):
    bins: PositiveInt = 75
    """A longer video is averaged into this many rows. The original drops the rest of it."""


class MomentDetr(Trainable):
    settings_type = MomentDetrSettings
    settings: MomentDetrSettings

    def __init__(self, settings: MomentDetrSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.detr = Detr(settings, shape.video_width + 2, shape.token_width)

    @property
    def reads_rowwise(self) -> bool:
        return False

    def inputs(self, features: Features) -> Features:
        return super().inputs(features).binned(self.settings.bins)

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
        with self.inference():
            return features, self.detr.video(self.tensor(self._placed(features.rows)))

    def ground(self, video: tuple[Features, Tensor], texts: Sequence[Text], top: int) -> list[Answer]:
        features, rows = video
        tokens, token_mask = padded_tokens(texts, self.settings.max_tokens, self.device)
        mask = torch.ones(len(texts), len(rows), dtype=torch.bool, device=self.device)
        with self.inference():
            found = self.detr(rows.expand(len(texts), -1, -1), mask, self.detr.words(tokens), token_mask)
        every_span = features.seconds(to_edges(found.spans[-1]).clamp(0, 1).cpu().numpy() * len(features))
        answers = []
        for spans, scores in zip(every_span, found.logits[-1].softmax(-1)[..., 0].cpu().numpy(), strict=True):
            kept = nms(spans, scores, self.settings.nms, top)
            answers.append(Answer(spans[kept], scores[kept]))
        return answers
