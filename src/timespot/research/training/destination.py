"""What `train` and `teach` may do to a model that is already in their folder."""

import filecmp
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from timespot.core.errors import TimespotError
from timespot.core.files import read_json, replacing
from timespot.core.outputs import backup_name
from timespot.search.by_example import taught
from timespot.search.models import CONFIG, METHODS, check_destination

log = logging.getLogger(__name__)

CHECKPOINT = "checkpoint.safetensors"

_WEIGHTS, _OWN_WEIGHTS = "weights-*.safetensors", re.compile(r"weights-[0-9a-f]{16}\.safetensors")


def check_model_folder(folder: Path, command: Literal["train", "teach"], force: bool) -> None:
    """Without `force`, another program's files are not replaced, nor does `teach` end an unfinished training."""
    check_destination(folder)
    if not force and _maker(folder) == "":
        held = "files that a model would replace, and timespot did not write"
    elif not force and command == "teach" and (folder / CHECKPOINT).exists():
        held = "an unfinished run of `train`"
    else:
        return
    raise TimespotError(f"{folder} holds {held}. Choose another folder, or replace it with --force.")


def holds_trained_model(folder: Path) -> bool:
    """The first release's `teach` made one too."""
    return _maker(folder) == "train"


def _maker(folder: Path) -> str | None:
    """Empty for a stranger; None if nothing is in the way."""
    if not all(_OWN_WEIGHTS.fullmatch(path.name) for path in folder.glob(_WEIGHTS)):
        return ""
    if not (folder / CONFIG).exists():
        return "train" if (folder / CHECKPOINT).exists() else None
    with suppress(TimespotError):
        method = str(read_json(folder / CONFIG).get("method"))
        return "teach" if method == taught.METHOD else "train" if method in METHODS else ""
    return ""


@contextmanager
def keeping_earlier_model(folder: Path) -> Iterator[None]:
    """Copy a finished model to a folder beside its own, unless the block leaves the same model there.

    Training overwrites the model from its first epoch on, and the earlier one may have taken days.
    """
    if not (folder / CONFIG).exists() or (folder / CHECKPOINT).exists():  # a resumed run has kept it already
        yield
        return
    kept = backup_name(folder.resolve())
    for path in (*folder.glob(_WEIGHTS), folder / CONFIG):
        with replacing(kept / path.name) as draft:
            shutil.copy2(path, draft)
    try:
        yield
    finally:
        if not (folder / CHECKPOINT).exists() and filecmp.cmp(kept / CONFIG, folder / CONFIG, shallow=False):
            shutil.rmtree(kept)
        else:
            log.warning("The earlier model in %s is kept as %s.", folder, kept)
