"""Pretrained models by id or folder."""

import ctypes
import os
import sys
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from timespot.core.errors import TimespotError
from timespot.core.progress import Progress, preparing, silent

_SMALL_FILES = ["*.json", "vocab.txt", "merges.txt", "*.model"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]  # transformers reads the second with weights_only=True
_MPS_LOCK = threading.RLock()


def canonical(name: str) -> str:
    """The name under which a model is recorded: a folder's absolute path, or else the id."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


@cache
def model_folder(name: str) -> Path:
    """The model's files. A cached model costs no request."""
    if Path(name).is_dir():
        return Path(name)
    if Path(name).is_absolute() or name.startswith("."):
        raise TimespotError(f"The model folder {name} does not exist.")
    if (config := _cached(name, "config.json")) and _complete(config.parent):
        return config.parent
    import huggingface_hub as hub

    try:
        with preparing(label := f"Downloading {name} from huggingface.co") as progress:
            small: dict[str, Any] = {"allow_patterns": _SMALL_FILES, "ignore_patterns": "*/*"}
            folder = Path(str(hub.snapshot_download(name, **small, tqdm_class=_hub_bar(progress, None))))
            for weights in _WEIGHTS:  # last, so they mark completion; and from the same commit
                bar = _hub_bar(progress, label)
                hub.snapshot_download(name, revision=folder.name, allow_patterns=weights, tqdm_class=bar)
                if _complete(folder):
                    return folder
    except Exception as error:  # the hub's errors share no base with its HTTP client's
        raise _not_downloaded(name, error) from error
    raise TimespotError(f"{name} holds no PyTorch or safetensors weights.")


def model_file(name: str, file: str) -> Path:
    """One file of a model. A cached one costs no request."""
    if Path(name).is_absolute() or Path(name).is_dir():
        if not Path(name, file).is_file():
            raise TimespotError(f"The model folder {name} has no {file}.")
        return Path(name, file)
    if cached := _cached(name, file):
        return cached
    import huggingface_hub as hub

    try:
        with preparing(label := f"Downloading {file} of {name} from huggingface.co") as progress:
            return Path(hub.hf_hub_download(name, file, tqdm_class=_hub_bar(progress, label)))
    except Exception as error:  # as above
        raise _not_downloaded(name, error) from error


def _cached(name: str, file: str) -> Path | None:
    """By the cache's documented layout. The hub's own call imports an HTTP client: a tenth of a one-off search."""
    from huggingface_hub.constants import HF_HUB_CACHE

    model = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    with suppress(OSError, ValueError):
        path = model / "snapshots" / (model / "refs" / "main").read_text("utf-8") / file
        return path if path.is_file() else None
    return None


def _hub_bar(progress: Progress, label: str | None) -> Any:
    """A class for the hub's bars that draws nothing and, given a label, passes their bytes on to `progress`.

    None, which leaves the hub its own bars, if nobody shows that progress.
    """
    if progress is silent:
        return None
    from huggingface_hub.utils import tqdm

    counting_bytes: list[Any] = []  # the hub may keep one bar for bytes received and one for bytes written

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})
            if options.get("unit") == "B":
                counting_bytes.append(self)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if label and (total := min((bar.total for bar in counting_bytes if bar.total), default=0)):
                progress(label, min(max(bar.n for bar in counting_bytes), total), total)

    return Bar


def _not_downloaded(name: str, error: Exception) -> TimespotError:
    return TimespotError(
        f"The model {name} is not on this machine and could not be downloaded ({type(error).__name__}). "
        f"Check the name; with a network, run: hf download {name}"
    )


def _complete(folder: Path) -> bool:
    return any(next(folder.glob(pattern), None) for pattern in _WEIGHTS)


def load(kind: str, name: str, **options: Any) -> Any:
    """`transformers.<kind>.from_pretrained`, from local files and without its chatter."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(model_folder(name), local_files_only=True, **options)
    except TimespotError:
        raise
    except Exception as error:  # a damaged model fails in any of several libraries
        raise TimespotError(f"The model {name} cannot be loaded: {str(error).splitlines()[0]}") from error


def device() -> str:
    """TIMESPOT_DEVICE if set, or else the fastest device present."""
    if chosen := os.environ.get("TIMESPOT_DEVICE"):
        return chosen
    if not _may_have_gpu():  # spares the seconds that importing torch takes
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def search_device() -> str:
    """For the small models that answer searches: `device()`, but Apple's GPU only if TIMESPOT_DEVICE asks for it.

    Searches run in several threads at once, and two threads on that GPU abort the process (pytorch#197805).
    """
    return os.environ.get("TIMESPOT_DEVICE") or ("cpu" if (found := device()) == "mps" else found)


def device_lock(name: str) -> AbstractContextManager[object]:
    """To be held while computing on the device. Only Apple's GPU needs one: see `search_device`."""
    return _MPS_LOCK if name.startswith("mps") else nullcontext()


def _may_have_gpu() -> bool:
    """False if this build of PyTorch uses none, or if it is one for CUDA and NVIDIA's driver is not installed."""
    build = version("torch").partition("+")[2]
    if build == "cpu":
        return False
    if sys.platform == "darwin" or (build and not build.startswith("cu")):
        return True
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def cpu_has_bf16() -> bool:
    import torch

    return any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))


def cores() -> int:
    """The cores that this process should use."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(available, int(os.environ.get("OMP_NUM_THREADS") or available))
