"""Encoders by name, through the entry points of the group `timespot.encoders`. Only the one in use is imported.

A name is an entry point's, perhaps with a colon and a source; or a model's id or folder, whose `model_type` names the
entry point; or a file, which is taken for EgoVLP's checkpoint.
"""

import os
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path

from timespot.core.encoder import EncoderSpec
from timespot.core.errors import TimespotError, require
from timespot.models.encoder.base import Encoder
from timespot.models.encoder.spec import family_of
from timespot.models.hub import canonical

_CHECKPOINTS = ".pth", ".pt", ".ckpt"


def recorded_name(name: str) -> str:
    """As libraries, features and models record it: any path in it is absolute."""
    entry, colon, source = name.partition(":")
    return f"{entry}:{_absolute(source)}" if colon and entry in _installed().names else _absolute(name)


def is_encoder(name: str) -> bool:
    return _parsed(name)[0] in _installed().names


@cache
def encoder_named(name: str) -> Encoder:
    (entry, source), installed = _parsed(name), _installed()
    if entry not in installed.names:
        cause = f"{name} is a {entry} model, and no installed encoder reads those."
        raise TimespotError(
            cause, f"These are read: {', '.join(sorted(installed.names))}.", kind="no-model", model=name
        )
    try:
        kind = installed[entry].load()
    except ImportError as error:
        if error.name == "torch" and installed[entry].module.startswith("timespot."):
            require("torch", "train")
        raise TimespotError(f"The encoder {entry} cannot be imported: {error}.", kind="no-model", model=name) from error
    if not (isinstance(kind, type) and issubclass(kind, Encoder)):
        raise TimespotError(f"The entry point {entry} names {installed[entry].value}, which is not an Encoder.")
    return kind(source)


def encoder_spec(name: str, stride: float | None = None) -> EncoderSpec:
    """By default at the encoder's own stride."""
    spec = encoder_named(name).spec
    return spec if stride in (None, spec.stride) else spec.at(stride)


def identity_of(name: str | None) -> str | None:
    """None for the encoder of features from elsewhere, too. It makes no request to find out."""
    is_here = name and (name.partition(":")[0] in _installed().names or os.path.isfile(name))
    with suppress(TimespotError):
        return encoder_named(name).identity if name and is_here else None
    return None


def _parsed(name: str) -> tuple[str, str]:
    """The entry point's name, and the source."""
    entry, _, source = name.partition(":")
    if entry in _installed().names:
        return entry, source or entry
    is_checkpoint = os.path.isfile(name) or (name.endswith(_CHECKPOINTS) and not os.path.isdir(name))
    return "egovlp" if is_checkpoint else family_of(name), name


def _absolute(name: str) -> str:
    expanded = os.path.expanduser(name)  # noqa: PTH111 (Path's raises for an unknown user)
    return str(Path(expanded).resolve()) if os.path.isfile(expanded) else canonical(expanded)


@cache
def _installed() -> EntryPoints:
    return entry_points(group="timespot.encoders")
