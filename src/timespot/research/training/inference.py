"""Answering many queries, preparing each video once."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from timespot.core.grounder import Answer, Grounder, assign
from timespot.core.progress import Progress, silent
from timespot.core.rows import Features
from timespot.models.encoder.text import Text
from timespot.research.datasets.query import Query
from timespot.research.evaluation.predictions import Prediction

_BATCH = 32


def by_video(queries: Sequence[Query]) -> list[list[int]]:
    """The queries' indices, a list for each video."""
    groups = defaultdict(list)
    for index, query in enumerate(queries):
        groups[query.video].append(index)
    return list(groups.values())


def answer_queries(
    grounder: Grounder,
    queries: Sequence[Query],
    texts: Sequence[Text],
    load: Callable[[Query], Features],
    top: int,
    progress: Progress = silent,
) -> list[Prediction]:
    """One prediction per query, in their order. Only one video, with its sentences, is in memory at a time."""
    found: dict[int, Prediction] = {}
    for indices in by_video(queries):
        assigned: dict[Grounder, list[tuple[int, Text]]] = defaultdict(list)
        for index in indices:
            answerer, text = assign(grounder, texts[index])
            assigned[answerer].append((index, text))
        for answerer, own in assigned.items():
            video = answerer.prepare(load(queries[indices[0]]))
            for first in range(0, len(own), _BATCH):
                batch = dict(own[first : first + _BATCH])
                for index, answer in zip(batch, answerer.answer(video, list(batch.values()), top), strict=True):
                    found[index] = _prediction(queries[index], answer)
                progress("Predicting", len(found), len(queries))
    return [found[index] for index in range(len(queries))]


def _prediction(query: Query, answer: Answer) -> Prediction:
    scored = np.column_stack([answer.spans.round(3), answer.scores.astype(float).round(6)]).tolist()
    windows = None if answer.windows is None else answer.windows.round(3).tolist()
    return Prediction(query.id, query.video, [*map(tuple, scored)], windows)
