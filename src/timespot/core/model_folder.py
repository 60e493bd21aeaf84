"""A trained or taught model on disk: a folder with model.json and one file of safetensors."""

import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from timespot.core.errors import TimespotError
from timespot.core.files import read_versioned, write_bytes, write_json
from timespot.core.outputs import Output, backup_name

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
CONFIG = "model.json"


def read_config(folder: Path) -> dict[str, Any]:
    if folder.is_file():
        raise TimespotError(
            f"{folder} is not a model folder.", "Make one of CONE's checkpoint with: timespot convert-model"
        )
    if not (folder / CONFIG).is_file():
        raise TimespotError(f"{folder} is not a model. Give a folder that train or teach wrote, zero-shot or random.")
    return read_versioned(folder / CONFIG, FORMAT_VERSION, "")


def read_weights(folder: Path, config: dict[str, Any]) -> bytes:
    weights = (folder / f"weights-{config['weights']}.safetensors").read_bytes()
    if digest(weights) != config["weights"]:
        raise ValueError("its weights do not match their checksum")
    return weights


@contextmanager
def damage_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise TimespotError(f"The model {folder} is damaged: {' '.join(str(error).split())[:200]}.") from error


def check_destination(folder: Path) -> None:
    """Fail before the training, not after it."""
    Output(folder / CONFIG, "train", force=True).check()


def write_model(folder: Path, weights: bytes, config: dict[str, Any], *, force: bool) -> None:
    """Without `force`, a different model that is in the way is first copied to a folder beside this one.

    The weights are named by their digest and model.json is replaced last, so a kill leaves a whole model.
    """
    own = folder / f"weights-{digest(weights)}.safetensors"
    earlier = [path for path in folder.glob("weights-*") if re.fullmatch(r"weights-\w{16}\.safetensors", path.name)]
    if not force and (folder / CONFIG).exists() and earlier != [own]:
        kept = backup_name(folder.resolve())
        for path in (*earlier, folder / CONFIG):
            write_bytes(kept / path.name, path.read_bytes())
        log.warning("The earlier model in %s is kept as %s.", folder, kept)
    write_bytes(own, weights)
    write_json(folder / CONFIG, {"format_version": FORMAT_VERSION, "weights": digest(weights)} | config)
    for path in set(earlier) - {own}:
        path.unlink()


def digest(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()[:16]
