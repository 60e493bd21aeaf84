"""Running models in ONNX Runtime, on the CPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.rows import unit
from timespot.models.devices import cores


class Unusable(TimespotError):
    """An ONNX model is damaged, or is not worth using."""


def open_session(file: Path, threads: int) -> Any:
    """An ONNX model, ready to run."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base
        raise Unusable(f"{file.parent} is damaged; delete it to have it made again.", kind="damaged-model") from error


class Network:
    """A converted tower. A row's vector does not depend on the others, and threads may call it at once."""

    def __init__(self, folder: Path, threads_per_row: int = 1) -> None:
        self._session, self._workers = open_session(folder / "model.onnx", threads_per_row), cores()

    def __call__(self, rows: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """Unit vectors."""
        with ThreadPoolExecutor(self._workers) as pool:
            return unit(np.concatenate(list(pool.map(self._vector, rows))))

    def _vector(self, row: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"row": row})[0]
