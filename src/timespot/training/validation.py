"""Scoring a model on held-back queries while it trains."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from timespot.datasets.query import Query
from timespot.datasets.splits import equivalent
from timespot.evaluation.metrics import PROTOCOLS, score
from timespot.grounders.base import MATCH, Grounder
from timespot.grounders.examples import TrainingSet
from timespot.grounders.trainable import Trainable
from timespot.timeline.rows import Features
from timespot.training.inference import answer_queries, embed
from timespot.training.recipe import Schedule

KEPT_AS_MATCH = 0.85
"""`match` is set so that this share of the validation sentences, which are all present, pass."""
_ENOUGH_TO_RAISE = 40


class Validation:
    """A query with only a timestamp is scored against its halfway bounds, and those of its equivalents nearby."""

    def __init__(
        self, grounder: Grounder, queries: Sequence[Query], load: Callable[[Query], Features], schedule: Schedule
    ) -> None:
        self._grounder, self._load, self._schedule = grounder, load, schedule
        self.threshold = MATCH
        queries = [query for query in queries if query.spans or query.timestamp is not None]
        self._queries, self._texts = [], []
        if queries:
            held, rng = TrainingSet(queries, embed(grounder, queries), load), np.random.default_rng(0)
            for index, example in enumerate(held.examples):
                alike = [example] if example.query.spans else held.tracks[example.track]
                spans = [s for e in alike if equivalent(e.query, example.query) for s in held.spans(e, rng, "halfway")]
                self._queries.append(replace(example.query, id=str(index), spans=tuple(spans)))
                self._texts.append(example.text)

    def measure(self) -> tuple[dict[str, float], float]:
        """The metrics, and the threshold for `match` that these queries suggest."""
        protocol = PROTOCOLS[self._schedule.protocol]
        found = answer_queries(self._grounder, self._queries, self._texts, self._load, max(protocol.ranks))
        pairs = zip(found, self._texts, strict=True)
        own = [p.moments[0][2] for p, text in pairs if not self._grounder.stand_in(text.sentence)]
        threshold = float(np.quantile(own or [MATCH], 1 - KEPT_AS_MATCH))
        threshold = threshold if len(own) >= _ENOUGH_TO_RAISE else min(threshold, MATCH)
        metrics = score(self._queries, {prediction.id: prediction for prediction in found}, protocol)
        return metrics, float(np.clip(threshold, 1e-5, 1 - 1e-5))

    def __call__(self) -> dict[str, float]:
        """Leaves the model with the best of its alternative settings. A later one must win by a standard error."""
        model, best, bar = self._grounder, {}, -np.inf
        assert isinstance(model, Trainable)
        model.threshold, chosen = MATCH, model.settings
        for settings in model.alternatives() if self._queries else ():
            model.settings = settings
            metrics, threshold = self.measure()
            if (value := self._schedule.merit(metrics)) > bar:
                best, chosen, self.threshold, bar = metrics, settings, threshold, value + 35 / len(self._queries) ** 0.5
        model.settings = chosen
        return best
