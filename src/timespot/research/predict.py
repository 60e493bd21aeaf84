"""Answering every query of an annotation file."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import Files, PathLike, as_paths
from timespot.core.grounder import Grounder
from timespot.core.outputs import Output
from timespot.core.progress import Progress, silent
from timespot.core.rows import Features
from timespot.index.feature_folders.extract import extract
from timespot.media.discovery.names import VideoNames
from timespot.media.discovery.walk import find_videos
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.research.datasets.annotations import read_annotations
from timespot.research.datasets.features import FeatureStore
from timespot.research.datasets.query import Query
from timespot.research.datasets.spool import QueryTexts
from timespot.research.evaluation.answering import answer_queries
from timespot.research.evaluation.predictions import Format, ego4d_key, write_predictions
from timespot.research.evaluation.report import check_ids
from timespot.research.methods.chance import Chance
from timespot.research.training.processes import Processes, is_launched, start_accelerator
from timespot.search.models import LoadedModel, Model, grounder_for, load_model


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
        stride: Seconds per row, for features that do not record it.
        videos: A folder of video files, in place of `features`.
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
    processes = _sharing(Path(out)) if distributed and is_launched() else Processes()  # also picks this one's GPU
    loaded, read = _loaded(model, settings), read_annotations(annotations, split, clamp=False)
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
        usable = processes.share(queries)
        if videos is not None and usable:
            grounder, load, usable = _from_videos(loaded, usable, Path(videos), Path(scratch), progress)
        elif features is not None:
            store = FeatureStore(Path(features), stride)
            grounder, load = grounder_for(loaded, store.encoder, store.stride, features), store.features
        elif usable:
            grounder, load = grounder_for(loaded, None, None, None), partial(_timeline_only, stride=stride)
        own = []
        for prediction in (
            answer_queries(grounder, usable, QueryTexts(grounder.text, usable), load, top) if usable else ()
        ):
            own.append(prediction)
            progress("Predicting", len(own), len(usable))
    by_id = {prediction.id: prediction for prediction in processes.gathered(own)}
    found = [by_id[query.id] for query in queries if query.id in by_id]
    if processes.rank == 0:
        with output.writing(is_partial=len(found) < len(queries)) as target:
            write_predictions(target, found, queries + read.blank, format)
    processes.gathered([])  # no process goes on before the file is there
    if len(found) < len(queries):
        raise TimespotError(f"{len(queries) - len(found)} queries are unanswered: their videos could not be read.")
    return len(found)


def _sharing(out: Path) -> Processes:
    """Processes that were given different files to write are not doing one job, and each works alone."""
    processes = Processes.of(start_accelerator())
    return processes if len(set(processes.gathered([out.absolute()]))) == 1 else Processes()


def _loaded(model: PathLike | Model, settings: Mapping[str, Any] | None) -> Model:
    if not settings:
        return load_model(model)
    from timespot.research.training.adjusting import adjusted

    return adjusted(load_model(model), settings)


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
