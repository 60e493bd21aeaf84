"""Spotter's losses and its answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from timespot.encoders.text import Text
from timespot.grounders.base import Answer, Grounder, row_curve, sigmoid
from timespot.grounders.decoding import safest_spans
from timespot.grounders.examples import TrainingSet
from timespot.grounders.spotter import sampling, targets
from timespot.grounders.spotter.network import IMPOSSIBLE, Encoded, Network
from timespot.grounders.spotter.settings import SpotterSettings
from timespot.grounders.spotter.vocabulary import WORDS, saying_the_same, word_codes
from timespot.grounders.trainable import Batch, Shape, Trainable, masked_mean
from timespot.grounders.zero_shot.method import zero_shot
from timespot.timeline.rows import Features

_STARTS = 512  # rows that the pre-filter lets through as starts of spans
_TWINS = 0.999
_LENIENCE = math.log(5)  # before validation has a say, a fifth of the probability is a match


@dataclass(frozen=True)
class Prepared:
    features: Features
    encoded: Encoded
    bar: Tensor
    """(rows,): the logit that the rivals and idleness reach together."""


class Spotter(Trainable):
    settings_type = SpotterSettings
    settings: SpotterSettings
    reads_tokens = False
    rivals: Tensor
    rival_words: Tensor
    mean: Tensor

    def __init__(self, settings: SpotterSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.network = Network(settings, shape)
        self.register_buffer("rivals", torch.zeros(settings.rivals, shape.sentence_width))
        self.register_buffer("rival_words", torch.zeros(settings.rivals, WORDS, dtype=torch.long))
        self.register_buffer("mean", torch.zeros(shape.sentence_width))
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
        model = super().create(settings, shape, data)
        texts = list({example.query.text: example.text for example in data.examples}.values())
        model.mean = torch.from_numpy(np.sum([text.vector for text in texts], 0) / (len(texts) + 1))
        for row, pick in enumerate(torch.randperm(len(texts))[: len(model.rivals)]):
            model.rivals[row] = torch.from_numpy(texts[pick].vector)
            model.rival_words[row] = torch.from_numpy(word_codes(texts[pick].sentence))
        return model

    def _recalled(self, text: Text) -> np.ndarray:
        return saying_the_same(text.sentence, self.rival_words.cpu().numpy())

    def stand_in(self, text: Text) -> Grounder | None:
        unknown = self.settings.new_sentences == "zero-shot" and not len(self._recalled(text))
        return zero_shot(self.shape.sentences) if unknown else None

    def _probes_for(self, texts: Sequence[Text]) -> Tensor:
        """A network that is not trusted with new sentences hears the training sentences that say the same."""
        if self.settings.new_sentences == "zero-shot":
            return torch.stack([self._probes(self.rivals[self._recalled(text)]).mean(0) for text in texts])
        return self._probes(self.tensor(np.stack([text.vector for text in texts])))

    def _probes(self, sentences: Tensor) -> Tensor:
        return self.network.probes(F.normalize(sentences - self.mean, dim=-1))

    def units(self, data: TrainingSet) -> Sequence[int]:
        return sampling.tracks_to_visit(data, self.settings, self.shape.stride * (self.settings.pool or 1))

    def batch(self, data: TrainingSet, units: Sequence[int], rng: np.random.Generator, epoch: int) -> Batch:
        batch = sampling.collate([sampling.draw_stretch(data, unit, self.settings, rng) for unit in units])
        return batch | {"refine": torch.tensor(self.settings.refine * (epoch >= self.settings.refine_from_epoch))}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        (rows, mask), owners, said, network = batch["video"], batch["owners"], batch["said"], self.network
        encoded, sentences = network.encode(rows, batch["places"], batch["changes"], mask), batch["sentences"]
        if self.settings.absent:
            sentences = torch.cat([sentences, self.rivals[~(self.rivals @ sentences.T > _TWINS).any(1)]])
        probes = self._probes(sentences)
        logits = probes @ encoded.keys.mT
        if not self.settings.absent:
            present = torch.zeros_like(logits[..., 0], dtype=torch.bool).index_put((owners, said), mask.new_ones(()))
            logits = logits.masked_fill(~present[..., None], IMPOSSIBLE)
        bar = torch.logaddexp(logits.logsumexp(1), encoded.idle)
        evidence = logits[owners, said] - bar[owners]
        starts = torch.arange(rows.shape[1], device=rows.device).expand(len(owners), -1)
        scores = network.fuse(evidence, encoded.cues[owners], mask[owners])
        table = network.table(scores, probes[said], starts, mask.sum(1)[owners])
        wanted = self._wanted(batch, table.detach())
        inside = targets.coverage(wanted, network.lengths)
        busy = torch.zeros_like(bar).index_add(0, owners, inside)
        fits = torch.zeros_like(bar).index_add(0, owners, inside * evidence) / busy.clamp(min=1)
        row_loss = -fits - (1 - busy).clamp(min=0) * (encoded.idle - bar)
        span_loss = -(wanted.flatten(1) * table.flatten(1).log_softmax(1)).sum(1).mean()
        return {"rows": masked_mean(row_loss.flatten(), mask.flatten()), "spans": self.settings.span_weight * span_loss}

    def _wanted(self, batch: Batch, table: Tensor) -> Tensor:
        """Each example's probabilities over the candidate spans. Around a timestamp, the model has its say in them."""
        firsts = torch.arange(table.shape[1], device=table.device)[:, None].float()
        stops, labelled = firsts + self.network.lengths, batch["spans"][:, 0].isfinite()
        weights = torch.empty_like(table)
        weights[labelled] = targets.from_spans(firsts, stops, batch["spans"][labelled])
        guessed = targets.from_timestamps(
            firsts, stops, batch["times"][~labelled], self.settings.spread, self.settings.sigma
        )
        change = batch["changes"][batch["owners"][~labelled]].mean(-1) * self.settings.edges * self.settings.g
        guessed = guessed + change[:, :-1, None] + change[:, stops.long().clamp(max=table.shape[1])]
        weights[~labelled] = guessed + batch["refine"] * table[~labelled]
        weights = weights.masked_fill(table == IMPOSSIBLE, -torch.inf).flatten(1)
        return F.threshold(weights - weights.amax(1, keepdim=True), -20, -torch.inf).softmax(1).view_as(table)

    @torch.no_grad()
    def prepare(self, features: Features) -> Prepared:
        features = self.inputs(features)
        mask = torch.ones(1, len(features), dtype=torch.bool, device=self.device)
        inputs = features.rows, sampling.places(features), sampling.changes(features.rows)
        rows, places, changes = (self.tensor(array[None]) for array in inputs)
        encoded = self.network.encode(rows, places, changes, mask)
        logits = torch.cat([self._probes(self.rivals) @ encoded.keys[0].T, encoded.idle])
        return Prepared(features, encoded, logits.logsumexp(0))

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Means over a few rows, since a moment is scored by its mean."""
        video = self.prepare(features)
        keys = torch.column_stack([video.encoded.keys[0], _LENIENCE - video.bar]).cpu().numpy()
        pooled = replace(video.features, rows=keys).pooled(4)
        return pooled.seconds(np.arange(len(pooled)) + 0.5), pooled.rows

    @torch.no_grad()
    def probe(self, text: Text) -> np.ndarray:
        return np.append(self._probes_for([text])[0].cpu().numpy(), np.float32(1))

    @torch.no_grad()
    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        network, rows = self.network, len(video.features)
        probes = self._probes_for(texts)
        evidence = probes @ video.encoded.keys[0].T - video.bar
        scores = network.fuse(evidence, video.encoded.cues.expand(len(texts), -1, -1), evidence.isfinite())
        ahead = F.max_pool1d(F.pad(evidence, (0, 15), value=IMPOSSIBLE), 16, 1)
        starts = ahead.topk(min(rows, max(_STARTS, 32 * top))).indices
        tables = network.table(scores, probes, starts, torch.full((len(texts),), rows, device=self.device))
        tables = tables.masked_fill(tables == IMPOSSIBLE, -torch.inf)
        answers, lengths, evidence = [], network.lengths.cpu().numpy(), evidence + _LENIENCE
        for table, firsts, row in zip(tables.cpu().numpy(), starts.cpu().numpy(), evidence.cpu().numpy(), strict=True):
            spans = safest_spans(table, firsts, lengths, top)
            strengths = np.minimum.accumulate([row[first:stop].mean() for first, stop in spans])
            answers.append(
                Answer(video.features.seconds(spans), sigmoid(strengths), row_curve(video.features, sigmoid(row)))
            )
        return answers
