"""Converting annotations, training on stored features, and predicting."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from timespot.common.arguments import naming_wrong_types
from timespot.common.errors import TimespotError, UsageError
from timespot.common.files import PathLike, as_paths, write_jsonl
from timespot.common.progress import Progress, silent
from timespot.datasets.annotations import read_annotations
from timespot.datasets.features import FeatureStore
from timespot.datasets.query import Query
from timespot.datasets.splits import distinct_only, split_by_video
from timespot.encoders.spec import DEFAULT_ENCODER
from timespot.evaluation.outputs import predictions_output
from timespot.evaluation.predictions import Format, ego4d_key, write_predictions
from timespot.evaluation.report import check_ids
from timespot.grounders.base import Grounder
from timespot.grounders.chance import Chance
from timespot.grounders.models import LoadedModel, Model, grounder_for, load_model
from timespot.indexing.to_folder import extract
from timespot.media.discover import find_videos
from timespot.media.names import VideoNames
from timespot.media.overwrite import has_content
from timespot.timeline.rows import Features
from timespot.training.destination import check_model_folder
from timespot.training.inference import answer_queries, embed
from timespot.workflows.outputs import annotations_output

log = logging.getLogger(__name__)

Files = PathLike | Iterable[PathLike]
_VAL_SHARE = 0.15


@naming_wrong_types
def convert(
    annotations: Files,
    out: PathLike,
    *,
    hold_out: tuple[float, float] | None = None,
    distinct: bool = False,
    force: bool = False,
) -> int:
    """Write annotations as native JSON Lines, and return how many.

    `hold_out` gives those shares of the videos to val and test. `distinct` drops val and test sentences that have an
    equivalent in their video, as the CliMer paper does. `force` replaces `out` whatever it holds.
    """
    output, annotations = annotations_output(Path(out), force), as_paths(annotations)
    output.check(annotations)
    read = read_annotations(annotations)
    queries = read.queries + read.blank  # a submission made from the result must still list the blank ones
    if hold_out is not None:
        if min(hold_out) < 0 or sum(hold_out) >= 1:
            raise UsageError("The val and test shares must not be negative, and must leave something to train on.")
        queries = split_by_video(queries, *hold_out)
    if distinct:
        before, queries = len(queries), distinct_only(queries)
        log.warning("%d val and test rows dropped: an equivalent sentence is in the same video.", before - len(queries))
    if not queries and has_content(output.path):
        raise TimespotError(f"No query is left to write, so {out} is left as it was.")
    with output.writing() as target:
        write_jsonl(target, (query.to_json() for query in queries))
    return len(queries)


@naming_wrong_types
def train(
    recipe: PathLike,
    annotations: Files,
    features: PathLike,
    out: PathLike,
    *,
    stride: float | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Model:
    """Train on the train split, keep the checkpoint that is best on val, and resume if `out` holds an unfinished run.

    `settings` overrides the recipe, as in {"train.epochs": 5}. A finished model in `out` is kept in a folder beside it,
    unless `force` is given.
    """
    from timespot.training.fit import Corpus, fit
    from timespot.training.recipe import load_recipe

    check_model_folder(Path(out), "train", force)
    chosen, store = load_recipe(recipe, settings), FeatureStore(Path(features), stride)
    queries = [query for query in read_annotations(annotations).queries if query.split in ("train", "val", None)]
    if not any(query.split == "val" for query in queries) and len({query.video for query in queries}) > 1:
        log.warning("There is no val split, so %.0f%% of the training videos are held out as one.", 100 * _VAL_SHARE)
        queries = split_by_video(queries, _VAL_SHARE, 0)
    training, val = [q for q in queries if q.split != "val"], [q for q in queries if q.split == "val"]
    fit(chosen, Corpus(training, val, store.features, store.encoder), Path(out), seed, progress, keep_earlier=not force)
    return load_model(Path(out))


@naming_wrong_types
def predict(
    model: PathLike | Model,
    annotations: Files,
    out: PathLike,
    *,
    features: PathLike | None = None,
    stride: float | None = None,
    videos: PathLike | None = None,
    split: str | None = None,
    format: Format = "native",
    top: int = 10,
    force: bool = False,
    progress: Progress = silent,
) -> int:
    """Answer every query from stored `features` or raw `videos`, write the answers, and return how many.

    `force` replaces `out` whatever it holds.
    """
    if format not in get_args(Format) or top < 1:
        raise UsageError(f"The format is one of {', '.join(get_args(Format))}, and top is at least 1.")
    output, annotations = predictions_output(Path(out), "predict", force), as_paths(annotations)
    output.check([*annotations, features])
    loaded, read = load_model(model), read_annotations(annotations, split, clamp=False)
    queries = read.queries
    if not queries:
        raise TimespotError("These annotations hold no query.")
    check_ids(queries + read.blank)
    for query in queries if format == "ego4d" else ():
        ego4d_key(query)
    needs_no_features = isinstance(loaded, LoadedModel) and isinstance(loaded.grounder, Chance)
    if (features is None) == (videos is None) and not (features is None and needs_no_features):
        raise UsageError("Give either --features or --videos.")
    with tempfile.TemporaryDirectory() as scratch:
        usable = queries
        if videos is not None:
            grounder, load, usable = _from_videos(loaded, queries, Path(videos), Path(scratch), progress)
        elif features is not None:
            store = FeatureStore(Path(features), stride)
            grounder, load = grounder_for(loaded, store.encoder, store.stride, features), store.features
        else:
            grounder, load = grounder_for(loaded, None, None, None), partial(_timeline_only, stride=stride)
        found = answer_queries(grounder, usable, embed(grounder, usable), load, top, progress)
    with output.writing(is_partial=len(usable) < len(queries)) as target:
        write_predictions(target, found, queries + read.blank, format)
    if len(usable) < len(queries):
        raise TimespotError(f"{len(queries) - len(usable)} queries are unanswered: their videos could not be read.")
    return len(found)


def _from_videos(
    model: Model, queries: list[Query], folder: Path, scratch: Path, progress: Progress
) -> tuple[Grounder, Callable[[Query], Features], list[Query]]:
    """The grounder, a reader of the features extracted into `scratch`, and the queries whose videos were readable."""
    encoder, files = model.encoder or DEFAULT_ENCODER, _files_of(queries, folder)
    grounder = grounder_for(model, encoder, None, folder)
    done = set(extract(list(files.values()), scratch, encoder=encoder, progress=progress).done)
    if not done:
        raise TimespotError(f"None of the videos in {folder} could be read.")
    store = FeatureStore(scratch)

    def load(query: Query) -> Features:
        return store.features(replace(query, video=str(files[query.video]), duration=None))

    return grounder, load, [query for query in queries if str(files[query.video]) in done]


def _timeline_only(query: Query, stride: float | None) -> Features:
    if query.duration is None:
        raise TimespotError(f"The annotations give no duration for {query.video}, so give --features.")
    return Features(np.empty((1, 0)), stride or query.duration, query.duration)


def _files_of(queries: Sequence[Query], folder: Path) -> dict[str, Path]:
    names = dict.fromkeys(query.video for query in queries)
    given = [path for name in names for path in (folder / name, Path(name)) if path.is_file()]
    known = VideoNames(map(str, find_videos([folder, *given])), str(folder))
    return {name: Path(known.one(name, beside=folder.resolve())) for name in names}
