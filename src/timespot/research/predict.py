"""Answering every query of an annotation file."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import Files, PathLike, as_paths
from timespot.core.outputs import Output
from timespot.core.progress import Progress, silent
from timespot.core.rows import Features
from timespot.index.feature_folders.extract import extract
from timespot.media.discovery.names import VideoNames
from timespot.media.discovery.walk import look_through
from timespot.models.encoder.registry import recorded_name
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.research.datasets import FeatureStore, Query, QueryTexts, read_annotations
from timespot.research.evaluation.predictions import Format, answer_queries, check_ids, ego4d_key, write_predictions
from timespot.research.training.processes import Processes
from timespot.search.chance import Chance
from timespot.search.models import Model, grounder_for, load_model

Loader = Callable[[Query], Features]


@naming_wrong_types
def predict(
    model: PathLike | Model,
    annotations: Files,
    out: PathLike,
    *,
    features: PathLike | None = None,
    stride: float | None = None,
    videos: PathLike | None = None,
    encoder: str | None = None,
    split: str | None = None,
    format: Format = "native",
    top: int = 10,
    settings: Mapping[str, Any] | None = None,
    distributed: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> int:
    """Answer every query from stored `features` or raw `videos`, write the answers, and return how many.

    Args:
        model: A folder that `train` or `teach` wrote, a loaded model, "zero-shot", "random" or "random-unsorted".
        annotations: One or more files, in any format that the manual lists.
        out: The file to write.
        features: A folder, HDF5 file or LMDB of the videos' features.
        stride: Seconds per row, for features that do not record it. By default, that of the model's training.
        videos: A folder of video files, in place of `features`.
        encoder: The one that made `features`, if they do not record it; or the one for `videos`, if not the model's.
        split: Answer only this one, such as "test".
        format: "native"; or "ego4d" or "qvhighlights" for a challenge submission.
        top: Moments for each query, at most.
        settings: Changes to a trained model that need no new training, such as {"model.threshold": 0.6}, or
            {"data.sentences": "stored:PATH"} for text features that have moved.
        distributed: Share the videos among the processes of `accelerate launch`. All of them must make this call.
        force: Replace `out` whatever it holds.
        progress: Called with what is being done, how much is done, and the total.
    """
    if format not in get_args(Format) or top < 1:
        raise UsageError(f"The format is one of {', '.join(get_args(Format))}, and top is at least 1.")
    output, annotations = Output(Path(out), "predict", force), as_paths(annotations)
    output.check([*annotations, features])
    processes = Processes.writing(output.path) if distributed else Processes()  # also picks this one's GPU
    loaded, (queries, blank) = load_model(model), read_annotations(annotations, split, clamp=False)
    if (features is None) == (videos is None) and not (features is None and loaded.name in Chance.names):
        raise UsageError("Give either --features or --videos.")
    if not queries:
        raise TimespotError("These annotations hold no query.")
    check_ids(queries + blank)
    for query in queries if format == "ego4d" else ():
        ego4d_key(query)
    store = None if features is None else FeatureStore(Path(features), stride, loaded, encoder)
    encoder = store.encoder if store else recorded_name(encoder or loaded.encoder or DEFAULT_ENCODER)
    grounder = grounder_for(loaded, encoder, store.stride if store else None, features or videos)
    if settings:
        if not hasattr(grounder, "adjusted"):
            raise UsageError(f"Only a model that train wrote has settings, and {loaded.name} is none.")
        grounder = grounder.adjusted(settings)
    with tempfile.TemporaryDirectory() as scratch:
        own, answers = processes.share(queries), []
        load: Loader = store.features if store else partial(_timeline_only, stride=stride)
        if videos is not None and own:
            load, own = _extracted(own, Path(videos), encoder, stride or loaded.stride, Path(scratch), progress)
        for prediction in answer_queries(grounder, own, QueryTexts(grounder.text, own), load, top):
            answers.append(prediction)
            progress("Predicting", len(answers), len(own))
    by_id = {prediction.id: prediction for prediction in processes.gathered(answers)}
    found = [by_id[query.id] for query in queries if query.id in by_id]
    if processes.rank == 0:
        with output.writing(is_partial=len(found) < len(queries)) as target:
            write_predictions(target, found, queries + blank, format)
    processes.gathered([])  # no process goes on before the file is there
    if len(found) < len(queries):
        raise TimespotError(f"{len(queries) - len(found)} queries are unanswered: their videos could not be read.")
    return len(found)


def _extracted(
    queries: list[Query], folder: Path, encoder: str | None, stride: float | None, scratch: Path, progress: Progress
) -> tuple[Loader, list[Query]]:
    """A reader of the videos' features, which go into `scratch`, and the queries whose videos were readable."""
    names = dict.fromkeys(query.video for query in queries)
    given = [path for name in names for path in (folder / name, Path(name)) if path.is_file()]
    known = VideoNames(map(str, look_through([folder, *given], sounds=False).in_order()), str(folder))
    files = {name: str(known.one(name, beside=folder.resolve())) for name in names}
    done = set(extract(list(files.values()), scratch, encoder=encoder, stride=stride, progress=progress).done)
    if not done:
        raise TimespotError(f"None of the videos in {folder} could be read.")
    store, readable = FeatureStore(scratch), [query for query in queries if files[query.video] in done]
    return lambda query: store.features(replace(query, video=files[query.video], duration=None)), readable


def _timeline_only(query: Query, stride: float | None) -> Features:
    if query.duration is None:
        raise TimespotError(f"The annotations give no duration for {query.video}, so give --features.")
    return Features(np.empty((1, 0)), stride or query.duration, query.duration)
