"""Scoring prediction files against annotations, and comparing them."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import Files, PathLike, as_paths
from timespot.research.datasets import Query, read_annotations
from timespot.research.evaluation.bootstrap import intervals
from timespot.research.evaluation.metrics import (
    PROTOCOLS,
    Figures,
    ProtocolName,
    per_query,
    prefilter_recall,
    ranked_moments,
)
from timespot.research.evaluation.plot import plot_extremes
from timespot.research.evaluation.predictions import check_ids, read_predictions
from timespot.research.evaluation.scores import GroupScores, Scores

log = logging.getLogger(__name__)

_WORDS = (("1-5 words", 0, 5), ("6-10 words", 5, 10), ("11-15 words", 10, 15), ("over 15 words", 15, math.inf))
_LENGTHS = (("short (0-10 s)", -1, 10), ("middle (10-30 s)", 10, 30), ("long (over 30 s)", 30, math.inf))


class _Group(NamedTuple):
    by: str
    name: str
    members: list[int]
    """Its queries' places among all."""
    relabelled: list[Query] | None = None
    """Those queries, if the group scores them against other spans."""


@naming_wrong_types
def evaluate(
    predictions: PathLike,
    annotations: Files,
    *,
    split: str | None = None,
    protocol: ProtocolName = "ego4d",
    seed: int = 0,
    plot: PathLike | None = None,
    force: bool = False,
) -> Scores:
    """Score predictions; a missing one is a miss.

    Args:
        predictions: A file that `predict` wrote, an Ego4D or QVHighlights submission, or CONE's predictions for MAD.
        annotations: One or more files, in any format that the manual lists.
        split: Score only this one, such as "test".
        protocol: Whose metrics and IoU rule to use: "ego4d", "climer", "qvhighlights" or "mad".
        seed: Of the resampling that gives the intervals.
        plot: A picture to draw, of the best and worst queries.
        force: Replace `plot` whatever it holds.
    """
    return _scored([Path(predictions)], annotations, split, protocol, seed, plot, force)[0]


@naming_wrong_types
def evaluate_many(
    predictions: Files, annotations: Files, *, split: str | None = None, protocol: ProtocolName = "ego4d", seed: int = 0
) -> list[Scores]:
    """Score several files of predictions on the same queries, and compare each with the first.

    The arguments are those of `evaluate`.

    Returns:
        Each file's scores, in the order given. All but the first have `differences` and `difference_intervals`.
    """
    if not (paths := as_paths(predictions)):
        raise UsageError("Give at least one file of predictions.")
    return _scored(paths, annotations, split, protocol, seed)


def _scored(
    paths: list[Path],
    annotations: Files,
    split: str | None,
    protocol: str,
    seed: int,
    plot: PathLike | None = None,
    force: bool = False,
) -> list[Scores]:
    if protocol not in PROTOCOLS:
        raise UsageError(f"There is no protocol {protocol!r}. The protocols are: {', '.join(PROTOCOLS)}.")
    if seed < 0:
        raise UsageError(f"The seed must not be negative, but is {seed}.")
    queries, known = _labelled(annotations, split)
    groups = _groups(queries)
    missing, figures = zip(*(_read(p, queries, known, groups, protocol, plot, force) for p in paths), strict=True)
    videos = np.unique([query.source_video or query.video for query in queries], return_inverse=True)[1]
    members = [list(range(len(queries))), *(group.members for group in groups)]
    compared = [_compared(files, videos[own], seed) for own, *files in zip(members, *figures, strict=True)]
    results = []
    for path, count, whole, *parts in zip(paths, missing, *compared, strict=True):
        breakdowns: dict[str, dict[str, GroupScores]] = {"query length": {}, "moment length": {}, "template": {}}
        for group, part in zip(groups, parts, strict=True):
            breakdowns[group.by][group.name] = part
        named = breakdowns["moment length"] | breakdowns["template"]
        plain = {name: {"queries": part.queries} | part.metrics for name, part in named.items()}
        results.append(
            Scores(protocol, missing=count, groups=plain, file=str(path), breakdowns=breakdowns, **vars(whole))
        )
    return results


def _labelled(annotations: Files, split: str | None) -> tuple[list[Query], set[str]]:
    """The queries that can be scored, and the ids of all."""
    read = read_annotations(annotations, split, clamp=False)
    if not (queries := [query for query in read.queries if query.spans]):
        raise TimespotError("These annotations have no labelled spans to score against.")
    if len(queries) < len(read.queries):
        log.warning("%d queries have no labelled span and are not scored.", len(read.queries) - len(queries))
    check_ids(queries)
    return queries, {query.id for query in read.queries + read.blank}


def _groups(queries: list[Query]) -> list[_Group]:
    """As in QVHighlights, a group of moment lengths keeps only the true spans in its range."""
    words, groups = np.array([len(query.text.split()) for query in queries]), []
    for name, low, high in _WORDS:
        groups.append(_Group("query length", name, np.flatnonzero((low < words) & (words <= high)).tolist()))
    for name, low, high in _LENGTHS:
        kept = {
            number: query if len(spans) == len(query.spans) else replace(query, spans=spans)
            for number, query in enumerate(queries)
            if (spans := tuple(span for span in query.spans if low < span.length <= high))
        }
        groups.append(_Group("moment length", name, list(kept), list(kept.values())))
    templates: dict[str, list[int]] = {}
    for number, query in enumerate(queries):
        if query.template:
            templates.setdefault(query.template, []).append(number)
    groups += [_Group("template", name, members) for name, members in sorted(templates.items())]
    return [group for group in groups if group.members]


def _read(
    path: Path,
    queries: list[Query],
    known: set[str],
    groups: list[_Group],
    protocol: str,
    plot: PathLike | None,
    force: bool,
) -> tuple[int, list[Figures]]:
    """How many queries a file leaves out; and its figures for all queries, then for each group."""
    found, rules = read_predictions(path), PROTOCOLS[protocol]
    if missing := sum(query.id not in found for query in queries):
        message = "%s: %d of %d queries have no prediction and count as misses. Right --split?"
        log.warning(message, path, missing, len(queries))
    if unknown := found.keys() - known:
        log.warning("%s: %d predictions answer no query here, such as %r.", path, len(unknown), min(unknown))
    moments = ranked_moments(queries, found, rules)
    figures = per_query(queries, moments, rules)
    if plot is not None:
        plot_extremes(queries, found, figures["mIoU"] / 100, Path(plot), force)
    parts = [
        per_query(group.relabelled, moments[group.members], rules)
        if group.relabelled
        else {name: values[group.members] for name, values in figures.items()}
        for group in groups
    ]
    return missing, [figures | prefilter_recall(queries, found), *parts]


def _compared(files: Sequence[Figures], videos: np.ndarray, seed: int) -> list[GroupScores]:
    """One group's scores in each file."""
    first = files[0]
    gains = [{name: values - first[name] for name, values in own.items() if name in first} for own in files[1:]]
    tables = [*files, {}, *gains]
    bounds = intervals(np.column_stack([values for table in tables for values in table.values()]), videos, seed)
    pairs = map(tuple, [] if bounds is None else bounds.tolist())
    means = [{name: float(values.mean()) for name, values in table.items()} for table in tables]
    ranges = [dict(zip(table, pairs, strict=False)) for table in tables]  # each takes as many as it has metrics
    counts, gain = (len(videos), len(np.unique(videos))), len(files)
    return [GroupScores(*counts, means[n], ranges[n], means[gain + n], ranges[gain + n]) for n in range(len(files))]
