"""Encoders by name, through the entry points of the group `timespot.encoders`. Only the one in use is imported.

A name is an entry point's, perhaps with a colon and a source; or a model's id or folder, whose `model_type` names the
entry point; or a file, which is taken for EgoVLP's checkpoint.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from timespot.core.encoder import EncoderSpec
from timespot.core.errors import TimespotError
from timespot.core.plugins import installed, plugin
from timespot.models.encoder.base import Encoder
from timespot.models.encoder.spec import family_of

_CHECKPOINTS = ".pth", ".pt", ".ckpt"
_WITH_SOURCE = re.compile(r"([\w.-]{2,}):(.+)")  # one letter would be a drive


def recorded_name(name: str) -> str:
    """As libraries, features and models record it: any path in it is absolute. A recorded name stays as it is."""
    if parts := _WITH_SOURCE.fullmatch(name):
        source = Path(parts[2])
        return f"{parts[1]}:{_absolute(parts[2])}" if source.suffix or parts[2] != source.name else name
    return name if name in installed("encoder").names and not os.path.isfile(f"{name}/config.json") else _absolute(name)


def is_encoder(name: str) -> bool:
    """Rather than a language model."""
    return _parsed(name)[0] in installed("encoder").names


@cache
def encoder_named(name: str) -> Encoder:
    entry, source = _parsed(name)
    if entry not in installed("encoder").names:
        cause = f"{name} is a {entry} model, and no installed encoder reads those."
        raise TimespotError(cause, _listed(), kind="no-model", model=name)
    encoder = plugin("encoder", entry, Encoder)(source)
    if not isinstance(getattr(encoder, "spec", None), EncoderSpec) or not encoder.temperature > 0:
        raise TimespotError(f"The encoder {entry} needs an EncoderSpec as its spec, and a temperature above 0.")
    return encoder


def encoder_spec(name: str, stride: float | None = None) -> EncoderSpec:
    """By default at the encoder's own stride."""
    spec = encoder_named(name).spec
    return spec if stride in (None, spec.stride) else spec.at(stride)


def identity_of(name: str | None) -> str | None:
    """None too for an encoder that is not here, as that of features from elsewhere. It makes no request to find out."""
    if name and (name.partition(":")[0] in installed("encoder").names or os.path.isfile(name)):
        with suppress(TimespotError):
            return encoder_named(name).identity
    return None


def encoder_record(name: str) -> dict[str, str]:
    """What a library or a folder of features says of its encoder."""
    return {"encoder": name} | ({"identity": identity} if (identity := identity_of(name)) else {})


def check_same_encoder(held: Mapping[str, Any], new: Mapping[str, Any], holder: object, remedy: str) -> None:
    """Two records must have the same identity or, if either has none, the same name."""
    key = "identity" if held.get("identity") and new.get("identity") else "encoder"
    if held.get(key) != new[key]:
        cause = f"{holder} holds features of {held.get('encoder')}, not {new['encoder']}."
        if held.get("encoder") == new["encoder"]:
            cause = f"{holder} holds features of other weights than {new['encoder']} now has."
            remedy = "Put the earlier ones back, or name a copy of them with --encoder."
        raise TimespotError(cause, remedy, kind="other-encoder", encoder=held.get("encoder"))


def _parsed(name: str) -> tuple[str, str]:
    """The entry point's name, and the source."""
    entry, _, source = name.partition(":")
    if entry in installed("encoder").names:
        return entry, source or entry
    if _WITH_SOURCE.fullmatch(name) and not os.path.exists(name):
        raise TimespotError(f"No installed package has the encoder {entry}.", _listed(), kind="no-model", model=name)
    if os.path.isfile(name) or (name.endswith(_CHECKPOINTS) and not os.path.isdir(name)):
        return "egovlp", name
    try:
        return family_of(name), name
    except TimespotError as error:
        if Path(name).name != name:
            raise
        raise TimespotError(error.cause, f"{error.remedy}\n{_listed()}", kind=error.kind, model=name) from error


def _listed() -> str:
    return f"The installed encoders are: {', '.join(sorted(installed('encoder').names))}."


def _absolute(name: str) -> str:
    expanded = os.path.expanduser(name)  # noqa: PTH111 (Path's raises for an unknown user)
    return os.path.realpath(expanded) if os.path.exists(expanded) else name
