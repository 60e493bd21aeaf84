"""Models by name or folder. A trained model is a folder of JSON and safetensors."""

import hashlib
import importlib
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, check_version
from timespot.core.files import PathLike, read_json, write_bytes, write_json
from timespot.core.grounder import Grounder
from timespot.search.by_example import taught
from timespot.search.zero_shot.method import zero_shot

if TYPE_CHECKING:
    from timespot.research.methods.trainable import Trainable

FORMAT_VERSION = 1
CONFIG = "model.json"
ZERO_SHOT = "zero-shot"
METHODS = {
    "climer": "climer.method.Climer",
    "cone": "cone.method.Cone",
    "moment-detr": "detr.method.MomentDetr",
    "spotter": "spotter.method.Spotter",
    "vslnet": "vslnet.VSLNet",
}


def method_class(method: str) -> "type[Trainable]":
    if method not in METHODS:
        raise TimespotError(f"There is no method {method!r}. The methods are: {', '.join(METHODS)}.")
    module, _, name = METHODS[method].rpartition(".")
    return getattr(importlib.import_module(f"timespot.research.methods.{module}"), name)


@dataclass(frozen=True)
class Model:
    """A way of finding moments, from `load_model`, `train` or `teach`."""

    name: str
    encoder: str | None = None
    """The encoder whose features it was trained on, if those recorded one."""


@dataclass(frozen=True, kw_only=True, repr=False)
class LoadedModel(Model):
    """Any model but zero-shot, whose grounder depends on the features. Not part of the public interface."""

    grounder: Grounder
    stride: float | None = None
    """Seconds per row in training; None if it suits any features."""


@naming_wrong_types
def load_model(model: "PathLike | Model" = ZERO_SHOT, *, seed: int = 0) -> Model:
    """A trained model's folder, "zero-shot", or "random" ("random-unsorted" for CliMer's rule), which uses `seed`."""
    if isinstance(model, Model):
        return model
    if model == ZERO_SHOT:
        return Model(ZERO_SHOT)
    if model in ("random", "random-unsorted"):
        from timespot.research.methods.chance import Chance

        return LoadedModel(str(model), grounder=Chance(sort=model == "random", seed=seed))
    if _config(Path(model)).get("method") == taught.METHOD:
        notes = _read_taught(Path(model))
        return LoadedModel(str(model), notes.encoder, grounder=notes, stride=notes.stride)
    trained = read_trained(Path(model))
    return LoadedModel(str(model), trained.shape.encoder, grounder=trained, stride=trained.shape.stride)


def grounder_for(model: Model, encoder: str | None, stride: float | None, source: object) -> Grounder:
    """The model's grounder, if it suits the features in `source`."""
    if not isinstance(model, LoadedModel):
        if encoder is None:
            raise TimespotError(f"zero-shot needs features that record their encoder, and {source} does not.")
        return zero_shot(encoder)
    if model.stride is not None:
        if model.encoder != encoder:
            ours, theirs = (name or "an unrecorded encoder" for name in (model.encoder, encoder))
            raise TimespotError(f"{model.name} was trained on features of {ours}, but {source} has those of {theirs}.")
        if stride is not None and not math.isclose(stride, model.stride, rel_tol=0.01):
            raise TimespotError(f"{model.name} was trained at {model.stride:g} s a row, but {source} has {stride:g}.")
    return model.grounder


def check_destination(folder: Path) -> None:
    """Fail before the training, not after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise TimespotError(f"Cannot write a model to {folder}: {existing} is not a folder that you may write in.")


def write_trained(folder: Path, method: str, model: "Trainable", record: dict[str, Any]) -> None:
    from safetensors.torch import save

    weights = save({name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()})
    config = {"method": method, "threshold": model.threshold, "shape": model.shape.model_dump()}
    _write(folder, weights, config | {"settings": model.settings.model_dump(), "training": record})


def write_taught(folder: Path, model: taught.Taught, record: dict[str, Any]) -> None:
    from safetensors.numpy import save

    arrays, config = model.stored()
    _write(folder, save(arrays), {"method": taught.METHOD} | config | {"training": record})


def _write(folder: Path, weights: bytes, config: dict[str, Any]) -> None:
    """The weights are named by their digest and model.json is replaced last, so a kill leaves a whole model."""
    digest = hashlib.sha256(weights).hexdigest()[:16]
    write_bytes(folder / f"weights-{digest}.safetensors", weights)
    write_json(folder / CONFIG, {"format_version": FORMAT_VERSION, "weights": digest} | config)
    for old in folder.glob("weights-*.safetensors"):
        if digest not in old.name:
            old.unlink()


def read_trained(folder: Path, settings: dict[str, Any] | None = None) -> "Trainable":
    """`settings` overrides the stored ones, for those that only affect inference."""
    config = _config(folder)
    from safetensors.torch import load

    from timespot.models.hub import search_device
    from timespot.research.methods.trainable import Shape

    with _damage_explained(folder):
        method, weights = method_class(config["method"]), _weights(folder, config)
        chosen = method.settings_type.model_validate(config["settings"] | (settings or {}))
        model = method(chosen, Shape.model_validate(config["shape"]))
        model.load_state_dict(load(weights))
        model.threshold, model.identity = float(config["threshold"]), config["weights"]
    return model.to(search_device()).eval()


def _read_taught(folder: Path) -> taught.Taught:
    from safetensors.numpy import load

    config = _config(folder)
    with _damage_explained(folder):
        return taught.Taught.from_stored(load(_weights(folder, config)), config)


def _config(folder: Path) -> dict[str, Any]:
    if not (folder / CONFIG).is_file():
        raise TimespotError(f"{folder} is not a model. Give a folder that train or teach wrote, zero-shot or random.")
    config = read_json(folder / CONFIG)
    check_version(config.get("format_version"), FORMAT_VERSION, folder / CONFIG)
    return config


def _weights(folder: Path, config: dict[str, Any]) -> bytes:
    weights = (folder / f"weights-{config['weights']}.safetensors").read_bytes()
    if hashlib.sha256(weights).hexdigest()[:16] != config["weights"]:
        raise ValueError("its weights do not match their checksum")
    return weights


@contextmanager
def _damage_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise TimespotError(f"The model {folder} is damaged: {' '.join(str(error).split())[:200]}.") from error
