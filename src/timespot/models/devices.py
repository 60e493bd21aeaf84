"""Where models run. Only PyTorch, from the extra `train`, can use a GPU."""

import ctypes
import logging
import os
import platform
import re
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import TypeVar

import platformdirs

from timespot.core.errors import install_command, require

log = logging.getLogger(__name__)

T = TypeVar("T")

_MPS_LOCK = threading.RLock()
_LEAST_ROOM = 512 << 20  # bytes, without which a GPU counts as full
_failed: set[str] = set()


def device() -> str:
    """`wanted_device()`, or the CPU if that cannot compute or has failed in this process."""
    name = wanted_device()
    if name != "cpu":
        _try_out(name)
    return "cpu" if name in _failed else name


def falling_back(work: Callable[[], T]) -> T:
    """Calls what computes on `device()`. Should that be a GPU and fail, calls it again, with the CPU in its place."""
    name = device()
    try:
        return work()
    except RuntimeError as error:
        if name == "cpu":
            raise
        _give_up(name, error)
    return work()


@cache
def _try_out(name: str) -> None:
    """PyTorch calls a GPU available even if it has no code for one so old, or if there is no room on it."""
    torch = require("torch", "train")
    try:
        with warnings.catch_warnings(action="ignore"), device_lock(name):
            torch.empty(_LEAST_ROOM, dtype=torch.uint8, device=name)
            ones = torch.ones(2, 2, device=name)
            (ones @ ones).cpu()
    except (RuntimeError, AssertionError) as error:  # the second is from a build that lacks the device
        _give_up(name, error)


def _give_up(name: str, error: Exception) -> None:
    _failed.add(name)
    log.warning("Using the CPU, since the device %s failed: %s.", name, re.split(r"\.\s|\.?$|\n", str(error))[0])


def wanted_device() -> str:
    """TIMESPOT_DEVICE if set, or else the fastest device present."""
    if chosen := os.environ.get("TIMESPOT_DEVICE"):
        return chosen
    if not _may_have_gpu():  # spares the seconds that importing torch takes
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def search_device() -> str:
    """For the small models that answer searches: `device()`, but never Apple's GPU.

    Searches run in several threads at once, and two threads on that GPU abort the process (pytorch#197805).
    """
    return "cpu" if wanted_device().startswith("mps") else device()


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
    return min(available, int(allowed) or available) if allowed.strip().isdecimal() else available
