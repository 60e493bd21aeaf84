"""A grounder's answers to queries, and their files: our own, and the Ego4D and QVHighlights submissions."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.files import read_text, write_bytes, write_jsonl
from timespot.core.grounder import Answer, Grounder, assign
from timespot.core.rows import Features
from timespot.notes.records import Row, json_values, name, parse_rows
from timespot.research.datasets import Query, QueryTexts, grouped

Format = Literal["native", "ego4d", "qvhighlights"]
_BATCH = 32  # sentences that are answered together


@dataclass(frozen=True)
class Prediction:
    id: str
    video: str
    moments: list[tuple[float, float, float]]
    """(start, end, score), best first."""
    windows: list[tuple[float, float]] | None = None
    """What the method's pre-filter kept, best first."""


def answer_queries(
    grounder: Grounder, queries: Sequence[Query], texts: QueryTexts, load: Callable[[Query], Features], top: int
) -> Iterator[Prediction]:
    """One prediction per query, in no set order. Only one video, with its sentences, is in memory at a time."""
    for asked in grouped(queries, "video").values():
        assigned = defaultdict(list)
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


def check_ids(queries: Sequence[Query]) -> None:
    """Predictions are matched by id, so ids must not repeat."""
    ((commonest, count),) = Counter(query.id for query in queries).most_common(1)
    if count > 1:
        raise TimespotError(f"{count} queries have the id {commonest!r}. Choose one split, or make the ids unique.")


def read_predictions(path: Path) -> dict[str, Prediction]:
    """By query id. Reads our own lines, QVHighlights' and CONE's, and Ego4D submissions."""
    rows = json_values(read_text(path), path)
    if len(rows) == 1 and isinstance(rows[0][1], dict) and isinstance(rows[0][1].get("results"), list):
        rows = list(enumerate(rows[0][1]["results"], start=1))
    predictions: dict[str, Prediction] = {}
    for prediction in parse_rows(rows, _parse, path):
        if predictions.setdefault(prediction.id, prediction) != prediction:
            raise TimespotError(f"{path} has two different predictions for the query {prediction.id!r}.")
    if not predictions:
        raise TimespotError(f"{path} holds no predictions.")
    return predictions


def _parse(row: Row) -> Prediction:
    if "annotation_uid" in row:
        key, video, spans = f"{row['annotation_uid']}_{row['query_idx']}", row["clip_uid"], row["predicted_times"]
    elif "qid" in row:
        key, video, spans = row["qid"], row.get("vid"), row["pred_relevant_windows"]
    elif "query_id" in row:
        key, video, spans = row["query_id"], None, row["predicted_times"]
    else:
        key, video, spans = row["id"], row.get("video"), row["moments"]
    windows = [_moment(window)[:2] for window in row["windows"]] if row.get("windows") else None
    return Prediction(name(key), "" if video in (None, "") else name(video), [*map(_moment, spans)], windows)


def _moment(span: Any) -> tuple[float, float, float]:
    try:
        is_sound = isinstance(span, list) and len(span) > 1 and math.isfinite(sum(map(float, span)))
    except (TypeError, ValueError):
        is_sound = False
    if not is_sound:
        raise ValueError(f"{span!r} is not [start, end] or [start, end, score].")
    return float(span[0]), float(span[1]), float(span[-1]) if len(span) > 2 else 0.0


def write_predictions(path: Path, predictions: Iterable[Prediction], queries: Sequence[Query], form: Format) -> None:
    """A submission lists every query; one without a prediction gets its whole video."""
    by_id = {prediction.id: prediction for prediction in predictions}
    if form == "native":
        write_jsonl(path, ({k: v for k, v in vars(p).items() if v is not None} for p in by_id.values()))
        return
    moments = [by_id[q.id].moments if q.id in by_id else [(0.0, q.duration or 1.0, 0.0)] for q in queries]
    if form == "qvhighlights":
        write_jsonl(path, map(_qvhighlights_row, queries, moments))
        return
    results = list(map(_ego4d_row, queries, moments))
    write_bytes(path, json.dumps({"version": "1.0", "challenge": "ego4d_nlq_challenge", "results": results}).encode())


def ego4d_key(query: Query) -> tuple[str, int]:
    annotation, _, position = query.id.rpartition("_")
    if not annotation or not position.isdecimal():
        raise TimespotError(f"An Ego4D submission needs NLQ annotations; the id {query.id!r} is not ANNOTATION_INDEX.")
    return annotation, int(position)


def _ego4d_row(query: Query, moments: list[tuple[float, float, float]]) -> Row:
    annotation, position = ego4d_key(query)
    times = [moment[:2] for moment in moments]
    return {"clip_uid": query.video, "annotation_uid": annotation, "query_idx": position, "predicted_times": times}


def _qvhighlights_row(query: Query, moments: list[tuple[float, float, float]]) -> Row:
    qid = int(query.id) if query.id.isdecimal() and str(int(query.id)) == query.id else query.id
    return {"qid": qid, "query": query.text, "vid": query.video, "pred_relevant_windows": moments}
