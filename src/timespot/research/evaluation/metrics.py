"""The benchmarks' metrics, each by its official rule. Everything is in percent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from timespot.core.spans import iou
from timespot.research.datasets import Query
from timespot.research.evaluation.predictions import Prediction

ProtocolName = Literal["ego4d", "climer", "qvhighlights", "mad"]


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


def overlaps(query: Query, prediction: Prediction | None) -> np.ndarray:
    """The (predicted, true) IoUs."""
    predicted = np.array(prediction.moments if prediction else []).reshape(-1, 3)
    return iou(predicted[:, None, :2], np.array(query.spans)[None])


def score(queries: Sequence[Query], predictions: Mapping[str, Prediction], protocol: Protocol) -> dict[str, float]:
    """A query without a prediction is a miss."""
    tables = [overlaps(query, predictions.get(query.id)) for query in queries]
    metrics: dict[str, Any] = {}
    for rank in protocol.ranks:
        best = np.array([table[:rank].max(initial=0) for table in tables])
        for threshold in protocol.thresholds:
            metrics[f"R{rank}@{threshold:g}"] = np.mean(best >= threshold if protocol.inclusive else best > threshold)
    if protocol.mean_recall:
        metrics["mR"] = np.mean(list(metrics.values()))
    metrics["mIoU"] = np.mean([table[:1].max(initial=0) for table in tables])
    if protocol.average_precision:
        pairs = [(t, predictions[query.id]) for t, query in zip(tables, queries, strict=True) if len(t)]
        ranked = [table[np.argsort([-m[2] for m in p.moments[:10]], kind="stable")] for table, p in pairs]
        means = {t: sum(average_precision(table, t) for table in ranked) / len(queries) for t in protocol.thresholds}
        metrics |= {f"mAP@{threshold:g}": mean for threshold, mean in means.items()}
        metrics["mAP"] = np.mean(list(means.values()))
    return {name: 100 * float(value) for name, value in metrics.items()}


def average_precision(table: np.ndarray, threshold: float) -> float:
    """Each ranked span claims the unclaimed true window that it fits best, if it fits well enough."""
    unclaimed, hits = np.ones(table.shape[1], bool), np.zeros(len(table))
    for rank, fits in enumerate(table):
        best = np.where(unclaimed, fits, -1).argmax()
        if unclaimed[best] and fits[best] >= threshold:
            unclaimed[best], hits[rank] = False, 1
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float((np.maximum.accumulate(precision[::-1])[::-1] * hits).sum() / table.shape[1])


def prefilter_recall(queries: Sequence[Query], predictions: Mapping[str, Prediction]) -> dict[str, float]:
    """The share of queries whose first k windows include one that overlaps the moment. Empty without a pre-filter."""
    kept = [(query, predictions[query.id].windows) for query in queries if query.id in predictions]
    tables = [iou(np.array(windows)[:, None], np.array(query.spans)[None]) for query, windows in kept if windows]
    most = max(map(len, tables), default=0)
    ranks = sorted({k for k in (1, 5, 10, 30, 50, most) if 0 < k <= most})
    return {f"window R{k}": 100 * sum(bool(table[:k].any()) for table in tables) / len(queries) for k in ranks}
