"""From a recipe, queries and their features to a model folder."""

import hashlib
from contextlib import nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from timespot.core.errors import TimespotError, UsageError
from timespot.core.progress import Progress, silent
from timespot.core.spans import Span
from timespot.research.datasets.query import Query
from timespot.research.evaluation.metrics import PROTOCOLS, score
from timespot.research.methods.trainable import Trainable
from timespot.research.training.loop import Run
from timespot.research.training.processes import Processes, start_accelerator
from timespot.research.training.recipe import Recipe
from timespot.research.training.starting import Corpus, build
from timespot.research.training.validation import Validation


def fit(
    recipe: Recipe,
    corpus: Corpus,
    out: Path,
    seed: int,
    progress: Progress = silent,
    *,
    init: Trainable | None = None,
    force: bool = False,
) -> None:
    """`init` is a model to start from. Without `force`, a finished model in `out` is copied aside first."""
    if seed < 0:
        raise UsageError(f"The seed must not be negative, but is {seed}.")
    probe = Query("", "", "", (Span(0, 1),))
    if unknown := set(recipe.train.select) - score([probe], {}, PROTOCOLS[recipe.train.protocol]).keys():
        raise UsageError(f"train.select names {min(unknown)}, which the {recipe.train.protocol} protocol lacks.")
    accelerator = start_accelerator()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".lock", timeout=0) if accelerator.is_main_process else nullcontext():
            model, data = build(recipe, corpus, seed, init)
            validation = Validation(model, corpus.val, corpus.load, recipe.train, Processes.of(accelerator), out)
            record = {"recipe": recipe.model_dump(exclude={"model"}), "seed": seed, "queries": len(data.examples)}
            record |= {"processes": accelerator.num_processes} | ({"init": init.identity} if init else {})
            described = recipe, seed, accelerator.num_processes, corpus.train, corpus.val, model.shape

            def keep(metrics: dict[str, float], is_first: bool) -> None:
                model.threshold = validation.threshold
                model.save(out, recipe.method, record | {"best": metrics}, force=force or not is_first)

            digest = hashlib.sha256((repr(described) + (init.identity if init else "")).encode()).hexdigest()
            run = Run(accelerator, model, data, recipe.train, seed, out, digest, validation, keep, progress, bool(init))
            run.fit()
    except Timeout as error:
        raise TimespotError(f"Another run is training into {out}.") from error
