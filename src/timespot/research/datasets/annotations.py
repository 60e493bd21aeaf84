"""Annotation files to checked queries, with an account of every row dropped or clamped."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from timespot.core.errors import TimespotError
from timespot.core.files import Files, as_paths, read_text
from timespot.core.sentences import MAX_SENTENCE, clean_sentence
from timespot.core.spans import Span
from timespot.research.datasets.formats import MadSpans, parse_queries
from timespot.research.datasets.query import Query, grouped

log = logging.getLogger(__name__)

_SPLITS = {"train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


class Annotations(NamedTuple):
    queries: list[Query]
    blank: list[Query]
    """Queries without text. Nothing can answer them, but a submission must list them."""


def read_annotations(
    files: Files, split: str | None = None, clamp: bool = True, mad_spans: MadSpans | None = None
) -> Annotations:
    """Read files in any known format. Scoring passes `clamp=False`: the official evaluators take labels as they are."""
    paths = as_paths(files)
    result, changes = Annotations([], []), Counter[str]()
    seen: dict[tuple[str, str], Query] = {}
    every = [(path, query) for path in paths for query in _read(path, mad_spans)]
    if split is not None:
        split = _SPLITS.get(split.lower(), split)
        if not any(query.split == split for _, query in every):
            known = ", ".join(sorted({query.split or "(none)" for _, query in every}))
            raise TimespotError(f"No query is in the split {split!r}. The splits are: {known}.")
    for path, query in sorted(every, key=lambda item: item[1].split == "test"):  # CliMer's test file repeats its val
        earlier = seen.setdefault((query.video, query.id), query)
        if earlier is not query and replace(earlier, split=query.split) != query:
            raise TimespotError(f"{path}: two different queries have the id {query.id!r}.")
        if split is not None and query.split != split:
            continue
        if earlier is not query:
            changes["dropped: listed twice"] += 1
        elif not query.text.strip():
            result.blank.append(query)
            changes["dropped: no text"] += 1
        elif checked := _checked(query, changes, clamp):
            result.queries.append(checked)
    for reason, count in changes.items():
        log.warning("%s: %d of %d rows %s.", ", ".join(path.name for path in paths), count, len(every), reason)
    _warn_of_shared_videos(result.queries)
    return result


def _read(path: Path, mad_spans: MadSpans | None) -> Iterator[Query]:
    """A row without a split takes the one in its file's name, and one without an id is numbered by video and split."""
    named = next((_SPLITS[word] for word in re.findall(r"[a-z]+", path.stem.lower()) if word in _SPLITS), None)
    named = "test" if path.stem == "val_2" else named  # by custom, in ActivityNet
    seen: Counter[str] = Counter()
    for query in parse_queries(read_text(path), path, mad_spans):
        split = _SPLITS.get(query.split.lower(), query.split) if query.split else named
        prefix = "_".join(filter(None, (query.video, split)))
        yield replace(query, id=query.id or f"{prefix}_{seen[prefix]}", split=split)
        seen[prefix] += 1


def _checked(query: Query, changes: Counter[str], clamp: bool) -> Query | None:
    limit = query.duration if clamp and query.duration is not None else float("inf")
    problems = {
        "the sentence is too long": len(query.text) > MAX_SENTENCE,
        "the span ends before it starts": any(span.end < span.start for span in query.spans),
        "the span lies outside its video": clamp and any(s.start >= limit or s.end < 0 for s in query.spans),
    }
    for problem, present in problems.items():
        if present:
            changes[f"dropped: {problem}"] += 1
            return None
    query = replace(query, text=clean_sentence(query.text))
    if not clamp:
        return query
    spans = tuple(Span(max(span.start, 0.0), min(span.end, limit)) for span in query.spans)
    timestamp = None if query.timestamp is None else min(max(query.timestamp, 0.0), limit)
    if spans != query.spans:
        changes["clamped: the span overruns its video"] += 1
    if timestamp != query.timestamp:
        changes["clamped: the timestamp lies outside its video"] += 1
    return replace(query, spans=spans, timestamp=timestamp)


def _warn_of_shared_videos(queries: list[Query]) -> None:
    videos = {split: {q.source_video or q.video for q in own} for split, own in grouped(queries, "split").items()}
    for first, second in combinations(filter(None, videos), 2):
        if shared := videos[first] & videos[second]:
            log.warning("The %s and %s splits share %d videos, such as %s.", first, second, len(shared), min(shared))
