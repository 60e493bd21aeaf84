"""Models by name or folder."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, require
from timespot.core.files import PathLike
from timespot.core.grounder import Grounder
from timespot.core.model_folder import damage_explained, read_config
from timespot.core.plugins import installed, plugin
from timespot.search.chance import Chance
from timespot.search.comparison import Comparison
from timespot.search.notes.taught import METHOD, Taught
from timespot.search.zero_shot.method import zero_shot

ZERO_SHOT = "zero-shot"


@dataclass(frozen=True)
class Model:
    """A way of finding moments, from `load_model`, `train` or `teach`."""

    name: str
    encoder: str | None = None
    """The encoder whose features it was trained on, if those recorded one."""
    comparison: Comparison | None = field(default=None, repr=False, kw_only=True)
    """How it did on videos that were held out, if it was trained on a library."""
    grounder: Grounder | None = field(default=None, repr=False)
    """None for zero-shot, whose grounder depends on the features. This and the rest are for the package's own use."""
    stride: float | None = field(default=None, repr=False)
    """Seconds per row in training; None if it suits any features."""
    taught: Taught | None = field(default=None, repr=False)


@naming_wrong_types
def load_model(model: "PathLike | Model" = ZERO_SHOT, *, seed: int = 0) -> Model:
    """A trained model's folder, "zero-shot", or "random" ("random-unsorted" for CliMer's rule), which uses `seed`."""
    if isinstance(model, Model):
        return model
    if model == ZERO_SHOT:
        return Model(ZERO_SHOT)
    if model in Chance.names:
        return Model(str(model), grounder=Chance(sort=model == "random", seed=seed))
    method = (config := read_config(Path(model))).get("method")
    if method == METHOD:
        notes = Taught.from_folder(Path(model))
        return Model(str(model), notes.encoder, notes, notes.stride, taught=notes)
    if method not in installed("method").names:
        raise TimespotError(f"The model {model} is damaged, or its method {method!r} is not installed.")
    require("torch", "train")
    trained = plugin("method", method).from_folder(Path(model))
    with damage_explained(Path(model)):
        comparison = Comparison(**config["comparison"]) if "comparison" in config else None
    return Model(str(model), trained.shape.encoder, trained, trained.shape.stride, comparison=comparison)


def grounder_for(model: Model, encoder: str | None, stride: float | None, source: object) -> Grounder:
    """The model's grounder, if it suits the features in `source`."""
    if model.grounder is None:
        if encoder is None:
            raise TimespotError(f"zero-shot needs features that record their encoder, and {source} does not.")
        return zero_shot(encoder)
    if model.stride is None:
        return model.grounder
    trained: Any = None if model.taught else model.grounder
    grounder = trained.for_encoder(encoder) if trained else model.grounder if model.encoder == encoder else None
    if grounder is None:
        known = model.encoder or (trained and trained.shape.encoder_identity)
        ours, theirs = (name or "an unrecorded encoder" for name in (known, encoder))
        theirs = "other weights under that name" if ours == theirs else theirs
        remedy = "Name it with --encoder." if known else "If they are the same, train again and name it with --encoder."
        cause = f"{model.name} was trained on features of {ours}, but {source} has those of {theirs}."
        raise TimespotError(cause, remedy, kind="other-encoder")
    if stride is not None and not math.isclose(stride, model.stride, rel_tol=0.01):
        raise TimespotError(f"{model.name} was trained at {model.stride:g} s a row, but {source} has {stride:g}.")
    return grounder
