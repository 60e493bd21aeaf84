"""Training on stored features, or on a library."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import UsageError, require
from timespot.core.files import Files, PathLike
from timespot.core.model_folder import CONFIG, check_destination, read_config
from timespot.core.progress import Progress, silent
from timespot.research.datasets import FeatureStore, Query, read_annotations
from timespot.research.datasets.query import split_by_video
from timespot.research.from_library import NotedLibrary
from timespot.research.training.processes import Processes
from timespot.search.models import Model, grounder_for, load_model
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

_VAL_SHARE, _HOLD_OUT = 0.15, 0.2


@naming_wrong_types
def train(
    recipe: PathLike,
    annotations: Files | None = None,
    features: PathLike | None = None,
    out: PathLike | None = None,
    *,
    library: PathLike | None = None,
    hold_out: float | None = None,
    encoder: str | None = None,
    stride: float | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    init: PathLike | Model | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Model:
    """Train on the train split, keep the checkpoint that is best on val, and resume if `out` holds an unfinished run.

    Without `annotations` and `features` it trains on a library's notes and narrations.

    Args:
        recipe: A built-in one, such as "spotter" or "cone-ego4d", or a TOML file.
        annotations: One or more files, in any format that the manual lists.
        features: A folder, HDF5 file or LMDB of the videos' features.
        out: The model folder to write. A finished model there is first copied to a folder beside it.
        library: A `Library` or its folder. By default the user's own.
        hold_out: The share of a library's notes, in whole videos, that is kept for the model's `comparison`. By
            default 0.2. With 0 it trains on all of them, and compares nothing.
        encoder: The one that made `features`, if they do not record it. The model then works on raw video too.
        stride: Seconds per row, for features that do not record it. By default, that of `init` or `encoder`.
        seed: The same one gives the same model on the same machine.
        settings: Changes to the recipe, such as {"train.epochs": 5}.
        init: A trained model of the same method to start from, such as one pre-trained on narrations. The size of
            its network and its text model are kept.
        force: Replace a model that is in `out`, and keep no copy.
        progress: Called with what is being done, the epochs done, and their total.

    Returns:
        The model that was best on val.
    """
    for package in ("torch", "accelerate", "tensorboard"):
        require(package, "train")
    from timespot.research.training.loop import fit
    from timespot.research.training.recipe import load_recipe
    from timespot.research.training.start import Job

    if seed < 0:
        raise UsageError(f"The seed must not be negative, but is {seed}.")
    if out is None:
        raise UsageError("Name the folder for the model, with --out.")
    check_destination(folder := Path(out))
    chosen, earlier = load_recipe(recipe, settings), None if init is None else load_model(init)
    noted = None
    if annotations is not None and features is not None and library is None and hold_out is None:
        store = FeatureStore(Path(features), stride, earlier, encoder)
    elif annotations is None and features is None and stride is None and encoder is None:
        noted = NotedLibrary(
            LibraryFolder(library), _HOLD_OUT if hold_out is None else hold_out, Path(earlier.name) if earlier else None
        )
        store = noted.store
    else:
        remedy = "--stride and --encoder go with the first, and --hold-out with the second."
        raise UsageError("Give either --annotations and --features, or --library.", remedy)
    start = _network_of(earlier, chosen.method, store, folder) if earlier else None
    queries = noted.queries() if noted else _with_val(_without_test(read_annotations(annotations or ()).queries))
    fit(Job(chosen, queries, store, folder, seed, start, force), progress)
    if noted:
        processes = Processes.writing(folder)
        if processes.rank == 0:
            noted.compare(folder, progress)
        processes.gathered([])  # no process goes on before the comparison is there
    return load_model(folder)


def _with_val(queries: list[Query]) -> list[Query]:
    if any(query.split == "val" for query in queries) or len({query.video for query in queries}) < 2:
        return queries
    log.warning("There is no val split, so %.0f%% of the training videos are held out as one.", 100 * _VAL_SHARE)
    return split_by_video(queries, _VAL_SHARE, 0)


def _without_test(queries: list[Query]) -> list[Query]:
    """Narrations come in no split and cover every video, so those of val and test videos are left out too."""
    held_out = {query.source_video or query.video for query in queries if query.split in ("val", "test")}
    usable = [query for query in queries if query.split in ("train", "val", None)]
    kept = [query for query in usable if query.split or query.spans or query.video not in held_out]
    if len(kept) < len(usable):
        log.info("%d narrations of val and test videos are not trained on.", len(usable) - len(kept))
    return kept


def _network_of(model: Model, method: str, store: FeatureStore, out: Path) -> Any:
    """Of the model that a run is to start from, if it suits."""
    if not Path(model.name, CONFIG).is_file() or read_config(Path(model.name)).get("method") != method:
        raise UsageError(f"The recipe can only start from a {method} model that train wrote, and {model.name} is none.")
    if Path(model.name).resolve() == out.resolve():
        raise UsageError(f"{out} is the model to start from. Give another --out, so that a stopped run can resume.")
    return grounder_for(model, store.encoder, store.stride, store.path)
