"""CliMer's losses and its inference over a whole video (section 3.5)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor
from torch.nn import functional as F

from timespot.core.encoder import Text
from timespot.core.errors import TimespotError
from timespot.core.grounder import Answer, row_curve
from timespot.core.rows import Features, sliding_windows
from timespot.core.spans import min_max, runs
from timespot.research.datasets.training_set import Example, TrainingSet
from timespot.research.methods.climer.merging import FIRST, SECOND, Merger
from timespot.research.methods.climer.network import AttentionNetwork, HadamardNetwork
from timespot.research.methods.climer.settings import ClimerSettings
from timespot.research.methods.trainable import Batch, Shape, Trainable, masked_mean, padded_tokens

_ACTIVATIONS = 1 << 22  # numbers in one layer's rows, which bounds how many sentences are scored together


@dataclass(frozen=True)
class Prepared:
    features: Features
    chunks: list[tuple[slice, tuple[Tensor, ...]]]


def threshold_runs(probabilities: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 2) runs of rows whose min-max scaled probability reaches the threshold, with their peaks, best first."""
    found = runs(min_max(probabilities) >= threshold)
    peaks = np.maximum.reduceat(probabilities, found[:, 0])  # the rows between runs are lower than any run's
    order = np.argsort(-peaks, kind="stable")
    return found[order], peaks[order]


class Climer(Trainable):
    settings_type = ClimerSettings
    settings: ClimerSettings

    def __init__(self, settings: ClimerSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.network = (AttentionNetwork if settings.conditioning == "attention" else HadamardNetwork)(settings, shape)

    def _rows(self, rows: np.ndarray) -> Tensor:
        return self.tensor(rows) * (rows.shape[-1] ** 0.5 if self.settings.normalise else 1)

    def batch(self, data: TrainingSet, units: Sequence[Example], rng: np.random.Generator, epoch: int) -> Batch:
        merger, triples = Merger(data, self.settings, rng), []
        for first in units:
            second = merger.other([first])
            negative = second and merger.other([first, second])
            if second is None or negative is None:
                raise TimespotError("CliMer needs more distinct sentences than these annotations have: three at least.")
            triples.append((first, second, negative))
        rows, owners = zip(*(merger.segment(*triple) for triple in triples), strict=True)
        texts = [[example.text for example in column] for column in zip(*triples, strict=True)]
        sentences = [padded_tokens(column, self.settings.max_tokens) for column in texts]
        return {
            "rows": self._rows(np.stack([self.settings.disturbed(part, rng) for part in rows])),
            "owners": torch.from_numpy(np.stack(owners)),
            "sentences": sentences,
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        settings, network, owners = self.settings, self.network, batch["owners"]
        video = network.encode(batch["rows"])
        first, second, negative = batch["sentences"]
        separation = self._separation(network.score(video, *first), owners == FIRST)
        if settings.merging == "none":
            separation = 2 * separation
        elif settings.second_sentence:
            separation = separation + self._separation(network.score(video, *second), owners == SECOND)
        losses = {"separation": separation}
        if settings.negative_weight:
            losses["negative"] = settings.negative_weight * F.softplus(network.score(video, *negative).float()).mean()
        if settings.adversarial_weight:
            logits = network.score_without_text(video, *first).float()
            losses["adversarial"] = settings.adversarial_weight * (F.softplus(logits) - logits / 2).mean()
        return losses

    def _separation(self, logits: Tensor, inside: Tensor) -> Tensor:
        errors = F.binary_cross_entropy_with_logits(logits.float(), inside.float(), reduction="none")
        if self.settings.balance == "beta":
            return ((1 - inside.float().mean(1)) * errors.mean(1)).mean()
        return (masked_mean(errors, inside) + masked_mean(errors, ~inside)).mean() / 2

    def prepare(self, features: Features) -> Prepared:
        features = self.inputs(features)
        chunks = [slice(*window) for window in sliding_windows(len(features), self.settings.chunk)]
        with self.inference():
            return Prepared(features, [(c, self.network.encode(self._rows(features.rows[None, c]))) for c in chunks])

    def probabilities(self, video: Prepared, texts: Sequence[Text]) -> np.ndarray:
        """(sentences, rows). Where chunks overlap, the higher score counts."""
        settings = self.settings
        result = np.zeros((len(texts), len(video.features)), np.float32)
        together = max(1, _ACTIVATIONS // (min(settings.chunk, len(video.features)) * settings.width))
        with self.inference():
            for first in range(0, len(texts), together):
                tokens = padded_tokens(texts[first : first + together], settings.max_tokens, self.device)
                for chunk, state in video.chunks:
                    part = result[first : first + together, chunk]
                    np.maximum(part, self.network.score(state, *tokens).float().sigmoid().cpu().numpy(), out=part)
        return uniform_filter1d(result, 2 * settings.smooth + 1, axis=1).clip(0, 1)

    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        answers = []
        for scores in self.probabilities(video, texts):
            found, peaks = threshold_runs(scores, self.settings.threshold)
            answers.append(Answer(video.features.seconds(found[:top]), peaks[:top], row_curve(video.features, scores)))
        return answers
