"""Towers converted for OpenVINO: made once, in a process of their own, and cached. Loading one needs no torch."""

import importlib.metadata
import logging
import platform
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from filelock import FileLock

from timespot.common.errors import TimespotError
from timespot.common.files import read_json
from timespot.encoders.hub import cores
from timespot.encoders.spec import EncoderSpec

log = logging.getLogger(__name__)


class Unavailable(TimespotError):
    """The converted tower cannot be used here; the message says why."""


def openvino() -> ModuleType:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # else importing it reports usage to Intel
    import openvino

    return openvino


def folder(spec: EncoderSpec, tower: str) -> Path:
    if platform.machine() not in ("x86_64", "AMD64"):
        raise Unavailable("OpenVINO is used on x86-64 processors only")
    try:
        return spec.cache / f"{tower}-openvino-{importlib.metadata.version('openvino')}"
    except importlib.metadata.PackageNotFoundError as error:
        raise Unavailable("OpenVINO is not installed") from error


def is_converted(spec: EncoderSpec, tower: str) -> bool:
    return (folder(spec, tower) / "report.json").exists()


def converted(spec: EncoderSpec, tower: str) -> Path:
    """The folder of the "vision" or "text" tower, converting it if that was never tried."""
    target = folder(spec, tower)
    if not is_converted(spec, tower):
        try:
            target.mkdir(parents=True, exist_ok=True)
            with FileLock(target / "lock"):
                if not is_converted(spec, tower):
                    log.info("Preparing a faster %s tower for %s. This happens once.", tower, spec.name)
                    command = [sys.executable, "-m", "timespot.encoders.convert", spec.name, tower, str(target)]
                    subprocess.run(command, check=True, capture_output=True, text=True)
        except subprocess.CalledProcessError as error:
            raise Unavailable(f"converting failed: {error.stderr.strip().splitlines()[-1:]}") from error
        except OSError as error:
            raise Unavailable(f"{target} cannot be written: {error.strerror}") from error
    if reason := read_json(target / "report.json").get("rejected"):
        raise Unavailable(reason)
    return target


def compile_model(source: Any, **settings: object) -> Any:
    config = {"INFERENCE_NUM_THREADS": cores(), "ENABLE_CPU_PINNING": False, **settings}
    try:
        return openvino().Core().compile_model(source, "CPU", config)
    except RuntimeError as error:
        raise Unavailable(f"{source} is damaged; delete its folder to have it made again") from error
