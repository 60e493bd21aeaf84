"""Work that is done once and cached, with its progress shown. A kill at any moment leaves no broken folder."""

import hashlib
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from filelock import FileLock

from timespot.core.errors import TimespotError
from timespot.core.files import read_json, write_json
from timespot.core.processes import Child
from timespot.core.progress import counted, preparing
from timespot.models.hub import model_folder

Report = dict[str, Any]
"""What making a folder found out. It is kept there, and a folder without one is made again."""

_REPORT_FILE = "report.json"


def encoders_cache() -> Path:
    return platformdirs.user_cache_path("timespot") / "encoders"


def cache_folder(model: str) -> Path:
    """For what is derived from these very weights."""
    files = sorted(path for path in model_folder(model).iterdir() if path.is_file())
    stamp = repr([model, *((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)])
    return encoders_cache() / hashlib.sha256(stamp.encode()).hexdigest()[:16]


def report_in(folder: Path) -> Report | None:
    try:
        return read_json(folder / _REPORT_FILE)
    except TimespotError:
        return None


def discard(folder: Path) -> None:
    """Has it made again when it is next asked for."""
    with suppress(OSError):
        (folder / _REPORT_FILE).unlink()


def prepare(folder: Path, make: Callable[[Path], Report | None], *, again: bool = False) -> Report:
    """Has `make` fill a draft that then takes the folder's place, unless this or another process has done so."""
    if not again and (report := report_in(folder)) is not None:
        return report
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            report = None if again else report_in(folder)
            return _make(folder, make) if report is None else report
    except OSError as error:
        cause = f"The cache {folder.parent} cannot be written: {error.strerror}."
        raise TimespotError(cause, kind="cache-not-writable", path=str(folder.parent)) from error


def _make(folder: Path, make: Callable[[Path], Report | None]) -> Report:
    draft = folder.with_name(f"{folder.name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        write_json(draft / _REPORT_FILE, report := make(draft) or {})
        for file in draft.iterdir():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        discard(folder)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
        return report
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def in_child(label: str, function: Callable[..., Report | None], *arguments: object) -> Report | None:
    """Calls it in another process, so that its memory is given back. It may `tell` how much of how much is done."""
    with preparing(label) as progress:
        return Child(quiet=True).call(function, *arguments, listen=partial(progress, label))


def in_parts(
    embed: Callable[[Sequence[str]], np.ndarray], sentences: Sequence[str], size: int, label: str
) -> np.ndarray:
    """`embed(sentences)`, with progress shown under this label after every `size` of them."""
    firsts = counted(range(0, len(sentences), size), label)
    return np.concatenate([embed(sentences[first : first + size]) for first in firsts])
