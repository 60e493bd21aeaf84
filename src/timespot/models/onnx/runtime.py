"""Towers converted for ONNX Runtime: made once, in a process of their own, and cached. Running one needs no torch."""

import importlib.util
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import numpy as np

from timespot.core.rows import unit
from timespot.models import preparation
from timespot.models.encoder import tokenizer as merges
from timespot.models.encoder.spec import EncoderSpec
from timespot.models.hub import cores, model_folder
from timespot.models.onnx.architecture import TOKEN_TABLE, architecture
from timespot.models.preparation import Unavailable
from timespot.models.weights import safetensors_files, stored_tensors

Form = Literal["text", "int8"]
"""The text tower, or the vision tower in eight bits."""

SAMPLE_FILE = "sample.npy"
"""In the folder being filled: the pictures on which a vision tower is checked."""
TABLE_FILE = "table.safetensors"
"""In a text tower's folder: the token table of a model that has no safetensors file to read it from."""
VERSION = 2
"""Of what `convert` writes."""

_MIN_AGREEMENT = {"text": 0.995, "int8": 0.95}
_MOST_THREADS_PER_SENTENCE = 4  # its matrices have only 64 rows


def _damaged(folder: Path) -> Unavailable:
    return Unavailable(f"{folder} is damaged; delete it to have it made again")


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
        raise _damaged(file.parent) from error


class Converted:
    """Maps rows to unit vectors. A row's vector does not depend on the others, and threads may call it at once."""

    def __init__(self, folder: Path, threads_per_row: int = 1) -> None:
        self._session, self._workers = open_session(folder / "model.onnx", threads_per_row), cores() // threads_per_row

    def __call__(self, rows: Sequence[Any] | np.ndarray) -> np.ndarray:
        if min(len(rows), self._workers) <= 1:
            return unit(np.concatenate([self._vector(row) for row in rows]))
        with ThreadPoolExecutor(self._workers) as pool:
            return unit(np.concatenate(list(pool.map(self._vector, rows))))

    def _vector(self, row: Any) -> np.ndarray:
        return self._session.run(None, {"row": row})[0]


class ConvertedText(Converted):
    """Its rows are sentences. Their tokens' rows of the table are read from the model's own file as they are needed."""

    def __init__(self, spec: EncoderSpec, folder: Path) -> None:
        super().__init__(folder, min(cores(), _MOST_THREADS_PER_SENTENCE))
        self._ids = token_reader(spec, folder)
        files = safetensors_files(model_folder(spec.name)) or [folder / TABLE_FILE]
        self._table = stored_tensors(files)[TOKEN_TABLE]

    def _vector(self, row: str) -> np.ndarray:
        return super()._vector(self._table.rows(self._ids(row)))


def token_reader(spec: EncoderSpec, folder: Path) -> Callable[[str], list[int]]:
    """From a sentence to its ids, as far as the position at which the tower is read."""
    tower, tokenise = architecture(spec, "text"), _tokenizer(folder)

    def read(sentence: str) -> list[int]:
        ids = tokenise(sentence.lower())
        if not tower.causal:
            return ids
        return ids[: 1 + np.argmax(ids if tower.end_token is None else np.equal(ids, tower.end_token))]

    return read


def _tokenizer(folder: Path) -> Callable[[str], list[int]]:
    try:
        if (folder / merges.SETTINGS_FILE).exists():
            return merges.MergeTokenizer(folder)
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # that library raises the base class
        raise _damaged(folder) from error
    return lambda sentence: tokenizer.encode(sentence).ids


def folder(spec: EncoderSpec, form: Form) -> Path:
    return spec.cache / f"{form}-onnx-{VERSION}"


def report(spec: EncoderSpec, form: Form) -> dict[str, Any]:
    """The tower's `agreement` with fp32 and, for vision, its `speedup`; or why converting it was `refused`.

    Empty until it is converted.
    """
    return preparation.report_in(folder(spec, form))


def is_ready(spec: EncoderSpec, form: Form) -> bool:
    return report(spec, form).get("agreement", 0) >= _MIN_AGREEMENT[form]


def prepared(spec: EncoderSpec, form: Form, sample: Callable[[], np.ndarray] | None = None) -> Path:
    """The folder of a tower that has agreed with fp32. One that failed on other pictures is tried on `sample`'s."""
    if importlib.util.find_spec("onnxruntime") is None:
        raise Unavailable("ONNX Runtime is not installed")
    target = folder(spec, form)

    def wanted() -> bool:
        found = report(spec, form)
        return not found or (sample is not None and "refused" not in found and not is_ready(spec, form))

    if wanted():
        pictures = sample() if sample else None
        with preparation.locked(target):
            if wanted():
                _convert(spec, form, pictures)
    if not is_ready(spec, form):
        found = report(spec, form)
        raise Unavailable(found.get("refused") or f"it agrees with fp32 only to a cosine of {found['agreement']:.3f}")
    return target


def _convert(spec: EncoderSpec, form: Form, pictures: np.ndarray | None) -> None:
    label = f"Preparing {spec.name} for {'sentences' if form == 'text' else 'pictures'}"
    with preparation.drafting(folder(spec, form)) as draft:
        if pictures is not None:
            np.save(draft / SAMPLE_FILE, pictures)
        preparation.run_module("timespot.models.onnx.convert", spec.name, form, draft, label=label)
        (draft / SAMPLE_FILE).unlink(missing_ok=True)
