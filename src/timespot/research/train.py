"""Converting annotations, and training on stored features."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError, require
from timespot.core.files import Files, PathLike, as_paths, write_jsonl
from timespot.core.model_folder import check_destination
from timespot.core.outputs import Output, has_content
from timespot.core.progress import Progress, silent
from timespot.research.datasets.annotations import read_annotations
from timespot.research.datasets.features import FeatureStore
from timespot.research.datasets.formats import MadSpans
from timespot.research.datasets.splits import distinct_only, split_by_video
from timespot.research.methods.training_videos import Storage
from timespot.search.models import LoadedModel, Model, grounder_for, load_model

if TYPE_CHECKING:
    from timespot.research.methods.trainable import Trainable

log = logging.getLogger(__name__)

_VAL_SHARE = 0.15


@naming_wrong_types
def convert(
    annotations: Files,
    out: PathLike,
    *,
    hold_out: tuple[float, float] | None = None,
    distinct: bool = False,
    mad_spans: MadSpans | None = None,
    force: bool = False,
) -> int:
    """Write annotations as native JSON Lines, and return how many.

    Args:
        annotations: One or more files, in any format that the manual lists.
        out: The .jsonl file.
        hold_out: The shares of the videos that become val and test.
        distinct: Drop val and test sentences that have an equivalent in their video, as the CliMer paper does.
        mad_spans: Which of MAD's spans to keep: "ext_timestamps", the default, or "timestamps", which CONE uses.
        force: Replace `out` whatever it holds.
    """
    if mad_spans not in (None, *get_args(MadSpans)):
        raise UsageError(f"MAD's spans are {' or '.join(get_args(MadSpans))}, not {mad_spans!r}.")
    output, annotations = Output(Path(out), "convert", force), as_paths(annotations)
    output.check(annotations)
    read = read_annotations(annotations, mad_spans=mad_spans)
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
    init: PathLike | Model | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Model:
    """Train on the train split, keep the checkpoint that is best on val, and resume if `out` holds an unfinished run.

    Args:
        recipe: A built-in one, such as "spotter" or "cone-ego4d", or a TOML file.
        annotations: One or more files, in any format that the manual lists.
        features: A folder, HDF5 file or LMDB of the videos' features.
        out: The model folder to write. A finished model there is first copied to a folder beside it.
        stride: Seconds per row, for features that do not record it.
        seed: The same one gives the same model on the same machine.
        settings: Changes to the recipe, such as {"train.epochs": 5}.
        init: A trained model of the same method to start from, such as one pre-trained on narrations. The size of
            its network and its text model are kept.
        force: Replace whatever is in `out`, and keep no copy.
        progress: Called with what is being done, the epochs done, and their total.

    Returns:
        The model that was best on val.
    """
    from timespot.research.training.fit import fit
    from timespot.research.training.recipe import load_recipe
    from timespot.research.training.starting import Corpus

    require("torch", "train")
    check_destination(Path(out))
    chosen, store = load_recipe(recipe, settings), FeatureStore(Path(features), stride)
    start = None if init is None else _starting_point(load_model(init), chosen.method, store, Path(out))
    queries = [query for query in read_annotations(annotations).queries if query.split in ("train", "val", None)]
    if not any(query.split == "val" for query in queries) and len({query.video for query in queries}) > 1:
        log.warning("There is no val split, so %.0f%% of the training videos are held out as one.", 100 * _VAL_SHARE)
        queries = split_by_video(queries, _VAL_SHARE, 0)
    training, val = [q for q in queries if q.split != "val"], [q for q in queries if q.split == "val"]
    corpus = Corpus(training, val, store.features, store.encoder, Storage(store.reader, Path(out)))
    fit(chosen, corpus, Path(out), seed, progress, init=start, force=force)
    return load_model(Path(out))


def _starting_point(model: Model, method: str, store: FeatureStore, out: Path) -> "Trainable":
    from timespot.research.methods.trainable import method_class

    if not isinstance(model, LoadedModel) or not isinstance(model.grounder, method_class(method)):
        raise UsageError(f"The recipe can only start from a {method} model that train wrote, and {model.name} is none.")
    if Path(model.name).resolve() == out.resolve():
        raise UsageError(f"{out} is the model to start from. Give another --out, so that a stopped run can resume.")
    grounder_for(model, store.encoder, store.stride, store.path)
    return model.grounder
