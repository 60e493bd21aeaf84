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
_KEPT_AS_MATCH = 0.85  # the most of its present sentences that `match` lets pass, since it may have no absent ones
_ENOUGH_TO_RAISE = 40  # present sentences, below which the threshold is only ever lowered
_SPREAD = 35  # of one query's IoU, in percent
First = tuple[float, bool]
"""A first answer's raw score, and whether it overlaps the truth."""


class Validation:
    """A query with only a timestamp is scored against its halfway bounds, and those of its equivalents nearby.

    Each process answers a share of the videos, and all get the same figures.
    """

    def __init__(self, model: Trainable, queries: Sequence[Query], job: Job, processes: Processes) -> None:
        self._model, self._store, self._schedule, self._processes = model, job.store, job.recipe.train, processes
        queries = [query for query in queries if query.spans or query.timestamp is not None]
        self._count, own = len(queries), processes.share(queries)
        self._absent, self._firsts = processes.share(absent_beside(queries, job.queries)), list[First]()
        self._texts = QueryTexts(model.text, own + self._absent, job.out)
        self._videos = grouped(_with_spans(TrainingSet(own, self._texts, job.store)), "video") if own else {}

    def __call__(self) -> dict[str, float]:
        """The metrics, if there are queries. Leaves the model with its best alternative settings.

        A later alternative must win by a standard error, so without queries it has the first.
        """
        model, best, bar = self._model, {}, -math.inf
        chosen, model.threshold = model.alternatives[0], Grounder.threshold
        for settings in model.alternatives if self._count else ():
            model.settings = settings
            metrics, firsts = self._measure()
            if (merit := self._schedule.merit(metrics)) > bar:
                best, chosen, self._firsts, bar = metrics, settings, firsts, merit + _SPREAD / self._count**0.5
        model.settings = chosen
        return best

    def set_threshold(self) -> None:
        """Of the model that was just validated, so that the line for a match comes to MATCH. All processes call it."""
        if self._count:
            asked = [query for query in self._absent if not self._model.stand_in(query.text)]
            answers = answer_queries(self._model, asked, self._texts, self._store.features, 1)
            absent = self._processes.gathered([answer.moments[0][2] for answer in answers])
            self._model.threshold = float(sigmoid(logit(match_line(self._firsts, absent)) - MATCH_ODDS))

    def _measure(self) -> tuple[dict[str, float], list[First]]:
        videos = self._processes.gathered([self._scored(queries) for queries in self._videos.values()])
        sums, firsts = zip(*videos, strict=True)
        metrics = {name: round(math.fsum(video[name] for video in sums) / self._count, 9) for name in sums[0]}
        return metrics, [first for video in firsts for first in video]

    def _scored(self, queries: list[Query]) -> tuple[dict[str, float], list[First]]:
        """One video's metrics, summed over its queries, and the first answers that the model gave itself.

        The predictions are not kept: MAD's would fill half a gigabyte.
        """
        model, protocol = self._model, PROTOCOLS[self._schedule.protocol]
        answers = answer_queries(model, queries, self._texts, self._store.features, max(protocol.ranks))
        found = {prediction.id: prediction for prediction in answers}
        sums = {name: value * len(queries) for name, value in score(queries, found, protocol).items()}
        firsts = ((query, found[query.id].moments[0]) for query in queries if not model.stand_in(query.text))
        return sums, [(first[2], bool(iou(first[:2], query.spans).any())) for query, first in firsts]


def absent_beside(queries: Sequence[Query], every: Sequence[Query]) -> list[Query]:
    """For each query, a random one's sentence asked of its video, unless a label of that video says the same."""
    labels, picks = grouped(every, "video"), np.random.default_rng(0).integers(len(every), size=len(queries))
    return [
        replace(query, id=other.id, text=other.text)
        for query, other in zip(queries, (every[pick] for pick in picks), strict=True)
        if not any(map(other.says_the_same, labels[query.video]))
    ]


def match_line(firsts: Sequence[First], absent: Sequence[float] = ()) -> float:
    """The raw score from which a moment is a match. `absent` are the best scores of sentences that did not happen."""
    firsts = firsts or [(MATCH, True)]
    scores, are_right = np.array(sorted([*firsts, *((score, False) for score in absent)], reverse=True)).T
    reliable = are_right.cumsum() >= _RIGHT * np.arange(1, len(scores) + 1)
    reliable &= np.diff(scores, append=-1) < 0  # equal scores pass or fail together
    line = max(np.quantile([score for score, _ in firsts], 1 - _KEPT_AS_MATCH), scores[reliable].min(initial=1))
    return float(np.clip(min(line, MATCH) if len(firsts) < _ENOUGH_TO_RAISE else line, 1e-5, 1 - 1e-5))


def _with_spans(held: TrainingSet) -> list[Query]:
    queries, rng = [], np.random.default_rng(0)
    for example in held.examples:
        alike = [example] if example.query.spans else held.tracks[example.track]
        spans = [s for e in alike if e.query.says_the_same(example.query) for s in held.spans(e, rng, "halfway")]
        queries.append(replace(example.query, spans=tuple(spans)))
    return queries
