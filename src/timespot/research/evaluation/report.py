"""Scoring a prediction file against annotations."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.research.datasets.annotations import read_annotations
from timespot.research.datasets.query import Query
from timespot.research.evaluation.metrics import PROTOCOLS, ProtocolName, prefilter_recall, score
from timespot.research.evaluation.predictions import Prediction, read_predictions

log = logging.getLogger(__name__)

_LENGTHS = (("short (0-10 s)", -1, 10), ("middle (10-30 s)", 10, 30), ("long (over 30 s)", 30, float("inf")))


@dataclass(frozen=True)
class Scores:
    """What `evaluate` found.

    Attributes:
        protocol: The one that was used.
        queries: How many were scored.
        missing: How many of those had no prediction.
        metrics: In percent, by names such as "R1@0.5" and "mIoU".
        groups: For each range of moment lengths and each query template, its own `queries` and metrics.
    """

    protocol: str
    queries: int
    missing: int
    metrics: dict[str, float]
    groups: dict[str, dict[str, float]]


@naming_wrong_types
def evaluate(
    predictions: PathLike,
    annotations: PathLike | Iterable[PathLike],
    *,
    split: str | None = None,
    protocol: ProtocolName = "ego4d",
    plot: PathLike | None = None,
    force: bool = False,
) -> Scores:
    """Score predictions; a missing one is a miss.

    Args:
        predictions: A file that `predict` wrote, an Ego4D or QVHighlights submission, or CONE's predictions for MAD.
        annotations: One or more files, in any format that the manual lists.
        split: Score only this one, such as "test".
        protocol: Whose metrics and IoU rule to use: "ego4d", "climer", "qvhighlights" or "mad".
        plot: A picture to draw, of the best and worst queries.
        force: Replace `plot` whatever it holds.
    """
    if protocol not in PROTOCOLS:
        raise UsageError(f"There is no protocol {protocol!r}. The protocols are: {', '.join(PROTOCOLS)}.")
    picture = None
    if plot is not None:
        from timespot.exporting.figures import plot_output  # loads Matplotlib

        picture = plot_output(Path(plot), force)
    read = read_annotations(annotations, split, clamp=False)
    queries, found = [query for query in read.queries if query.spans], read_predictions(Path(predictions))
    if not queries:
        raise TimespotError("These annotations have no labelled spans to score against.")
    if len(queries) < len(read.queries):
        log.warning("%d queries have no labelled span and are not scored.", len(read.queries) - len(queries))
    check_ids(queries)
    missing = sum(query.id not in found for query in queries)
    if missing:
        log.warning("%d of %d queries have no prediction and count as misses. Right --split?", missing, len(queries))
    if unknown := found.keys() - {query.id for query in read.queries + read.blank}:
        log.warning("%d predictions answer no query here, such as %r.", len(unknown), min(unknown))
    if picture:
        from timespot.research.evaluation.plot import plot_queries

        with picture.writing() as target:
            plot_queries(queries, found, target)
    metrics = score(queries, found, PROTOCOLS[protocol]) | prefilter_recall(queries, found)
    return Scores(protocol, len(queries), missing, metrics, _groups(queries, found, protocol))


def check_ids(queries: Sequence[Query]) -> None:
    """Predictions are matched by id, so ids must not repeat."""
    ((commonest, count),) = Counter(query.id for query in queries).most_common(1)
    if count > 1:
        raise TimespotError(f"{count} queries have the id {commonest!r}. Choose one split, or make the ids unique.")


def _groups(queries: list[Query], found: Mapping[str, Prediction], protocol: str) -> dict[str, dict[str, float]]:
    """As in QVHighlights, a length group keeps only the true spans in its range."""
    groups = defaultdict(list)
    for label, low, high in _LENGTHS:
        for query in queries:
            if spans := tuple(span for span in query.spans if low < span.length <= high):
                groups[label].append(replace(query, spans=spans))
    for query in queries:
        if query.template:
            groups[query.template].append(query)
    return {name: {"queries": len(group)} | score(group, found, PROTOCOLS[protocol]) for name, group in groups.items()}
