"""Spotter: what it keeps of its training sentences, and how it answers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.core.encoder import Text
from timespot.core.grounder import Answer, Grounder, StepEvidence, row_curve, sigmoid
from timespot.core.rows import Features
from timespot.research.datasets import TrainingSet
from timespot.research.methods.spotter import order, steps, training
from timespot.research.methods.spotter.class_means import ClassMeans, estimate_spans, fit_class_means
from timespot.research.methods.spotter.network import IMPOSSIBLE, SCALES, Network, SpotterSettings, changes, places
from timespot.research.methods.spotter.vocabulary import WORDS, saying_the_same, word_codes
from timespot.research.methods.trainable import Batch, Shape, Trainable
from timespot.search.decoding import safest_spans
from timespot.search.zero_shot.method import zero_shot

_FEWEST = 48  # stretches in an epoch, so that a single short video gets enough steps too
_STARTS = 512  # rows that the pre-filter lets through as starts of spans
_FUSED_ROWS = 100_000  # sentences × rows that are fused at once, which bounds the memory
_SAME_SENTENCE = 0.8  # the centred cosine from which a query is taken for a recurring one. Lower, steps get confused.
_LENIENCE = math.log(5)  # before validation has a say, a fifth of the probability is a match


class Prepared(NamedTuple):
    features: Features
    keys: Tensor
    """(networks, rows, width + 1). The last column takes away the logit that the rivals and idleness reach."""
    cues: list[Tensor]
    whitened: Tensor | None
    """(rows, video width) unit rows to compare with a sentence's class mean, in a model with `likeness`."""
    ordered: order.SpanOdds | None = None
    """Where the recurring sentences lie, in a model with `order`."""


class Spotter(Trainable):
    settings_type = SpotterSettings
    settings: SpotterSettings
    reads_tokens = False

    def __init__(self, settings: SpotterSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.networks: Any = nn.ModuleList(Network(settings, shape, depth) for depth in settings.depths)
        self.rivals: Tensor = nn.Buffer(torch.zeros(settings.rivals, shape.sentence_width))
        self.rival_words: Tensor = nn.Buffer(torch.zeros(settings.rivals, WORDS, dtype=torch.long))
        self.mean: Tensor = nn.Buffer(torch.zeros(shape.sentence_width))
        self.whitening: Tensor = nn.Buffer(torch.zeros(shape.video_width, shape.video_width))
        self.looks: Tensor = nn.Buffer(torch.zeros(shape.sentence_width, shape.video_width))
        self.likeness: Tensor = nn.Buffer(torch.zeros(()))
        """Logits that a row gains for each unit of cosine with a class mean. Only 0.2's models have any."""
        if count := settings.order:
            self.recurring: Tensor = nn.Buffer(torch.zeros(count, shape.sentence_width))
            self.transitions: Tensor = nn.Buffer(torch.full((count + 1, count + 1), 1 / (count + 1)))
            self.typical_seconds: Tensor = nn.Buffer(torch.ones(count))
        answerers = ("zero-shot", "network") if shape.encoder == shape.sentences else (settings.new_sentences,)
        order_weights = (settings.order_weight, 0.0) if self._uses_order else (settings.order_weight,)
        self.alternatives = [
            settings.model_copy(update={"new_sentences": answerer, "order_weight": weight})
            for answerer in answerers
            for weight in order_weights
        ]

    @classmethod
    def from_stored(cls, settings: dict[str, Any], shape: Shape, weights: dict[str, Tensor]) -> Self:
        """In timespot 0.1 and 0.2, some parts could be switched off. Those get weights of zero."""
        for name, tensor in weights.items():
            if settings.get("position") is False and ".place." in name:
                tensor.zero_()
            if settings.get("edges") is False and name.endswith(".fusion.0.weight"):
                tensor[:, -len(SCALES) :] = 0
        weights.setdefault("whitening", torch.zeros(shape.video_width, shape.video_width))
        weights.setdefault("looks", torch.zeros(shape.sentence_width, shape.video_width))
        weights.setdefault("likeness", torch.tensor(settings.get("likeness", 0.0)))
        kept = {key: value for key, value in settings.items() if key in SpotterSettings.model_fields}
        return super().from_stored({"order": 0} | kept, shape, weights)

    @classmethod
    def complete(cls, settings: SpotterSettings, shape: Shape, data: TrainingSet) -> SpotterSettings:
        longest = 1.5 * np.quantile(data.lengths(), 0.99) / (shape.stride * (settings.pool or 1))
        chosen = {
            "longest": settings.longest or max(8, int(longest)),
            "rivals": min(settings.rivals, len({example.query.text for example in data.examples})),
            "order": len(order.recurring_sentences(data, settings.order)),
        }
        return settings.model_copy(update=chosen)

    @classmethod
    def create(cls, settings: SpotterSettings, shape: Shape, data: TrainingSet) -> Self:
        data.label(estimate_spans(data, settings.align))
        model = super().create(settings, shape, data)
        model.whitening, model.looks = map(torch.from_numpy, fit_class_means(data))
        if vectors := order.recurring_sentences(data, model.settings.order):
            model.recurring = torch.from_numpy(np.stack(list(vectors.values())))
            model.transitions = torch.from_numpy(order.transition_probabilities(data, list(vectors)))
            model.typical_seconds = torch.from_numpy(order.typical_seconds(data, list(vectors)))
        examples = list({example.query.text: example for example in data.examples}.values())
        model.mean = torch.from_numpy(sum(example.text.vector for example in examples) / (len(examples) + 1))
        for row, pick in enumerate(torch.randperm(len(examples))[: len(model.rivals)]):
            model.rivals[row] = torch.from_numpy(examples[pick].text.vector)
            model.rival_words[row] = torch.from_numpy(word_codes(examples[pick].query.text))
        return model

    @classmethod
    def continuing(cls, earlier: Self, settings: SpotterSettings, shape: Shape, data: TrainingSet) -> Self:
        fresh = cls.create(settings, shape, data)
        state = training.merged(earlier.state_dict(), fresh.state_dict(), settings.rivals, data)
        chosen: dict[str, float] = {
            "rivals": len(state["rivals"]),
            "order": len(state.get("recurring", ())),
            "longest": max(earlier.settings.longest or 1, fresh.settings.longest or 1),
        }
        if settings.recognition_rate is None:
            chosen["recognition_rate"] = training.recognition_rate(earlier.state_dict(), data)
        model = cls(settings.model_copy(update=chosen), shape)
        model.load_state_dict(state)
        fitted = fit_class_means(data, earlier._class_means() if earlier.looks.any() else None)
        model.whitening, model.looks = map(torch.from_numpy, fitted)
        return model

    def rate_factor(self, parameter: str) -> float:
        rate = self.settings.recognition_rate
        return 1.0 if rate is None or parameter.split(".")[2] in training.BOUNDING_LAYERS else rate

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
            return torch.stack([self.rivals[self._recalled(text.sentence)].mean(0) for text in texts])
        return self.tensor(np.stack([text.vector for text in texts]))

    def _whitened(self, rows: Tensor) -> Tensor | None:
        return F.normalize(rows @ self.whitening, dim=-1) if self.likeness else None

    def _weighted_means(self, sentences: Tensor) -> Tensor:
        return self.likeness * F.normalize(sentences @ self.looks, dim=-1)

    def _likeness(self, sentences: Tensor, whitened: Tensor | None) -> Tensor | float:
        """(..., sentences, rows) logits."""
        return 0.0 if whitened is None else self._weighted_means(sentences) @ whitened.mT

    @property
    def _uses_order(self) -> bool:
        return bool(self.settings.order and self.settings.order_weight)

    def _class_means(self) -> ClassMeans:
        """They are all zero in a model that was trained without."""
        return ClassMeans(self.whitening.cpu().numpy(), self.looks.cpu().numpy())

    def units(self, data: TrainingSet) -> Sequence[int]:
        """Each track as often as it takes to see it all once."""
        crops = [len(data.timelines[track[0].video]) / self.settings.crop for track in data.tracks]
        visits = [i for i, count in enumerate(crops) for _ in range(min(max(1, round(count)), len(data.tracks[i])))]
        return visits * math.ceil(_FEWEST / len(visits))

    def batch(self, data: TrainingSet, units: Sequence[int], rng: np.random.Generator, epoch: int) -> Batch:
        return training.draw_batch(data, units, self.settings, rng)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        others = self.rivals[~(self.rivals @ batch["sentences"].T > training.SAME).any(1)]
        sentences = torch.cat([batch["sentences"], others])
        likeness = self._likeness(sentences, self._whitened(batch["video"][0]))
        return training.losses(self.networks, batch, self._standard(sentences), likeness)

    def prepare(self, features: Features) -> Prepared:
        video = self._encode(features)
        return video._replace(ordered=self._in_order(video)) if self._uses_order else video

    @torch.no_grad()
    def _encode(self, features: Features) -> Prepared:
        features, rivals = self.inputs(features), self._standard(self.rivals)
        mask = torch.ones(1, len(features), dtype=torch.bool, device=self.device)
        inputs = features.rows, places(features), changes(features.rows)
        rows, shares, cuts = (self.tensor(array[None]) for array in inputs)
        whitened = self._whitened(rows[0])
        keys, cues, likeness = [], [], self._likeness(self.rivals, whitened)
        for network in self.networks:
            encoded = network.encode(rows, shares, cuts, mask)
            bar = torch.cat([network.probes(rivals) @ encoded.keys[0].T + likeness, encoded.idle]).logsumexp(0)
            keys.append(torch.column_stack([encoded.keys[0], -bar]))
            cues.append(encoded.cues)
        return Prepared(features, torch.stack(keys), cues, whitened)

    @torch.no_grad()
    def _in_order(self, video: Prepared) -> order.SpanOdds:
        features, lengths = video.features, self.networks[0].lengths.cpu().numpy()
        groups = self.recurring.split(max(1, _FUSED_ROWS // len(features)))
        bounds = torch.cat([self._fused(video, self._evidence(video, group)).mean(0)[:, 1:] for group in groups])
        looks = self._class_means().evidence(features.rows, self.recurring.cpu().numpy())
        typical = self.typical_seconds.cpu().numpy() / features.stride
        alone = order.span_odds(looks, bounds.cpu().numpy(), typical, lengths)
        return order.in_context(alone, self.transitions.cpu().numpy())

    @torch.no_grad()
    def _probes(self, sentences: Tensor) -> Tensor:
        """(networks, sentences, width + 1), to be multiplied by a prepared video's keys."""
        standard = self._standard(sentences)
        return F.pad(torch.stack([network.probes(standard) for network in self.networks]), (0, 1), value=1)

    def _evidence(self, video: Prepared, sentences: Tensor) -> Tensor:
        """(networks, sentences, rows) log-probabilities that a row belongs to the sentence."""
        return self._probes(sentences) @ video.keys.mT + self._likeness(sentences, video.whitened)

    def _fused(self, video: Prepared, evidence: Tensor) -> Tensor:
        """(networks, sentences, 3, rows), as `Network.fuse` gives them."""
        every = torch.ones_like(evidence[0], dtype=torch.bool)
        members = zip(self.networks, evidence, video.cues, strict=True)
        return torch.stack([network.fuse(own, cues.expand(len(own), -1, -1), every) for network, own, cues in members])

    def keys(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Means over a few rows, since a moment is scored by its mean."""
        video = self._encode(features)
        columns = [*video.keys] if video.whitened is None else [*video.keys, video.whitened]
        pooled = replace(video.features, rows=torch.column_stack(columns).cpu().numpy()).pooled(4)
        return pooled.seconds(np.arange(len(pooled)) + 0.5), pooled.rows

    def query_vector(self, text: Text) -> np.ndarray:
        sentence = self._heard([text])
        parts = [self._probes(sentence).flatten()]
        if self.likeness:  # the product sums over the networks, which share these columns
            parts.append(len(self.networks) * self._weighted_means(sentence)[0])
        return torch.cat(parts).cpu().numpy()

    @torch.no_grad()
    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        features, sentences = video.features, self._heard(texts)
        each = self._evidence(video, sentences)
        evidence, counts = each.mean(0), torch.full((len(texts),), len(features), device=self.device)
        ahead = F.max_pool1d(F.pad(evidence, (0, 15), value=IMPOSSIBLE), 16, 1)
        starts = ahead.topk(min(len(features), max(_STARTS, 32 * top))).indices
        members = zip(self.networks, self._fused(video, each), self._probes(sentences), strict=True)
        tables = torch.stack([own.table(fused, probes, starts, counts) for own, fused, probes in members]).mean(0)
        tables = tables.masked_fill(tables < IMPOSSIBLE / 2, -torch.inf)
        answers, lengths = [], self.networks[0].lengths.cpu().numpy()
        arrays = (tensor.cpu().numpy() for tensor in (tables, starts, evidence + _LENIENCE))
        for sentence, table, firsts, row in zip(sentences, *arrays, strict=True):
            spans = safest_spans(self._with_order(video, sentence, table, firsts), firsts, lengths, top)
            strengths = np.minimum.accumulate([row[first:stop].mean() for first, stop in spans])
            answers.append(Answer(features.seconds(spans), sigmoid(strengths), row_curve(features, sigmoid(row))))
        return answers

    def _with_order(self, video: Prepared, sentence: Tensor, table: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The (starts, lengths) logits of a sentence's spans. Order has a say only if it is a recurring one."""
        if video.ordered is None:
            return table
        cosine, nearest = (self._standard(self.recurring) @ self._standard(sentence)).max(0)
        if cosine < _SAME_SENTENCE:
            return table
        return order.blend(table, video.ordered.table(int(nearest), starts), self.settings.order_weight)

    @torch.no_grad()
    def step_evidence(self, features: Features, texts: Sequence[Text]) -> StepEvidence:
        video, sentences = self._encode(features), self._heard(texts)
        naming, probes = self._evidence(video, sentences), self._probes(sentences)
        fused = torch.cat([self._fused(video, step).mean(0) for step in naming.split(1, dim=1)])
        priors = torch.stack([network.length_prior(own) for network, own in zip(self.networks, probes, strict=True)])
        lengths = (priors.mean(0).softmax(1) @ self.networks[0].lengths.log()).exp()
        alike = self._class_means().evidence(video.features.rows, np.stack([text.vector for text in texts]))
        rows, bounds, usual = (table.cpu().numpy() for table in (naming.mean(0), fused, lengths))
        return steps.step_evidence(video.features, rows, bounds, usual, alike if self.looks.any() else None)
