"""CONE's ensemble: where the models' first answers agree, their blend goes first."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike
from timespot.core.outputs import Output
from timespot.core.spans import nms
from timespot.research.datasets import read_annotations
from timespot.research.evaluation.predictions import Format, Prediction, read_predictions, write_predictions

log = logging.getLogger(__name__)

_NEAR, _FROM_EACH, _NMS, _KEPT = 2.0, 4, 0.5, 5
Ranked = Sequence[tuple[float, float, float]]


def combine(models: Sequence[Ranked]) -> list[tuple[float, float, float]]:
    """Five (start, end, score) spans from each model's ranked ones; the last is repeated if there are too few.

    Spans are ranked by their votes. A span's score is its members' sum, or the next span's score if that is higher.
    """
    voted = [_with_votes(spans[:_FROM_EACH]) for spans in models if spans]
    if not voted:
        return []
    firsts, blends = np.array(sorted((spans[0] for spans in voted), key=lambda span: span[0] + span[1])), []
    for cluster in np.split(firsts, np.flatnonzero(np.diff(firsts[:, :2].mean(1)) >= _NEAR) + 1):
        middle = cluster[(len(cluster) - 1) // 2 : len(cluster) // 2 + 1]
        bounds = (cluster[cluster[:, 3].argmax(), :2] + middle[middle[:, 3].argmax(), :2]) / 2
        blends.append([*bounds, *cluster[:, 2:].sum(0)])
    pool = np.concatenate([blends, *voted])
    best = pool[nms(pool[:, :2], pool[:, 3], _NMS, _KEPT)]
    best[:, 2] = np.maximum.accumulate(best[::-1, 2])[::-1]
    kept = [(start, end, score) for start, end, score, _ in best.tolist()]
    return kept + kept[-1:] * (_KEPT - len(kept))


def _with_votes(spans: Ranked) -> np.ndarray:
    """(n, 4) start, end, score and vote. In CONE a first span scores 1 to 2, so that any two that agree beat any one.

    Our own scores lie in [0, 1], and are moved up to that range.
    """
    table = np.array(spans, dtype=float)
    return np.column_stack([table, table[:, 2] + (table[:, 2].max() <= 1)])


@naming_wrong_types
def ensemble(
    predictions: Sequence[PathLike],
    out: PathLike,
    *,
    format: Format = "native",
    annotations: PathLike | None = None,
    force: bool = False,
) -> None:
    """Merge prediction files, matched by query id, into one, as CONE does. Where first answers agree, they lead.

    Args:
        predictions: Two or more files with scores, such as `predict` writes in the native format.
        out: The file to write.
        format: "native"; or "ego4d" or "qvhighlights" for a challenge submission.
        annotations: The queries that a submission must list.
        force: Replace `out` whatever it holds.
    """
    if format not in get_args(Format) or (format != "native" and annotations is None):
        raise UsageError("The format is native or, together with --annotations, ego4d or qvhighlights.")
    if len(predictions) < 2:
        raise UsageError("An ensemble needs at least two prediction files.")
    output = Output(Path(out), "ensemble", force)
    output.check([annotations, *predictions])
    files = [read_predictions(Path(path)) for path in predictions]
    ids = list(dict.fromkeys(key for file in files for key in file))
    for path, file in zip(predictions, files, strict=True):
        if not any(score for prediction in file.values() for _, _, score in prediction.moments):
            raise TimespotError(f"{path} has no scores. Predict in the native format, and give ensemble the --format.")
        if len(file) < len(ids):
            log.warning(
                "%s lacks %d of the %d queries; the other files answer them.", path, len(ids) - len(file), len(ids)
            )
    merged = []
    for key in ids:
        members = [file[key] for file in files if key in file]
        videos = {member.video for member in members} - {""}
        if len(videos) > 1:
            raise TimespotError(f"The files disagree on the video of the query {key!r}: {', '.join(sorted(videos))}.")
        merged.append(Prediction(key, min(videos, default=""), combine([member.moments for member in members])))
    queries, blank = ([], []) if annotations is None else read_annotations(annotations, clamp=False)
    with output.writing() as target:
        write_predictions(target, merged, queries + blank, format)
