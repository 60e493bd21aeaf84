"""Answering many queries, preparing each video once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from timespot.core.encoder import Text
from timespot.core.grounder import Answer, Grounder, assign
from timespot.core.rows import Features
from timespot.research.datasets.query import Query, by_video
from timespot.research.datasets.spool import QueryTexts
from timespot.research.evaluation.predictions import Prediction

_BATCH = 32


def answer_queries(
    grounder: Grounder, queries: Sequence[Query], texts: QueryTexts, load: Callable[[Query], Features], top: int
) -> Iterator[Prediction]:
    """One prediction per query, in no set order. Only one video, with its sentences, is in memory at a time."""
    for asked in by_video(queries):
        assigned: dict[Grounder, list[tuple[Query, Text]]] = defaultdict(list)
        for query in asked:
            answerer, text = assign(grounder, texts[query])
            assigned[answerer].append((query, text))
        for answerer, own in assigned.items():
            video = answerer.prepare(load(asked[0]))
            for first in range(0, len(own), _BATCH):
                batch, sentences = zip(*own[first : first + _BATCH], strict=True)
                yield from map(_prediction, batch, answerer.answer(video, sentences, top))


def _prediction(query: Query, answer: Answer) -> Prediction:
    scored = np.column_stack([answer.spans.round(3), answer.scores.astype(float).round(6)]).tolist()
    windows = None if answer.windows is None else answer.windows.round(3).tolist()
    return Prediction(query.id, query.video, [*map(tuple, scored)], windows)
