"""Spotter trains on stretches of video, each with all the sentences said in it."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from timespot.core.rows import Features, unit
from timespot.research.datasets.training_set import Example, TrainingSet
from timespot.research.methods.spotter.settings import SpotterSettings
from timespot.research.methods.trainable import Batch, padded

SCALES = (1, 2, 4, 8)
_FEWEST = 48  # stretches in an epoch, so that a single short video gets enough steps too


class Stretch(NamedTuple):
    rows: np.ndarray
    undisturbed: np.ndarray
    places: np.ndarray
    changes: np.ndarray
    examples: list[Example]
    spans: np.ndarray
    """(n, 2) row edges, NaN where there is only a timestamp."""
    times: np.ndarray
    """(n, 4), as `targets.from_timestamps` takes them."""


def tracks_to_visit(data: TrainingSet, settings: SpotterSettings, row_seconds: float) -> list[int]:
    """Each track as often as it takes to see it all once."""
    crops = [data.timelines[track[0].video].duration / row_seconds / settings.crop for track in data.tracks]
    visits = [i for i, count in enumerate(crops) for _ in range(min(max(1, round(count)), len(data.tracks[i])))]
    return visits * -(-_FEWEST // len(visits))


def places(features: Features) -> np.ndarray:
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


def draw_stretch(data: TrainingSet, number: int, settings: SpotterSettings, rng: np.random.Generator) -> Stretch:
    track = data.tracks[number]
    video, speed = data.timelines[track[0].video], 1 + rng.uniform(-1, 1) * settings.stretch
    count = min(settings.crop, max(1, round(len(video) / speed)))
    anchor = float(video.edges(track[rng.integers(len(track))].time))
    first = np.clip(anchor - rng.uniform(0.1, 0.9) * count * speed, 0, max(0, len(video) - count * speed))
    picked = (first + (np.arange(count) + rng.uniform(0, 1, count)) * speed).astype(int).clip(0, len(video) - 1)
    undisturbed = data.rows(track[0].video, picked[0], picked[-1] + 1)[picked - picked[0]]
    rows = settings.disturbed(undisturbed, rng)

    def edges(seconds: Sequence[float]) -> np.ndarray:
        return (video.edges(seconds) - first) / speed

    low, high = video.seconds([first - 1, first + count * speed + 1])
    examples = track[
        bisect_left(track, low, key=lambda e: e.time) : bisect_left(track, high + 1e-6, key=lambda e: e.time)
    ]
    labelled = [e.query.spans[rng.integers(len(e.query.spans))] if e.query.spans else (np.nan,) * 2 for e in examples]
    spans = np.array([edges(span) for span in labelled]).clip(0, count)
    spans[:, 1] = np.maximum(spans[:, 1], spans[:, 0] + 0.5)
    times = np.array([edges([e.between.start, e.time, e.between.end]) for e in examples])
    usual = settings.rows_per_moment or 10
    length = ((times[:, 2] - times[:, 0]) / 2).clip(1, 4 * usual)
    times = np.column_stack([times, length])
    return Stretch(rows, undisturbed, places(video)[picked], changes(undisturbed), examples, spans, times)


def collate(stretches: Sequence[Stretch]) -> Batch:
    examples = [example for stretch in stretches for example in stretch.examples]
    vectors = {example.query.text: example.text.vector for example in examples}
    numbers = {text: number for number, text in enumerate(vectors)}
    return {
        "video": padded([stretch.rows for stretch in stretches]),
        "places": padded([stretch.places[:, None] for stretch in stretches])[0][..., 0],
        "changes": padded([stretch.changes for stretch in stretches])[0],
        "sentences": torch.from_numpy(np.stack(list(vectors.values()))),
        "said": torch.tensor([numbers[example.query.text] for example in examples]),
        "owners": torch.tensor([owner for owner, stretch in enumerate(stretches) for _ in stretch.examples]),
        "spans": torch.from_numpy(np.concatenate([stretch.spans for stretch in stretches])).float(),
        "times": torch.from_numpy(np.concatenate([stretch.times for stretch in stretches])).float(),
    }
