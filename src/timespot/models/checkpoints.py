"""Other projects' training checkpoints, which are pickles. Nothing in one is run. It needs the extra `train`."""

import pickle
import re
import threading
import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch

from timespot.core.errors import TimespotError

_PATHS = [f"{module}.{system}Path" for module in ("pathlib", "pathlib._local") for system in ("Posix", "Windows")]
_NUMBERS = ["numpy.dtype", "numpy.core.multiarray.scalar", "numpy._core.multiarray.scalar"]  # such as a best score
_SETTINGS = ["argparse.Namespace", "parse_config.ConfigParser", *_PATHS, *_NUMBERS]
"""What CONE and EgoVLP keep beside their tensors."""
_LOCK = threading.Lock()  # PyTorch has one list of what is allowed, for the whole process


class Inert:
    """Stands in for an object of settings. It holds the values that were saved, and does nothing."""

    def __init__(self, *unused: object) -> None:
        self.values: dict[str, Any] = {}

    def __setstate__(self, state: object) -> None:
        self.values = state if isinstance(state, dict) else {}


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Its tensors are mapped from the file where the format allows. Any object but those above is refused by name."""
    if not path.is_file():
        raise TimespotError(
            f"The checkpoint {path} does not exist.",
            "If it has moved, name it with --encoder.",
            kind="no-model",
            model=str(path),
        )
    stand_ins: list[Any] = [(type("Inert", (Inert,), {}), name) for name in _SETTINGS]
    try:
        with _LOCK, warnings.catch_warnings(action="ignore"), torch.serialization.safe_globals(stand_ins):
            content = torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except PermissionError:
        raise
    except Exception as error:  # a damaged pickle can raise anything
        if isinstance(error, pickle.UnpicklingError) and (asked := re.search(r"GLOBAL (\S+)", str(error))):
            cause = f"{path} is refused: it asks for {asked[1]}, which is neither a tensor nor a setting."
            raise TimespotError(cause, kind="unsafe-model", name=asked[1]) from error
        cause = f"{path} is not a PyTorch checkpoint, or is damaged."
        raise TimespotError(cause, "Download it again.", kind="damaged-model") from error
    return content if isinstance(content, dict) else {}


def tensors_under(checkpoint: dict[str, Any], key: str) -> dict[str, torch.Tensor]:
    """Without the prefix that training on several GPUs gives their names."""
    found = checkpoint.get(key)
    named = found.items() if isinstance(found, dict) else ()
    return {str(name).removeprefix("module."): each for name, each in named if isinstance(each, torch.Tensor)}


def fill(network: torch.nn.Module, tensors: dict[str, torch.Tensor], path: object) -> None:
    """Give a network its weights. One that is missing, unknown or of another shape is named."""
    own = network.state_dict()
    faults = [f"it lacks {name}" for name in own if name not in tensors]
    for name, tensor in tensors.items():
        if name not in own:
            faults.append(f"{name} is unknown")
        elif tensor.shape != own[name].shape:
            faults.append(f"{name} is {tuple(tensor.shape)}, not {tuple(own[name].shape)}")
    if faults:
        raise TimespotError(f"{path} is of another network: {faults[0]}.", kind="no-model")
    network.load_state_dict({name: tensor.float() for name, tensor in tensors.items()}, assign=True)
