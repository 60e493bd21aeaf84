"""Where models run. Only PyTorch, from the extra `train`, can use a GPU."""

import ctypes
import logging
import os
import platform
import sys
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib.metadata import version
from importlib.util import find_spec

import platformdirs

from timespot.core.errors import install_command

log = logging.getLogger(__name__)

_MPS_LOCK = threading.RLock()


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
    """False without a build of PyTorch that uses one, or if that is one for CUDA and there is no driver."""
    build = version("torch").partition("+")[2] if find_spec("torch") else "cpu"
    return _gpu_maker() is not None if build == "" or build.startswith("cu") else build != "cpu"


def _gpu_maker() -> str | None:
    if sys.platform == "darwin":
        return "Apple" if platform.machine() == "arm64" else None
    with suppress(OSError):
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        return "NVIDIA"
    return None


def mention_idle_gpu() -> None:
    """Tells a user who has a GPU and no PyTorch what it would gain. A file records that it has been said."""
    told = platformdirs.user_data_path("timespot") / "gpu-mentioned"
    if os.environ.get("TIMESPOT_DEVICE") or find_spec("torch") or not (maker := _gpu_maker()):
        return
    with suppress(OSError):
        told.parent.mkdir(parents=True, exist_ok=True)
        told.touch(exist_ok=False)
        log.warning(
            "This machine's %s GPU is not used. With the extra train, which brings PyTorch, it would take over "
            "decoding and encoding pictures, which is most of the time that indexing takes. You are told this once. "
            "To add the extra, %srun: %s",
            maker,
            "first install a CUDA build of PyTorch, and then " if sys.platform == "win32" else "",
            install_command("train"),
        )


def cpu_has_bf16() -> bool:
    import torch

    return any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))


def cores() -> int:
    """The cores that this process should use."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]  # a list has a number for each level of nesting
    return min(available, int(allowed or available))
