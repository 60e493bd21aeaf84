"""All that an interrupted run needs to go on exactly where it stood, in one safetensors file."""

import hashlib
import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from timespot.core.errors import TimespotError, check_version
from timespot.core.files import write_bytes
from timespot.core.model_folder import read_config

CHECKPOINT = "checkpoint.safetensors"
FORMAT_VERSION = 1


@dataclass
class State:
    run: str
    """A digest of the recipe, the seed and the data."""
    epoch: int = 0
    """Epochs finished."""
    best: float | None = None
    stale: int = 0
    """Validations since the best."""


def _digest(tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def save_checkpoint(folder: Path, state: State, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, values in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in values.items()}
    tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
    header = {"format_version": FORMAT_VERSION, "digest": _digest(tensors), "state": asdict(state)}
    write_bytes(folder / CHECKPOINT, save(tensors, {"timespot": json.dumps(header)}))


def resume(folder: Path, run: str, method: str, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> State:
    """Load the folder's checkpoint into the model and the optimizer, or start afresh if it has none."""
    path = folder / CHECKPOINT
    if not path.exists():
        return State(run)
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["timespot"])
            check_version(header.get("format_version"), FORMAT_VERSION, path)
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 - not a mapping
        if _digest(tensors) != header["digest"]:
            raise ValueError("checksum")
        state = State(**header["state"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise TimespotError(f"{path} is damaged. Delete it to train from the start.") from error
    if state.run != run:
        raise TimespotError(
            f"{folder} holds an unfinished run with other settings or data. Repeat that command to finish it, "
            f"choose another --out, or delete {CHECKPOINT} there."
        )
    if state.best is not None and read_config(folder).get("method") != method:
        raise TimespotError(f"Another model has replaced the best of the run in {folder}. Delete {CHECKPOINT} there.")
    parts: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    for key, value in tensors.items():
        owner, _, name = key.partition("/")
        parts[owner][name] = value
    model.load_state_dict(parts.pop("model"))
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(key): value for key, value in parts.items()}})
    return state
