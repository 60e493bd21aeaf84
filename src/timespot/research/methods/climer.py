"""CliMer: Flanagan, Damen and Wray, "Learning Temporal Sentence Grounding From Narrated EgoVideos", BMVC 2023.

The default settings are the paper's for Ego4D. docs/methods.md lists the departures.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.ndimage import uniform_filter1d
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.core.encoder import Text
from timespot.core.errors import TimespotError
from timespot.core.grounder import Answer, row_curve
from timespot.core.rows import Features, sliding_windows
from timespot.core.spans import min_max, runs
from timespot.research.datasets.training_set import BoundRule, Example, TrainingSet
from timespot.research.methods.trainable import Batch, Settings, Shape, Trainable, masked_mean, padded_tokens

BACKGROUND, FIRST, SECOND = 0, 1, 2
Segment = tuple[np.ndarray, np.ndarray]
"""(M, width) rows, and for each whether it is BACKGROUND or from the FIRST or SECOND clip."""
_TRIES = 24  # draws from each pool of sentences
_ACTIVATIONS = 1 << 22  # numbers in one layer's rows, which bounds how many sentences are scored together


class ClimerSettings(Settings):
    bound_to_weights = ("conditioning", "attention", "blocks", "width", "heads", "head_width", "hidden")
    for_inference = ("threshold", "chunk", "smooth")

    normalise: bool = False
    """Scale each row to length 1."""

    conditioning: Literal["attention", "hadamard"] = "attention"
    """How the sentence meets the video: by cross-attention, or by an element-wise product."""
    attention: Literal["joint", "alternating"] = "alternating"
    """After the first layer, everything attends to everything; or cross, self, cross as in the paper's Figure 2."""
    blocks: PositiveInt = 2
    """Pairs of attention layers; with the Hadamard product, single layers."""
    width: PositiveInt = 2048
    """Of the network."""
    heads: PositiveInt = 6
    """Of attention."""
    head_width: PositiveInt = 512
    """Of each head's queries, keys and values."""
    hidden: PositiveInt = 1024
    """The width of the feed-forward layers."""
    dropout: float = Field(0.3, ge=0, lt=1)
    """In the video's projection and the layers."""
    text_dropout: float = Field(0.5, ge=0, lt=1)
    """In the text's projection."""
    max_tokens: PositiveInt = 20
    """Tokens that are read of a sentence."""

    segment: int = Field(20, ge=8)
    """M, the rows in a merged segment."""
    bounds: BoundRule = "random"
    """How far the clip around a timestamp reaches: a random way, halfway or fully to its neighbours; a fixed length;
    or by EgoVLP's rule."""
    fixed_length: PositiveFloat = 4.0
    """Seconds, for the "fixed" bounds."""
    merging: Literal["natural", "stretch", "none"] = "natural"
    """Clips keep their lengths amid background; or they are stretched as in Eq. 1; or one stands alone."""
    hard_negatives: bool = True
    """Draw the second and the negative sentence from the same video, and not from any."""
    min_gap: PositiveInt = 4
    """Sampled sentences lie at least this many narrations apart."""

    balance: Literal["classes", "beta"] = "classes"
    """Weigh positive and negative rows equally; or weigh the two sentences as in Eq. 6."""
    second_sentence: bool = True
    """Apply the separation loss to the second clip's sentence too."""
    negative_weight: NonNegativeFloat = 1.0
    """Of the loss for a sentence that is absent."""
    adversarial_weight: NonNegativeFloat = 1.0
    """Of the loss for scoring with no sentence."""

    threshold: float = Field(0.8, ge=0, le=1)
    """Rows whose min-max scaled score reaches this form the predicted spans."""
    chunk: int = Field(2000, ge=2)
    """Rows scored together at inference, in chunks that overlap by half."""
    smooth: NonNegativeInt = 0
    """Rows on either side over which scores are averaged before the threshold."""


def evenly(rows: np.ndarray, count: int) -> np.ndarray:
    """`count` evenly spaced rows, both ends included."""
    return rows[_even_numbers(len(rows), count)]


@lru_cache(maxsize=4096)
def _even_numbers(rows: int, count: int) -> np.ndarray:
    return np.linspace(0, rows - 1, count).round().astype(int)


def insert(rows: np.ndarray, owners: np.ndarray, clip: np.ndarray, owner: int, at: int) -> Segment:
    return np.concatenate([rows[:at], clip, rows[at:]]), np.concatenate([owners[:at], [owner] * len(clip), owners[at:]])


def natural_counts(first: int, second: int, size: int, rng: np.random.Generator) -> tuple[int, int]:
    """How many rows each clip keeps. A clip of up to a quarter of the segment is never thinned."""
    if first + second <= size:
        return first, second
    short, long, quarter = min(first, second), max(first, second), size // 4
    if short <= quarter:
        kept = size - short
    else:
        low = max(quarter, size - short)
        kept = int(rng.integers(low, max(low, min(long, size - quarter - 1)) + 1))
    return (kept, size - kept) if first >= second else (size - kept, kept)


class Merger:
    """Samples three sentences, and merges two of their clips into one segment (section 3.3)."""

    def __init__(self, data: TrainingSet, settings: ClimerSettings, rng: np.random.Generator) -> None:
        self.data, self.settings, self.rng = data, settings, rng

    def other(self, taken: Sequence[Example]) -> Example | None:
        """A sentence distinct from those taken: far off in the same video if possible, else from anywhere."""
        track = self.data.tracks[taken[0].track]
        same_video = [(track, self.settings.min_gap), (track, 1)] if self.settings.hard_negatives else []
        for pool, gap in (*same_video, (self.data.examples, 1)):
            for index in self.rng.integers(len(pool), size=_TRIES):
                drawn = pool[index]
                near = any(drawn.track == e.track and abs(drawn.position - e.position) < gap for e in taken)
                if not near and not any(drawn.query.says_the_same(e.query) for e in taken):
                    return drawn
        return None

    def _rows(self, example: Example) -> range:
        span = self.data.draw_span(example, self.rng, self.settings.bounds, self.settings.fixed_length)
        return self.data.timelines[example.video].rows_in(span)

    def _clip(self, example: Example) -> np.ndarray:
        rows = self._rows(example)
        return self.data.rows(example.video, rows.start, rows.stop)

    def segment(self, first: Example, second: Example, negative: Example) -> Segment:
        size, rng = self.settings.segment, self.rng
        if self.settings.merging == "none":
            return self._in_context(first)
        clips = self._clip(first), self._clip(second)
        if self.settings.merging == "stretch":
            at = int(rng.integers(size))  # α and β of Eq. 1, in rows
            count = int(rng.integers(1, min(size - at, size - 1) + 1))
            around = evenly(clips[1], size - count)
            return insert(around, np.full(len(around), SECOND), evenly(clips[0], count), FIRST, at)
        counts = natural_counts(len(clips[0]), len(clips[1]), size, rng)
        rows = clips[0][:0]
        while len(rows) < size - sum(counts):
            filler = self.other([first, second, negative]) or negative
            rows = np.concatenate([rows, self._clip(filler)])
        rows, owners = rows[: size - sum(counts)], np.full(size - sum(counts), BACKGROUND)
        for clip, count, owner in ((clips[1], counts[1], SECOND), (clips[0], counts[0], FIRST)):
            rows, owners = insert(rows, owners, evenly(clip, count), owner, int(rng.integers(len(rows) + 1)))
        return rows, owners

    def _in_context(self, example: Example) -> Segment:
        """The "no merging" ablation: one clip between the real rows around it, at the same spacing."""
        size, clip, video = self.settings.segment, self._rows(example), self.data.timelines[example.video]
        count = min(len(clip), int(self.rng.integers(size // 4, 3 * size // 4 + 1)))
        slots = np.arange(size) - self.rng.integers(size - count + 1)
        rows = np.clip(clip.start + ((slots + 0.5) * len(clip) / count) // 1, 0, len(video) - 1).astype(int)
        around = self.data.rows(example.video, rows[0], rows[-1] + 1)
        return around[rows - rows[0]], np.where((rows >= clip.start) & (rows < clip.stop), FIRST, BACKGROUND)


class FeedForward(nn.Module):
    def __init__(self, settings: ClimerSettings) -> None:
        super().__init__()
        drop = nn.Dropout(settings.dropout)
        expand, contract = nn.Linear(settings.width, settings.hidden), nn.Linear(settings.hidden, settings.width)
        self.branch = nn.Sequential(expand, drop, nn.ReLU(), contract, drop)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, rows: Tensor) -> Tensor:
        return self.norm(rows + self.branch(rows))


class Layer(nn.Module):
    """A post-norm transformer layer whose attention has a width of its own."""

    def __init__(self, settings: ClimerSettings) -> None:
        super().__init__()
        self.heads, inner = settings.heads, settings.heads * settings.head_width
        self.qkv, self.out = nn.Linear(settings.width, 3 * inner), nn.Linear(inner, settings.width)
        self.drop, self.norm = nn.Dropout(settings.dropout), nn.LayerNorm(settings.width)
        self.feed = FeedForward(settings)
        for weight in (*self.qkv.weight.chunk(3), self.out.weight):
            nn.init.xavier_uniform_(weight)

    def attend(self, rows: Tensor, own: Tensor, seen: Tensor, mask: Tensor | None) -> Tensor:
        """Update `rows`, whose projections are `own`, from the rows whose projections are `seen`."""
        query = own.unflatten(-1, (3, self.heads, -1))[:, :, 0].transpose(1, 2)
        _, key, value = seen.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(query, key, value, None if mask is None else mask[:, None, None])
        return self.feed(self.norm(rows + self.drop(self.out(mixed.transpose(1, 2).flatten(2)))))

    def forward(self, rows: Tensor, mask: Tensor | None = None) -> Tensor:
        projected = self.qkv(rows)
        return self.attend(rows, projected, projected, mask)


class Network(nn.Module):
    """What the two text conditionings share (section 3.4). Neither has positions: a row's place does not count.

    Each has `encode`, for all that is independent of the sentence; `score`, which gives (batch, rows) logits from its
    result; and `score_without_text`, which gives those for the adversarial loss (Eq. 8).
    """

    layers: Any

    def __init__(self, settings: ClimerSettings, shape: Shape, layers: int) -> None:
        super().__init__()
        width = settings.width
        self.video = nn.Sequential(nn.Linear(shape.video_width, width), nn.Dropout(settings.dropout), nn.ReLU())
        self.words = nn.Sequential(nn.Linear(shape.token_width, width), nn.Dropout(settings.text_dropout), nn.ReLU())
        self.layers = nn.ModuleList(Layer(settings) for _ in range(layers))
        self.head = nn.Sequential(FeedForward(settings), nn.Linear(width, 1), nn.Flatten())
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.constant_(module.bias, 0.1)


class AttentionNetwork(Network):
    def __init__(self, settings: ClimerSettings, shape: Shape) -> None:
        super().__init__(settings, shape, 2 * settings.blocks)
        self.joint = settings.attention == "joint"

    def encode(self, rows: Tensor) -> tuple[Tensor, ...]:
        projected = self.video(rows)
        state = self.layers[0](projected)
        return projected, state, self.layers[1].qkv(state)

    def score(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        projected, rows, of_rows = (part.expand(len(tokens), -1, -1) for part in video)
        words = self.layers[0](self.words(tokens), mask)
        for depth, layer in enumerate(self.layers[1:], start=1):
            of_rows, of_words = of_rows if depth == 1 else layer.qkv(rows), layer.qkv(words)
            for_rows: tuple[Tensor, Tensor | None] = (of_words, mask) if depth % 2 else (of_rows, None)
            for_words: tuple[Tensor, Tensor | None] = (of_rows, None) if depth % 2 else (of_words, mask)
            if self.joint:
                both = None if mask.all() else F.pad(mask, (0, rows.shape[1]), value=True)
                for_rows = for_words = torch.cat([of_words, of_rows], 1), both
            rows = layer.attend(rows, of_rows, *for_rows)
            if depth < len(self.layers) - 1:
                words = layer.attend(words, of_words, *for_words)
        return self.head(rows + projected)

    def score_without_text(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        return self.head(video[0])


class HadamardNetwork(Network):
    def __init__(self, settings: ClimerSettings, shape: Shape) -> None:
        super().__init__(settings, shape, settings.blocks)
        self.norm = nn.LayerNorm(settings.width)

    def encode(self, rows: Tensor) -> tuple[Tensor, ...]:
        state = projected = self.video(rows)
        for layer in self.layers:
            state = layer(state)
        return (F.normalize(state + projected, dim=-1),)

    def _sentence(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return F.normalize(masked_mean(self.words(tokens), mask[..., None], 1), dim=-1)[:, None]

    def score(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.norm(video[0] * self._sentence(tokens, mask)))

    def score_without_text(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.norm(video[0] * self._sentence(tokens, mask).median(-1, keepdim=True).values))


class Prepared(NamedTuple):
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
        kind = AttentionNetwork if settings.conditioning == "attention" else HadamardNetwork
        self.network: Any = kind(settings, shape)

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        return rows * rows.shape[-1] ** 0.5 if self.settings.normalise else rows

    def _rows(self, rows: np.ndarray) -> Tensor:
        return self.tensor(self._scaled(rows))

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
        video = torch.from_numpy(self._scaled(np.stack([self.settings.disturbed(part, rng) for part in rows])))
        return {"rows": video, "owners": torch.from_numpy(np.stack(owners)), "sentences": sentences}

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
        with torch.no_grad():
            return Prepared(features, [(c, self.network.encode(self._rows(features.rows[None, c]))) for c in chunks])

    def probabilities(self, video: Prepared, texts: Sequence[Text]) -> np.ndarray:
        """(sentences, rows). Where chunks overlap, the higher score counts."""
        settings = self.settings
        result = np.zeros((len(texts), len(video.features)), np.float32)
        together = max(1, _ACTIVATIONS // (min(settings.chunk, len(video.features)) * settings.width))
        with torch.no_grad():
            for first in range(0, len(texts), together):
                tokens = padded_tokens(texts[first : first + together], settings.max_tokens, self.device)
                for chunk, state in video.chunks:
                    part = result[first : first + together, chunk]
                    np.maximum(part, self.network.score(state, *tokens).sigmoid().cpu().numpy(), out=part)
        return uniform_filter1d(result, 2 * settings.smooth + 1, axis=1).clip(0, 1)

    def ground(self, video: Prepared, texts: Sequence[Text], top: int) -> list[Answer]:
        answers = []
        for scores in self.probabilities(video, texts):
            found, peaks = threshold_runs(scores, self.settings.threshold)
            answers.append(Answer(video.features.seconds(found[:top]), peaks[:top], row_curve(video.features, scores)))
        return answers
