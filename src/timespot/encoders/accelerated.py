"""Towers converted for ONNX Runtime: made once, in a process of their own, and cached. Running one needs no torch."""

import importlib.util
import io
import logging
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import numpy as np
from filelock import FileLock

from timespot.common.errors import TimespotError
from timespot.common.files import read_json
from timespot.encoders.hub import cores
from timespot.encoders.spec import EncoderSpec
from timespot.timeline.rows import unit

log = logging.getLogger(__name__)

Form = Literal["text", "int8"]
"""The text tower, or the vision tower in eight bits."""

_VERSION = 1  # of what `convert` writes
_MIN_AGREEMENT = {"text": 0.995, "int8": 0.95}


class Unavailable(TimespotError):
    """The converted tower cannot be used here; the message says why."""


def open_session(file: Path, threads: int) -> Any:
    """An ONNX model, ready to run on the CPU."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # else it reports usage to Microsoft
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base
        raise Unavailable(f"{file.parent} is damaged; delete it to have it made again") from error


class Converted:
    """Maps rows of token ids or of pictures to unit vectors. A row's vector does not depend on the others."""

    def __init__(self, folder: Path, threads_per_row: int = 1) -> None:
        self._session, self._workers = open_session(folder / "model.onnx", threads_per_row), cores() // threads_per_row

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        with ThreadPoolExecutor(self._workers) as pool:
            return unit(np.stack(list(pool.map(lambda row: self._session.run(None, {"row": row[None]})[0][0], rows))))


def folder(spec: EncoderSpec, form: Form) -> Path:
    return spec.cache / f"{form}-onnx-{_VERSION}"


def report(spec: EncoderSpec, form: Form) -> dict[str, Any]:
    """The tower's `agreement` with PyTorch and, for vision, its `speedup` and whether the processor has
    `int8_instructions`. Empty until it is converted."""
    path = folder(spec, form) / "report.json"
    return read_json(path) if path.exists() else {}


def is_ready(spec: EncoderSpec, form: Form) -> bool:
    return report(spec, form).get("agreement", 0) >= _MIN_AGREEMENT[form]


def prepared(spec: EncoderSpec, form: Form, sample: Callable[[], np.ndarray] | None = None) -> Path:
    """The folder of a tower that has agreed with fp32. One that failed on other pictures is tried on `sample`'s."""
    if importlib.util.find_spec("onnxruntime") is None:
        raise Unavailable("ONNX Runtime is not installed")
    target = folder(spec, form)

    def wanted() -> bool:
        return not is_ready(spec, form) if sample else not report(spec, form)

    if wanted():
        pictures = io.BytesIO()
        np.save(pictures, sample() if sample else [])
        try:
            target.mkdir(parents=True, exist_ok=True)
            with FileLock(target / "lock"):
                if wanted():
                    log.info("Preparing a faster form of %s (%s). This happens once.", spec.name, form)
                    command = [sys.executable, "-P", "-m", "timespot.encoders.convert", spec.name, form]
                    subprocess.run(command, input=pictures.getvalue(), check=True, capture_output=True)
        except subprocess.CalledProcessError as error:
            last_words = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise Unavailable(f"converting failed ({last_words or error.returncode})") from error
        except OSError as error:
            raise Unavailable(f"{target} cannot be written: {error.strerror}") from error
    if not is_ready(spec, form):
        found = report(spec, form)
        raise Unavailable(found.get("refused") or f"it agrees with fp32 only to a cosine of {found['agreement']:.3f}")
    return target
