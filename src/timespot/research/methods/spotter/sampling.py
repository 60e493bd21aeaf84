"""Spotter trains on stretches of video, each with all the sentences said in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from timespot.research.datasets.training_set import Example, TrainingSet
from timespot.research.methods.spotter.network import changes, places
from timespot.research.methods.spotter.settings import SpotterSettings
from timespot.research.methods.trainable import Batch, padded

_FEWEST = 48  # stretches in an epoch, so that a single short video gets enough steps too


class Stretch(NamedTuple):
    rows: np.ndarray
    places: np.ndarray
    changes: np.ndarray
    examples: list[Example]
    spans: np.ndarray
    """(examples, 2) row edges."""


def tracks_to_visit(data: TrainingSet, crop: int) -> list[int]:
    """Each track as often as it takes to see it all once."""
    crops = [len(data.timelines[track[0].video]) / crop for track in data.tracks]
    visits = [i for i, count in enumerate(crops) for _ in range(min(max(1, round(count)), len(data.tracks[i])))]
    return visits * -(-_FEWEST // len(visits))


def draw_stretch(
    data: TrainingSet, track: list[Example], settings: SpotterSettings, rng: np.random.Generator
) -> Stretch:
    anchor = track[rng.integers(len(track))]
    video = data.timelines[anchor.video]
    count = min(settings.crop, len(video))
    first = int(np.clip(video.edges(anchor.time) - rng.uniform(0.1, 0.9) * count, 0, len(video) - count))
    rows, row_edges = data.rows(anchor.video, first, first + count), video.edges([example.time for example in track])
    examples = [example for example, edge in zip(track, row_edges, strict=True) if -1 <= edge - first <= count + 1]
    labelled = (data.spans(example, rng, "halfway") for example in examples)
    spans = (video.edges([own[rng.integers(len(own))] for own in labelled]) - first).clip(0, count)
    spans[:, 1] = np.maximum(spans[:, 1], spans[:, 0] + 0.5)
    return Stretch(settings.disturbed(rows, rng), places(video)[first : first + count], changes(rows), examples, spans)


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
    }
