"""Scoring a model on held-back queries while it trains."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from timespot.core.grounder import MATCH, MATCH_ODDS, Grounder, logit, sigmoid
from timespot.core.spans import iou
from timespot.research.datasets import Query, QueryTexts, TrainingSet, grouped
from timespot.research.evaluation.metrics import PROTOCOLS, score
from timespot.research.evaluation.predictions import answer_queries
from timespot.research.methods.trainable import Trainable
from timespot.research.training.processes import Processes
from timespot.research.training.start import Job

_RIGHT = 0.8  # the least share of the validation's matches that overlap the truth
_KEPT_AS_MATCH = 0.85  # the most of its sentences that `match` lets pass. All are present, so some doubt must be added.
_ENOUGH_TO_RAISE = 40  # sentences, below which the threshold is only ever lowered
_SPREAD = 35  # of one query's IoU, in percent


class Validation:
    """A query with only a timestamp is scored against its halfway bounds, and those of its equivalents nearby.

    Each process answers a share of the videos, and all get the same figures.
    """

    def __init__(self, model: Trainable, queries: Sequence[Query], job: Job, processes: Processes) -> None:
        self._model, self._store, self._schedule, self._processes = model, job.store, job.recipe.train, processes
        queries = [query for query in queries if query.spans or query.timestamp is not None]
        self._count, own = len(queries), processes.share(queries)
        self._texts = QueryTexts(model.text, own, job.out)
        self._videos = grouped(_with_spans(TrainingSet(own, self._texts, job.store)), "video") if own else {}

    def __call__(self) -> dict[str, float]:
        """The metrics, if there are queries. Leaves the model with its best alternative settings and their threshold.

        A later alternative must win by a standard error, so without queries it has the first.
        """
        model, best, bar = self._model, {}, -math.inf
        chosen = model.alternatives[0], Grounder.threshold
        for settings in model.alternatives if self._count else ():
            model.settings, model.threshold = settings, Grounder.threshold
            metrics, threshold = self._measure()
            if (merit := self._schedule.merit(metrics)) > bar:
                best, chosen, bar = metrics, (settings, threshold), merit + _SPREAD / self._count**0.5
        model.settings, model.threshold = chosen
        return best

    def _measure(self) -> tuple[dict[str, float], float]:
        """The metrics, and the `threshold` that takes the line for a match to MATCH."""
        videos = self._processes.gathered([self._scored(queries) for queries in self._videos.values()])
        sums, firsts = zip(*videos, strict=True)
        metrics = {name: round(math.fsum(video[name] for video in sums) / self._count, 9) for name in sums[0]}
        line = match_line([first for video in firsts for first in video])
        return metrics, float(sigmoid(logit(line) - MATCH_ODDS))

    def _scored(self, queries: list[Query]) -> tuple[dict[str, float], list[tuple[float, bool]]]:
        """One video's metrics, summed over its queries, and the first answers that the model gave itself.

        The predictions are not kept: MAD's would fill half a gigabyte.
        """
        model, protocol = self._model, PROTOCOLS[self._schedule.protocol]
        answers = answer_queries(model, queries, self._texts, self._store.features, max(protocol.ranks))
        found = {prediction.id: prediction for prediction in answers}
        sums = {name: value * len(queries) for name, value in score(queries, found, protocol).items()}
        firsts = ((query, found[query.id].moments[0]) for query in queries if not model.stand_in(query.text))
        return sums, [(first[2], bool(iou(first[:2], query.spans).any())) for query, first in firsts]


def match_line(firsts: Sequence[tuple[float, bool]]) -> float:
    """The raw score from which a moment is a match, given first answers' scores and whether they overlap the truth."""
    scores, are_right = np.array(sorted(firsts, reverse=True) or [(MATCH, True)]).T
    threshold = np.quantile(scores, 1 - _KEPT_AS_MATCH)
    if len(firsts) < _ENOUGH_TO_RAISE:
        threshold = min(threshold, MATCH)
    else:
        reliable = are_right.cumsum() >= _RIGHT * np.arange(1, len(scores) + 1)
        threshold = max(threshold, scores[reliable].min(initial=1))
    return float(np.clip(threshold, 1e-5, 1 - 1e-5))


def _with_spans(held: TrainingSet) -> list[Query]:
    queries, rng = [], np.random.default_rng(0)
    for example in held.examples:
        alike = [example] if example.query.spans else held.tracks[example.track]
        spans = [s for e in alike if e.query.says_the_same(example.query) for s in held.spans(e, rng, "halfway")]
        queries.append(replace(example.query, spans=tuple(spans)))
    return queries
