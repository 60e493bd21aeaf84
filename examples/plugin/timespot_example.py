"""An encoder and a method for timespot, each about as small as can be."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.encoders import Encoder, EncoderSpec
from timespot.methods import (
    Answer,
    Batch,
    Example,
    Features,
    Settings,
    Shape,
    Text,
    Trainable,
    TrainingSet,
    nms,
    padded,
)


class ColourAndMotion(nn.Module):
    def forward(self, clips: Tensor) -> Tensor:
        """(rows, frames, 3, side, side) to the colour, and how much it changes, in each cell of a 4 × 4 grid."""
        both = torch.cat([clips.mean(1), clips.diff(dim=1).abs().mean(1)], dim=1)
        return F.adaptive_avg_pool2d(both, 4).flatten(1)


class Thumbnails(Encoder):
    """Two rows a second, each from a clip of one second. It has no text tower."""

    spec = EncoderSpec(side=32, frames=4, stride=0.5, clip=1.0, mean=(0.5, 0.5, 0.5))

    def video_network(self) -> nn.Module:
        return ColourAndMotion()


class LinearSettings(Settings):
    longest: int = 64  # rows in a moment, at most


class Linear(Trainable):
    """One linear layer maps the rows to the sentences' space. A moment is the run of rows with the greatest sum."""

    settings_type = LinearSettings
    settings: LinearSettings
    reads_tokens = False

    def __init__(self, settings: LinearSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.project = nn.Linear(shape.video_width, shape.sentence_width)

    def batch(self, data: TrainingSet, units: Sequence[Example], rng: np.random.Generator, epoch: int) -> Batch:
        videos = [data.features(example.video) for example in units]
        rows, real = padded([video.rows for video in videos])
        inside = torch.zeros(real.shape)
        for number, (example, video) in enumerate(zip(units, videos, strict=True)):
            for span in data.spans(example, rng):  # for a timestamp, a rough clip around it
                inside[number, video.rows_in(span)] = 1
        sentences = torch.from_numpy(np.stack([example.text.vector for example in units]))
        return {"rows": rows, "real": real, "inside": inside, "sentences": sentences}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits = (self.project(batch["rows"]) * batch["sentences"][:, None]).sum(-1)
        weights = batch["real"] + 4 * batch["inside"]  # a moment is a small part of its video
        return {"rows": F.binary_cross_entropy_with_logits(logits, batch["inside"], weights)}

    @torch.no_grad()
    def prepare(self, features: Features) -> tuple[Features, np.ndarray]:
        features = self.inputs(features)
        return features, self.project(self.tensor(features.rows)).cpu().numpy()

    def ground(self, video: tuple[Features, np.ndarray], texts: Sequence[Text], top: int) -> list[Answer]:
        (features, keys), answers = video, []
        firsts, extra = np.indices((len(keys), self.settings.longest)).reshape(2, -1)
        stops = np.minimum(firsts + extra + 1, len(keys))
        spans = features.seconds(np.column_stack([firsts, stops]))
        for text in texts:
            totals = np.append(0, np.cumsum(keys @ text.vector))
            best = nms(spans, sums := totals[stops] - totals[firsts], 0.3, top)
            answers.append(Answer(spans[best], 0.5 + 0.5 * np.tanh(sums[best] / self.settings.longest)))
        return answers
