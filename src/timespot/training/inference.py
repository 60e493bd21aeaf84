"""Answering many queries, preparing each video once."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from timespot.common.progress import Progress, silent
from timespot.datasets.query import Query
from timespot.encoders.text import Text
from timespot.evaluation.predictions import Prediction
from timespot.grounders.base import Grounder, assign
from timespot.timeline.rows import Features

_BATCH = 32


def embed(grounder: Grounder, queries: Sequence[Query]) -> list[Text]:
    return grounder.text.embed([query.text for query in queries], [query.id for query in queries])


def answer_queries(
    grounder: Grounder,
    queries: Sequence[Query],
    texts: Sequence[Text],
    load: Callable[[Query], Features],
    top: int,
    progress: Progress = silent,
) -> list[Prediction]:
    """One prediction per query, in their order."""
    groups, assigned = defaultdict(list), [assign(grounder, text) for text in texts]
    for index, query in enumerate(queries):
        groups[query.video, assigned[index][0]].append(index)
    found: dict[int, Prediction] = {}
    for (_, answerer), indices in groups.items():
        video = answerer.prepare(load(queries[indices[0]]))
        for first in range(0, len(indices), _BATCH):
            batch = indices[first : first + _BATCH]
            for index, answer in zip(batch, answerer.answer(video, [assigned[i][1] for i in batch], top), strict=True):
                scored = np.column_stack([answer.spans.round(3), answer.scores.astype(float).round(6)]).tolist()
                windows = None if answer.windows is None else answer.windows.round(3).tolist()
                found[index] = Prediction(queries[index].id, queries[index].video, [*map(tuple, scored)], windows)
            progress("Predicting", len(found), len(queries))
    return [found[index] for index in range(len(queries))]
