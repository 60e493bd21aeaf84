"""Turning a checkpoint of CONE's authors into a model folder."""

from pathlib import Path

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, require
from timespot.core.files import PathLike
from timespot.core.model_folder import check_destination
from timespot.search.models import Model, load_model


@naming_wrong_types
def convert_model(checkpoint: PathLike, out: PathLike, *, force: bool = False) -> Model:
    """Make a model of a checkpoint that CONE's authors' code saved, such as their `model_best.ckpt`.

    Only its tensors and settings are read. A file that asks for anything else is refused.

    Args:
        checkpoint: The file.
        out: The model folder to write.
        force: Replace a model that is in `out`, and keep no copy.
    """
    require("torch", "train")
    from timespot.research.methods.cone_checkpoint import read_cone

    if not Path(checkpoint).is_file():
        raise TimespotError(f"The checkpoint {checkpoint} is not a file.", kind="no-model")
    check_destination(Path(out))
    model, record = read_cone(Path(checkpoint))
    model.save(Path(out), "cone", record, force=force)
    return load_model(out)
