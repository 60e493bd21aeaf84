"""The benchmarks' metrics, each by its official rule. Everything is in percent."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np

from timespot.core.spans import iou
from timespot.research.datasets import Query
from timespot.research.evaluation.predictions import Prediction

ProtocolName = Literal["ego4d", "climer", "qvhighlights", "mad"]
Figures = dict[str, np.ndarray]
"""By metric, what each query scores. Their mean is the metric."""
_PRECISION_RANKS = 10


@dataclass(frozen=True)
class Protocol:
    ranks: tuple[int, ...]
    thresholds: tuple[float, ...]
    inclusive: bool = False
    """Whether an IoU equal to the threshold is a hit."""
    mean_recall: bool = False
    average_precision: bool = False


PROTOCOLS: dict[str, Protocol] = {
    "ego4d": Protocol((1, 3, 5), (0.3, 0.5)),
    "climer": Protocol((1,), (0.1, 0.3, 0.5), mean_recall=True),
    "mad": Protocol((1, 5, 10, 50, 100), (0.1, 0.3, 0.5)),
    "qvhighlights": Protocol((1,), tuple(n / 100 for n in range(50, 100, 5)), inclusive=True, average_precision=True),
}


def score(queries: Sequence[Query], predictions: Mapping[str, Prediction], protocol: Protocol) -> dict[str, float]:
    """A query without a prediction is a miss."""
    figures = per_query(queries, ranked_moments(queries, predictions, protocol), protocol)
    return {name: float(values.mean()) for name, values in figures.items()}


def ranked_moments(queries: Sequence[Query], predictions: Mapping[str, Prediction], protocol: Protocol) -> np.ndarray:
    """(queries, ranks, 3) starts, ends and scores. A rank without an answer gets an empty span that comes last."""
    ranks = max(*protocol.ranks, _PRECISION_RANKS * protocol.average_precision)
    given = [predictions[query.id].moments[:ranks] if query.id in predictions else [] for query in queries]
    return _filled(given, ranks, (0, 0, -np.inf))


def per_query(queries: Sequence[Query], moments: np.ndarray, protocol: Protocol) -> Figures:
    best, precisions = np.empty(moments.shape[:2]), np.empty((len(protocol.thresholds), len(queries)))
    for members, tables in _overlaps(queries, moments):
        best[members] = tables.max(2)
        if protocol.average_precision:
            order = np.argsort(-moments[members, :_PRECISION_RANKS, 2], kind="stable")
            ranked = np.take_along_axis(tables, order[..., None], 1)
            precisions[:, members] = [average_precision(ranked, threshold) for threshold in protocol.thresholds]
    figures: Figures = {}
    is_hit = np.greater_equal if protocol.inclusive else np.greater
    for rank in protocol.ranks:
        figures |= {f"R{rank}@{t:g}": is_hit(best[:, :rank].max(1), t) for t in protocol.thresholds}
    if protocol.mean_recall:
        figures["mR"] = np.mean(list(figures.values()), axis=0)
    figures["mIoU"] = best[:, 0]
    if protocol.average_precision:
        figures |= {f"mAP@{t:g}": values for t, values in zip(protocol.thresholds, precisions, strict=True)}
        figures["mAP"] = precisions.mean(0)
    return {name: 100.0 * values for name, values in figures.items()}


def average_precision(tables: np.ndarray, threshold: float) -> np.ndarray:
    """From (queries, ranks, true) IoUs. A span claims the unclaimed true window that it fits best, if well enough."""
    count, ranks, true = tables.shape
    unclaimed, hits, each = np.ones((count, true), bool), np.zeros((count, ranks), bool), np.arange(count)
    for rank in range(ranks):
        fits = np.where(unclaimed, tables[:, rank], -1)
        best = fits.argmax(1)
        hits[:, rank] = fits[each, best] >= threshold
        unclaimed[each, best] &= ~hits[:, rank]
    precision = hits.cumsum(1) / np.arange(1, ranks + 1)
    return (np.maximum.accumulate(precision[:, ::-1], 1)[:, ::-1] * hits).sum(1) / true


def prefilter_recall(queries: Sequence[Query], predictions: Mapping[str, Prediction]) -> Figures:
    """Whether a query's first k windows include one that overlaps the moment. Empty without a pre-filter."""
    kept = [(predictions[query.id].windows or []) if query.id in predictions else [] for query in queries]
    if not (most := max(map(len, kept))):
        return {}
    touching = np.empty((len(queries), most), bool)
    for members, tables in _overlaps(queries, _filled(kept, most, (0, 0))):
        touching[members] = tables.any(2)
    return {f"window R{k}": 100.0 * touching[:, :k].max(1) for k in sorted({1, 5, 10, 30, 50, most}) if k <= most}


def _filled(rows: Sequence[Sequence[Sequence[float]]], length: int, filler: tuple[float, ...]) -> np.ndarray:
    """(rows, length, numbers), with `filler` after the end of each row."""
    filled = np.full((len(rows), length, len(filler)), filler, np.float64)
    given = np.fromiter(chain.from_iterable(chain.from_iterable(rows)), np.float64).reshape(-1, len(filler))
    filled[np.arange(length) < np.array([len(row) for row in rows])[:, None]] = given
    return filled


def _overlaps(queries: Sequence[Query], predicted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For the queries with each number of true spans: their places, and their (queries, predicted, true) IoUs."""
    counts = np.array([len(query.spans) for query in queries])
    for count in np.unique(counts):
        members = np.flatnonzero(counts == count)
        true = _filled([queries[member].spans for member in members.tolist()], count, (0, 0))
        yield members, iou(predicted[members, :, None, :2], true[:, None])
