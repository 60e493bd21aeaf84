"""CONE: Hou et al., "An Efficient COarse-to-fiNE Alignment Framework", Ego4D NLQ challenge 2022.

It picks windows by similarity, proposes spans in each with Moment-DETR, and ranks them all together. The default
settings are the authors' for Ego4D. docs/methods.md lists the departures.
"""

import logging
import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.core.encoder import Text
from timespot.core.grounder import Answer
from timespot.core.rows import Features, sliding_windows
from timespot.core.spans import Span, min_max, nms
from timespot.research.datasets import Example, TrainingSet
from timespot.research.methods import moment_detr as detr
from timespot.research.methods.trainable import Batch, Shape, Trainable, masked_mean, padded_in_turn, padded_tokens

log = logging.getLogger(__name__)

_TEMPERATURE = 0.07
_WINDOWS_AT_ONCE = 20  # on a CPU, more would spill out of the cache
_SCALES = ((0.4, 1.2), (0.6, 1.6), (0.8, 2.0))  # the ranges of the multi-scale windows' lengths, in windows


class ConeSettings(detr.DetrSettings):
    bound_to_weights = (*detr.DetrSettings.bound_to_weights, "adapter", "adapter_width", "guided")
    for_inference = ("nms", "windows_kept", "fine_ranking")

    slots: PositiveInt = 5
    max_tokens: PositiveInt = 20

    window: PositiveFloat | None = None
    """A window's length in seconds. Left out, it is twice the length that nine in ten training moments stay within."""
    windows_kept: PositiveInt = 20
    """Windows that the pre-filter passes on for each query."""
    multi_scale: bool = False
    """Train on three windows of random lengths around each moment (the report's SW)."""
    contrast: Literal["background", "softmax", "none"] = "background"
    """A negative window's slots count as background; or Eq. 4 and 5 as printed; or there is no negative window."""

    adapter: bool = True
    """Train a residual layer on the video features, for the pre-filter and the fine ranking."""
    adapter_width: PositiveInt = 256
    """Of its hidden layer."""
    adapter_weight: NonNegativeFloat = 1.0
    """Of its loss."""
    adapter_rate: NonNegativeFloat = 0.1
    """Its learning rate, relative to the rest."""
    adapter_from_epoch: NonNegativeInt = 30
    """The first epoch in which it is trained, counted from 0."""
    fine_ranking: bool = True
    """Rank proposals by their similarity to the sentence too, and not by Moment-DETR's confidence alone."""
    guided: bool = False
    """Give Moment-DETR the pre-filter's score for each row. Not in the paper; it makes up for little data."""


def overlaps(windows: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """(windows, spans) rows in common, negative where they lie apart."""
    return np.minimum(windows[:, None, 1], spans[:, 1]) - np.maximum(windows[:, None, 0], spans[:, 0])


def original_windows(rows: int, length: int) -> np.ndarray:
    """The authors' (n, 2) windows. They hang over both ends of the video, and are cut short there."""
    step = length // 2
    starts = step * np.arange(-1, math.ceil(rows / step))
    return np.clip(np.stack([starts, starts + length], axis=1), 0, rows)


@lru_cache(maxsize=1024)
def _starts(rows: int, length: int) -> list[int]:
    """Of the sliding windows. Draws use plain numbers, which for so few are several times quicker than arrays."""
    return sliding_windows(rows, length)[:, 0].tolist()


def positive_window(rows: int, length: int, span: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One of the sliding windows on the span, the middle ones likelier, and none that holds a mere sliver of it."""
    starts, size, (begin, end) = _starts(rows, length), min(rows, length), span.tolist()
    near = starts[bisect_left(starts, begin - size) : bisect_right(starts, end)]
    shared = [min(start + size, end) - max(start, begin) for start in near]
    least = max(shared) / 2
    touching = [start for start, common in zip(near, shared, strict=True) if common >= least]
    sums = list(accumulate(math.exp(-0.5 * (n - (len(touching) - 1) / 2) ** 2) for n in range(len(touching))))
    start = touching[bisect_left(sums, rng.random() * sums[-1])]
    return np.array([start, start + size])


def scaled_windows(rows: int, length: int, span: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Three windows of different lengths that hold the span, or lie inside it if it is the longer."""
    windows = []
    for low, high in _SCALES:
        size = min(rows, max(1, int(length * rng.uniform(low, high))))
        limits = np.clip(sorted((math.ceil(span[1]) - size, math.floor(span[0]))), 0, rows - size)
        start = rng.integers(limits[0], limits[1] + 1)
        windows.append(np.array([start, start + size]))
    return windows


def negative_window(rows: int, length: int, spans: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """A sliding window that touches no span. A short video may have none."""
    starts, size = _starts(rows, length), min(rows, length)
    apart = starts.copy()
    for begin, end in spans.tolist():
        if begin < end:
            del apart[bisect_right(apart, begin - size) : bisect_left(apart, end)]
    return np.array([start := apart[rng.integers(len(apart))], start + size]) if apart else None


def _rows_of(windows: Tensor) -> tuple[Tensor, Tensor]:
    """(windows, longest) row numbers, in which a short window repeats its last; and which of them are no repeats."""
    numbers = windows[:, :1] + torch.arange(int(windows.diff().max()), device=windows.device)
    return numbers.minimum(windows[:, 1:] - 1), numbers < windows[:, 1:]


class Prepared(NamedTuple):
    features: Features
    windows: Tensor
    """(windows, 2) the first row of each, and the row after its last."""
    projected: Tensor
    """(rows, width), ready for Moment-DETR."""
    adapted: Tensor
    """(rows, video width) unit rows for the pre-filter."""
    sums: Tensor
    """(rows + 1, video width) running sums, from which any span's mean follows."""


class Cone(Trainable):
    settings_type = ConeSettings
    settings: ConeSettings
    enough_for_all = 256  # beyond what any benchmark ranks

    def __init__(self, settings: ConeSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        assert settings.window is not None
        self.length = max(2, round(settings.window / (shape.stride * (settings.pool or 1))))
        self.detr = detr.Detr(settings, shape.video_width, shape.token_width)
        self.guide = nn.Linear(4, settings.width) if settings.guided else None
        self.adapter = None
        if settings.adapter:
            last = nn.Linear(settings.adapter_width, shape.video_width)
            for parameter in last.parameters():
                nn.init.zeros_(parameter)  # until it is trained, the adapter changes nothing
            self.adapter = nn.Sequential(nn.Linear(shape.video_width, settings.adapter_width), nn.ReLU(), last)
        self.alignment = nn.Identity() if shape.aligned else nn.Linear(shape.sentence_width, shape.video_width)

    @classmethod
    def complete(cls, settings: ConeSettings, shape: Shape, data: TrainingSet) -> ConeSettings:
        lengths = data.lengths()
        window = settings.window or max(round(2 * float(np.quantile(lengths, 0.9))), 8 * shape.stride)
        if longer := int((lengths > window).sum()):
            log.warning(
                "%d of %d training moments are longer than the %g s window (up to %.0f s), and are learned and "
                "predicted only in part. Raise model.window to change that.",
                *(longer, len(lengths), window, lengths.max()),
            )
        return settings.model_copy(update={"window": float(window)})

    def rate_factor(self, parameter: str) -> float:
        if parameter.startswith("alignment"):
            return max(1.0, self.settings.adapter_rate)
        return self.settings.adapter_rate if parameter.startswith("adapter") else 1.0

    def adapt(self, rows: Tensor) -> Tensor:
        return F.normalize(rows + self.adapter(rows) if self.adapter else rows, dim=-1)

    def align(self, sentences: Tensor) -> Tensor:
        return F.normalize(self.alignment(sentences), dim=-1)

    def _words(self, tokens: Tensor) -> Tensor:
        return self.detr.words(F.normalize(tokens, dim=-1) if self.shape.is_converted else tokens)

    def _guidance(self, scores: Tensor, mask: Tensor) -> Tensor:
        """From (windows, rows) cosines: each one, their running mean, and both against the window's best."""
        assert self.guide is not None
        scores = scores * mask
        both = torch.stack([scores, F.avg_pool1d(scores, 5, 1, 2, count_include_pad=False)], -1)
        best = both[..., 1:].masked_fill(~mask[..., None], -1).amax(1, keepdim=True)
        relative = 4 * ((both - best) / (2 * _TEMPERATURE)).clamp(max=0).exp()
        return self.guide(torch.cat([both / (3 * _TEMPERATURE), relative], -1))

    def batch(self, data: TrainingSet, units: Sequence[Example], rng: np.random.Generator, epoch: int) -> Batch:
        settings = self.settings
        positives, negatives, moments, spans, owners, against = [], [], [], [], [], []
        for index, example in enumerate(units):
            video, labelled = data.timelines[example.video], data.spans(example, rng)
            true, pick = video.edges(labelled), rng.integers(len(labelled))
            inside = video.rows_in(Span(*labelled[pick]))
            moments.append((example.video, inside.start, inside.stop))
            where = len(video), self.length, true[pick], rng
            for window in scaled_windows(*where) if settings.multi_scale else [positive_window(*where)]:
                first, stop = window.tolist()
                visible = [
                    (a, b) for n, (a, b) in enumerate(true.tolist()) if n == pick or min(b, stop) > max(a, first)
                ]
                spans.append(np.array([[min(max(edge, first), stop) - first for edge in span] for span in visible]))
                positives.append((example.video, first, stop))
                owners.append(index)
                apart = negative_window(len(video), self.length, true, rng) if settings.contrast != "none" else None
                if apart is not None:
                    negatives.append((example.video, apart[0].item(), apart[1].item()))
                    against.append(len(positives) - 1)
        names, texts = [example.query.text for example in units], [example.text for example in units]
        learning = not self.shape.aligned or (settings.adapter and epoch >= settings.adapter_from_epoch)
        lengths = [stop - first for _, first, stop in positives + negatives]
        windows = (settings.disturbed(rows, rng) for rows in data.parts(positives + negatives))
        means = [settings.disturbed(rows, rng).mean(0) for rows in data.parts(moments)]
        return detr.targets(spans, lengths[: len(positives)], rng) | {
            "video": padded_in_turn(windows, lengths),
            "owners": torch.tensor(owners + [owners[i] for i in against]),
            "against": torch.tensor(against, dtype=torch.long),
            "tokens": padded_tokens(texts, settings.max_tokens),
            "sentences": torch.from_numpy(np.stack([text.vector for text in texts])),
            "moments": torch.from_numpy(np.stack(means)),
            "twins": torch.from_numpy(np.equal.outer(names, names) & ~np.eye(len(names), dtype=bool)),
            "adapter_weight": torch.tensor(settings.adapter_weight * learning),
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        (rows, mask), (tokens, token_mask), owners = batch["video"], batch["tokens"], batch["owners"]
        projected = self.detr.video(rows)
        if self.guide:
            with torch.no_grad():
                scores = (self.adapt(rows) @ self.align(batch["sentences"])[owners, :, None])[..., 0]
            projected = projected + self._guidance(scores.float(), mask)
        found = self.detr(projected, mask, self._words(tokens)[owners], token_mask[owners])
        counted = len(batch["pairs"]) if self.settings.contrast == "softmax" else len(rows)
        losses = detr.set_losses(found.logits[:, :counted], found.spans[:, :counted], *batch["targets"])
        losses["saliency"] = detr.saliency_loss(found.saliency, batch["pairs"])
        if len(batch["against"]):
            losses["contrast"] = self._contrast(found, mask, batch)
        if batch["adapter_weight"]:
            similarity = (self.adapt(batch["moments"]) @ self.align(batch["sentences"]).T).float() / _TEMPERATURE
            similarity = similarity.masked_fill(batch["twins"], -torch.inf)  # the same sentence is no negative
            both_ways = similarity.log_softmax(0).diagonal() + similarity.log_softmax(1).diagonal()
            losses["adapter"] = -batch["adapter_weight"] * both_ways.mean() / 2
        return losses

    def _contrast(self, found: detr.Proposals, mask: Tensor, batch: Batch) -> Tensor:
        """Each negative window against the positive one that it was drawn for."""
        positives, against = len(batch["pairs"]), batch["against"]
        highest = found.saliency[positives:].masked_fill(~mask[positives:], -torch.inf).amax(1)
        if self.settings.contrast == "background":  # the proposal level is then part of the class loss
            return 2 * F.relu(detr.MARGIN + highest - found.saliency[against, batch["pairs"][against, 0]]).mean()
        best = (found.logits[-1, ..., 0] - found.logits[-1, ..., 1]).amax(1)
        frames = F.relu(detr.MARGIN + highest - masked_mean(found.saliency, mask)[against])
        return F.softplus(best[positives:] - best[against]).mean() + frames.mean()

    def prepare(self, features: Features) -> Prepared:
        features = self.inputs(features)
        rows, is_original = self.tensor(features.rows), self.shape.is_converted
        windows = self.tensor((original_windows if is_original else sliding_windows)(len(features), self.length))
        with torch.no_grad():
            adapted = self.adapt(F.normalize(rows, dim=-1) if is_original else rows)
            return Prepared(features, windows, self.detr.video(rows), adapted, F.pad(rows.cumsum(0), (0, 0, 1, 0)))

    @torch.no_grad()
    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        sentences = self.align(self.tensor(np.stack([text.vector for text in texts])))
        row_scores = (video.adapted @ sentences.T).T
        ranked = row_scores[:, _rows_of(video.windows)[0]].amax(2).argsort(dim=1, descending=True)
        kept = video.windows[ranked if top >= self.enough_for_all else ranked[:, : self.settings.windows_kept]]
        edges, confidence = self._propose(video, kept, texts, row_scores)
        own = kept.repeat_interleave(self.settings.slots, 1)  # each proposal's window
        first = edges[..., 0].floor().long().clamp(own[..., 0], own[..., 1] - 1)
        stop = edges[..., 1].ceil().long().clamp(first + 1, own[..., 0] + self.length)
        sums = video.sums[stop.minimum(own[..., 1])] - video.sums[first]  # the original pads a short window with zeros
        means = sums / (stop - first)[..., None]
        matching = (self.adapt(means) @ sentences[..., None])[..., 0].cpu().numpy()
        if self.shape.is_converted:
            confidence, matching = confidence.round(4), matching.round(4)
        fused = (min_max(confidence) + min_max(matching)) / 2 if self.settings.fine_ranking else confidence
        spans = video.features.seconds(edges.cpu().numpy())
        windows = video.features.seconds(kept.cpu().numpy())
        # Fused scores are relative. Tying the best to the model's highest confidence lets them say "not here".
        scores = fused / fused.max(1, keepdims=True).clip(1e-30) * confidence.max(1, keepdims=True)
        best = [nms(*pair, self.settings.nms, top) for pair in zip(edges.cpu().numpy(), fused, strict=True)]
        return [Answer(spans[i, order], scores[i, order], windows=windows[i]) for i, order in enumerate(best)]

    def _propose(
        self, video: Prepared, kept: Tensor, texts: Sequence[Text], row_scores: Tensor
    ) -> tuple[Tensor, np.ndarray]:
        """Row edges (sentences, proposals, 2) and their confidences, from (sentences, k, 2) windows."""
        tokens, token_mask = padded_tokens(texts, self.settings.max_tokens, self.device)
        windows = kept.flatten(0, 1)
        owners = torch.arange(len(texts), device=self.device).repeat_interleave(kept.shape[1])
        at_once, found = _WINDOWS_AT_ONCE if self.device.type == "cpu" else 1024, []
        words = self._words(tokens)
        for some, owner in zip(windows.split(at_once), owners.split(at_once), strict=True):
            used, (rows, mask) = int(token_mask[owner].sum(1).max()), _rows_of(some)
            projected = video.projected[rows]
            if self.guide:
                projected = projected + self._guidance(row_scores[owner[:, None], rows], mask)
            found.append(self.detr(projected, mask, words[owner, :used], token_mask[owner, :used]))
        shares = detr.to_edges(torch.cat([part.spans[-1] for part in found]))
        shares = shares if self.shape.is_converted else shares.clamp(0, 1)
        edges = windows[:, :1, None] + shares * windows.diff()[..., None]
        confidence = torch.cat([part.logits[-1] for part in found]).softmax(-1)[..., 0]
        return edges.view(len(texts), -1, 2), confidence.reshape(len(texts), -1).cpu().numpy()
