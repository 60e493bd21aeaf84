"""Scoring a model on held-back queries while it trains."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from timespot.core.grounder import MATCH
from timespot.core.rows import Features
from timespot.research.datasets.query import Query
from timespot.research.datasets.splits import equivalent
from timespot.research.evaluation.metrics import PROTOCOLS, score
from timespot.research.methods.examples import TrainingSet
from timespot.research.methods.trainable import Trainable
from timespot.research.training.inference import answer_queries, by_video
from timespot.research.training.processes import Processes
from timespot.research.training.recipe import Schedule
from timespot.research.training.texts import QueryTexts

KEPT_AS_MATCH = 0.85
"""`match` is set so that this share of the validation sentences, which are all present, pass."""
_ENOUGH_TO_RAISE = 40


class _Scored(NamedTuple):
    """One video. The predictions themselves are not kept: MAD's would fill half a gigabyte."""

    sums: dict[str, float]
    """Each metric, summed over its queries."""
    first_scores: list[float]
    """Of the queries that the model answered itself."""


class Validation:
    """A query with only a timestamp is scored against its halfway bounds, and those of its equivalents nearby.

    Each process answers a share of the videos, and all get the same figures.
    """

    def __init__(
        self,
        model: Trainable,
        queries: Sequence[Query],
        load: Callable[[Query], Features],
        schedule: Schedule,
        processes: Processes,
        folder: Path,
    ) -> None:
        self._model, self._load, self._schedule, self._processes = model, load, schedule, processes
        self.threshold = MATCH
        queries = [query for query in queries if query.spans or query.timestamp is not None]
        self._count, own = len(queries), processes.share(queries)
        self._texts = QueryTexts(model.text, own, folder)
        self._queries = _with_spans(TrainingSet(own, self._texts, load)) if own else []

    def measure(self) -> tuple[dict[str, float], float]:
        """The metrics, and the threshold for `match` that these queries suggest."""
        videos = self._processes.gathered([self._scored(indices) for indices in by_video(self._queries)])
        sums = {name: math.fsum(video.sums[name] for video in videos) for name in videos[0].sums}
        metrics = {name: round(total / self._count, 9) for name, total in sums.items()}
        own = [value for video in videos for value in video.first_scores]
        threshold = float(np.quantile(own or [MATCH], 1 - KEPT_AS_MATCH))
        threshold = threshold if len(own) >= _ENOUGH_TO_RAISE else min(threshold, MATCH)
        return metrics, float(np.clip(threshold, 1e-5, 1 - 1e-5))

    def _scored(self, indices: list[int]) -> _Scored:
        protocol = PROTOCOLS[self._schedule.protocol]
        queries, texts = [self._queries[index] for index in indices], [self._texts[index] for index in indices]
        found = answer_queries(self._model, queries, texts, self._load, max(protocol.ranks))
        metrics = score(queries, {prediction.id: prediction for prediction in found}, protocol)
        own = [p.moments[0][2] for p, text in zip(found, texts, strict=True) if not self._model.stand_in(text.sentence)]
        return _Scored({name: value * len(queries) for name, value in metrics.items()}, own)

    def __call__(self) -> dict[str, float]:
        """Leaves the model with the best of its alternative settings. A later one must win by a standard error."""
        model, best, bar = self._model, {}, -np.inf
        model.threshold, chosen = MATCH, model.settings
        for settings in model.alternatives() if self._count else ():
            model.settings = settings
            metrics, threshold = self.measure()
            if (value := self._schedule.merit(metrics)) > bar:
                best, chosen, self.threshold, bar = metrics, settings, threshold, value + 35 / self._count**0.5
        model.settings = chosen
        return best


def _with_spans(held: TrainingSet) -> list[Query]:
    """Its queries in the order given, each with true spans and an id of its own."""
    queries, rng = [], np.random.default_rng(0)
    for example in sorted(held.examples, key=lambda example: example.number):
        alike = [example] if example.query.spans else held.tracks[example.track]
        spans = [s for e in alike if equivalent(e.query, example.query) for s in held.spans(e, rng, "halfway")]
        queries.append(replace(example.query, id=str(example.number), spans=tuple(spans)))
    return queries
