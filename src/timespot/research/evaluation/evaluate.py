"""Scoring a prediction file against annotations."""

import logging
import textwrap
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import Files, PathLike
from timespot.research.datasets import Query, grouped, read_annotations
from timespot.research.evaluation.metrics import PROTOCOLS, ProtocolName, overlaps, prefilter_recall, score
from timespot.research.evaluation.predictions import Prediction, check_ids, read_predictions

log = logging.getLogger(__name__)

_LENGTHS = (("short (0-10 s)", -1, 10), ("middle (10-30 s)", 10, 30), ("long (over 30 s)", 30, float("inf")))
_PLOTTED = 6  # of the best queries, and of the worst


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
    annotations: Files,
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
    if plot is not None:
        _plot(queries, found, Path(plot), force)
    metrics = score(queries, found, PROTOCOLS[protocol]) | prefilter_recall(queries, found)
    return Scores(protocol, len(queries), missing, metrics, _groups(queries, found, protocol))


def _groups(queries: list[Query], found: Mapping[str, Prediction], protocol: str) -> dict[str, dict[str, float]]:
    """As in QVHighlights, a length group keeps only the true spans in its range."""
    groups = defaultdict(list)
    for label, low, high in _LENGTHS:
        for query in queries:
            if spans := tuple(span for span in query.spans if low < span.length <= high):
                groups[label].append(replace(query, spans=spans))
    groups |= {template: own for template, own in grouped(queries, "template").items() if template}
    return {name: {"queries": len(group)} | score(group, found, PROTOCOLS[protocol]) for name, group in groups.items()}


def _plot(queries: list[Query], predictions: Mapping[str, Prediction], path: Path, force: bool) -> None:
    from timespot.exporting.figures import ACCENT, new_figure, plot_output, save_figure  # loads Matplotlib

    output = plot_output(path, force)
    fits = {query.id: overlaps(query, predictions.get(query.id))[:1].max(initial=0) for query in queries}
    ranked = sorted(queries, key=lambda query: -fits[query.id])
    shown = ranked[:_PLOTTED] + ranked[_PLOTTED:][-_PLOTTED:]
    figure = new_figure(11, 0.8 * len(shown) + 0.8)
    figure.suptitle("Best and worst queries: true spans in green, the first prediction in blue, later ones paler")
    for axes, query in zip(figure.subplots(len(shown), 1, squeeze=False)[:, 0], shown, strict=True):
        axes.broken_barh([(span.start, span.length) for span in query.spans], (1, 1), color="#2e9e5b")
        moments = predictions[query.id].moments[:5] if query.id in predictions else []
        for rank, (start, end, _) in enumerate(moments):
            axes.broken_barh([(start, end - start)], (0, 0.9), color=ACCENT, alpha=0.2 if rank else 1)
        title = f"IoU {fits[query.id]:.2f}   {query.video}: {textwrap.shorten(query.text, 100)}"
        axes.set_title(title, loc="left", fontsize=9, parse_math=False)
        axes.set(xlim=(0, query.duration), yticks=[])
        axes.tick_params(labelsize=7)
    figure.supxlabel("seconds", fontsize=9)
    with output.writing() as target:
        save_figure(figure, target)
