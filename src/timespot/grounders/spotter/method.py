"""Spotter: what it keeps of its training sentences, and how it answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.encoders.text import Text
from timespot.grounders.base import Answer, Grounder, row_curve, sigmoid
from timespot.grounders.decoding import safest_spans
from timespot.grounders.examples import TrainingSet
from timespot.grounders.looks import Looks
from timespot.grounders.spotter import alignment, losses, sampling, steps
from timespot.grounders.spotter.network import IMPOSSIBLE, Network
from timespot.grounders.spotter.settings import SpotterSettings
from timespot.grounders.spotter.vocabulary import WORDS, saying_the_same, word_codes
from timespot.grounders.steps import StepEvidence
from timespot.grounders.trainable import Batch, Shape, Trainable
from timespot.grounders.zero_shot.method import zero_shot
from timespot.timeline.rows import Features

_STARTS = 512  # rows that the pre-filter lets through as starts of spans
_TWINS = 0.999
_LENIENCE = math.log(5)  # before validation has a say, a fifth of the probability is a match


@dataclass(frozen=True)
class Prepared:
    features: Features
    keys: Tensor
    """(networks, rows, width + 1). The last column takes away the logit that the rivals and idleness reach."""
    cues: list[Tensor]


class Spotter(Trainable):
    settings_type = SpotterSettings
    settings: SpotterSettings
    reads_tokens = False
    rivals: Tensor
    rival_words: Tensor
    mean: Tensor
    whitening: Tensor
    looks: Tensor

    def __init__(self, settings: SpotterSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self._networks = [Network(settings, shape, depth) for depth in settings.depths]
        self.networks = nn.ModuleList(self._networks)
        self.register_buffer("rivals", torch.zeros(settings.rivals, shape.sentence_width))
        self.register_buffer("rival_words", torch.zeros(settings.rivals, WORDS, dtype=torch.long))
        self.register_buffer("mean", torch.zeros(shape.sentence_width))
        if settings.looks:
            self.register_buffer("whitening", torch.zeros(shape.video_width, shape.video_width))
            self.register_buffer("looks", torch.zeros(shape.sentence_width, shape.video_width))
        self.reach = math.inf  # centring and positions need the whole video
        if shape.encoder == shape.sentences:
            self.chosen_on_val = {"new_sentences": ("zero-shot", "network")}

    @classmethod
    def complete(cls, settings: SpotterSettings, shape: Shape, data: TrainingSet) -> SpotterSettings:
        longest = 1.5 * np.quantile(data.lengths(), 0.99) / (shape.stride * (settings.pool or 1))
        rivals = min(settings.rivals, len({example.query.text for example in data.examples}))
        return settings.model_copy(update={"longest": settings.longest or max(8, int(longest)), "rivals": rivals})

    @classmethod
    def create(cls, settings: SpotterSettings, shape: Shape, data: TrainingSet) -> Self:
        if settings.align:
            data.label(alignment.estimate_spans(data, settings.align))
        model = super().create(settings, shape, data)
        if settings.looks:
            looks = alignment.fit_looks(data, model.inputs)
            model.whitening, model.looks = torch.from_numpy(looks.whitening), torch.from_numpy(looks.means)
        texts = list({example.query.text: example.text for example in data.examples}.values())
        model.mean = torch.from_numpy(np.sum([text.vector for text in texts], 0) / (len(texts) + 1))
        for row, pick in enumerate(torch.randperm(len(texts))[: len(model.rivals)]):
            model.rivals[row] = torch.from_numpy(texts[pick].vector)
            model.rival_words[row] = torch.from_numpy(word_codes(texts[pick].sentence))
        return model

    def _recalled(self, sentence: str) -> np.ndarray:
        return saying_the_same(sentence, self.rival_words.cpu().numpy())

    def stand_in(self, sentence: str) -> Grounder | None:
        unknown = self.settings.new_sentences == "zero-shot" and not len(self._recalled(sentence))
        return zero_shot(self.shape.sentences) if unknown else None

    def _standard(self, sentences: Tensor) -> Tensor:
        return F.normalize(sentences - self.mean, dim=-1)

    def _heard(self, texts: Sequence[Text]) -> Tensor:
        """A network that is not trusted with new sentences hears the training sentences that say the same."""
        if self.settings.new_sentences == "zero-shot":
            return self._standard(torch.stack([self.rivals[self._recalled(t.sentence)].mean(0) for t in texts]))
        return self._standard(self.tensor(np.stack([text.vector for text in texts])))

    def units(self, data: TrainingSet) -> Sequence[int]:
        return sampling.tracks_to_visit(data, self.settings, self.shape.stride * (self.settings.pool or 1))

    def batch(self, data: TrainingSet, units: Sequence[int], rng: np.random.Generator, epoch: int) -> Batch:
        batch = sampling.collate([sampling.draw_stretch(data, unit, self.settings, rng) for unit in units])
        return batch | {"refine": torch.tensor(self.settings.refine * (epoch >= self.settings.refine_from_epoch))}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        others = self.rivals[~(self.rivals @ batch["sentences"].T > _TWINS).any(1)]
        sentences = self._standard(torch.cat([batch["sentences"], others]))
        scored = [losses.score(network, batch, sentences, absent=self.settings.absent) for network in self._networks]
        return losses.losses(scored, batch, self._networks[0].lengths, self.settings)

    @torch.no_grad()
    def prepare(self, features: Features) -> Prepared:
        features, rivals = self.inputs(features), self._standard(self.rivals)
        mask = torch.ones(1, len(features), dtype=torch.bool, device=self.device)
        inputs = features.rows, sampling.places(features), sampling.changes(features.rows)
        rows, places, changes = (self.tensor(array[None]) for array in inputs)
        keys, cues = [], []
        for network in self._networks:
            encoded = network.encode(rows, places, changes, mask)
            bar = torch.cat([network.probes(rivals) @ encoded.keys[0].T, encoded.idle]).logsumexp(0)
            keys.append(torch.column_stack([encoded.keys[0], -bar]))
            cues.append(encoded.cues)
        return Prepared(features, torch.stack(keys), cues)

    @torch.no_grad()
    def _probes(self, texts: Sequence[Text]) -> Tensor:
        """(networks, sentences, width + 1), to be multiplied by a prepared video's keys."""
        heard = self._heard(texts)
        return F.pad(torch.stack([network.probes(heard) for network in self._networks]), (0, 1), value=1)

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Means over a few rows, since a moment is scored by its mean."""
        video = self.prepare(features)
        pooled = replace(video.features, rows=torch.column_stack(list(video.keys)).cpu().numpy()).pooled(4)
        return pooled.seconds(np.arange(len(pooled)) + 0.5), pooled.rows

    def query_vector(self, text: Text) -> np.ndarray:
        return self._probes([text]).flatten().cpu().numpy()

    @torch.no_grad()
    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        features, probes = video.features, self._probes(texts)
        each = probes @ video.keys.mT
        evidence, every = each.mean(0), torch.ones_like(each[0], dtype=torch.bool)
        ahead = F.max_pool1d(F.pad(evidence, (0, 15), value=IMPOSSIBLE), 16, 1)
        starts = ahead.topk(min(len(features), max(_STARTS, 32 * top))).indices
        tables = torch.stack(
            [
                network.table(network.fuse(own, cues.expand(len(texts), -1, -1), every), probe, starts, every.sum(1))
                for network, own, cues, probe in zip(self._networks, each, video.cues, probes, strict=True)
            ]
        ).mean(0)
        tables = tables.masked_fill(tables < IMPOSSIBLE / 2, -torch.inf)
        answers, lengths = [], self._networks[0].lengths.cpu().numpy()
        for table, firsts, row in zip(*(t.cpu().numpy() for t in (tables, starts, evidence + _LENIENCE)), strict=True):
            spans = safest_spans(table, firsts, lengths, top)
            strengths = np.minimum.accumulate([row[first:stop].mean() for first, stop in spans])
            answers.append(Answer(features.seconds(spans), sigmoid(strengths), row_curve(features, sigmoid(row))))
        return answers

    @torch.no_grad()
    def step_evidence(self, features: Features, texts: Sequence[Text]) -> StepEvidence:
        video, probes = self.prepare(features), self._probes(texts)
        naming = probes @ video.keys.mT
        every, fused, priors = torch.ones_like(naming[0, :1], dtype=torch.bool), [], []
        for network, own, cues, probe in zip(self._networks, naming, video.cues, probes, strict=True):
            fused.append(torch.cat([network.fuse(step[None], cues, every) for step in own]))
            priors.append(network.length_prior(probe))
        tables = naming.mean(0), torch.stack(fused).mean(0), torch.stack(priors).mean(0), self._networks[0].lengths
        evidence = steps.step_evidence(video.features, *(table.cpu().numpy() for table in tables))
        if not self.settings.looks:
            return evidence
        looks = Looks(self.whitening.cpu().numpy(), self.looks.cpu().numpy())
        return steps.with_looks(evidence, looks.evidence(video.features.rows, np.stack([t.vector for t in texts])))
