"""Work that is done once and cached, with its progress shown. A kill at any moment leaves no broken folder."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from timespot.core.errors import TimespotError
from timespot.core.files import read_json
from timespot.core.progress import preparing

REPORT_FILE = "report.json"
"""What the process found. A folder without one is made again."""

_PROGRESS_MARK = "progress "
_ONE_BLAS_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
"""The process gives each core rows of its own."""


class Unavailable(TimespotError):
    """The converted model cannot be used here; the message says why."""


def report_in(folder: Path) -> dict[str, Any]:
    try:
        return read_json(folder / REPORT_FILE)
    except TimespotError:
        return {}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits until no other process is making it."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            yield
    except OSError as error:
        raise Unavailable(f"{folder} cannot be written: {error.strerror}") from error


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """An empty folder that takes this name if the block ends well. Call it `locked`: it removes earlier drafts."""
    _remove_drafts(folder)
    draft = folder.with_name(f"{folder.name}.{os.urandom(4).hex()}.part")
    draft.mkdir()
    try:
        yield draft
        for file in draft.iterdir():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        (folder / REPORT_FILE).unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        _remove_drafts(folder)  # the child of a killed run may have written to its own since


def _remove_drafts(folder: Path) -> None:
    for draft in folder.parent.glob(f"{folder.name}.*.part"):
        shutil.rmtree(draft, ignore_errors=True)


def run_module(module: str, *arguments: str | Path, label: str, announced: bool = True) -> None:
    """Runs it in a new interpreter, and shows what it gives to `tell_progress` under this label."""
    command, last_words = [sys.executable, "-P", "-m", module, *map(str, arguments)], ""
    streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    environment = os.environ | _ONE_BLAS_THREAD | {"PYTHONIOENCODING": "utf-8"}
    with (
        preparing(label, announced=announced) as progress,
        subprocess.Popen(command, env=environment, encoding="utf-8", errors="replace", **streams) as process,
    ):
        for line in process.stdout or ():
            if line.startswith(_PROGRESS_MARK):
                progress(label, *map(float, line.removeprefix(_PROGRESS_MARK).split()))
            else:
                last_words = line.strip() or last_words
    if process.returncode:
        raise Unavailable(f"converting failed ({last_words or process.returncode})")


def in_parts(
    embed: Callable[[Sequence[str]], np.ndarray], sentences: Sequence[str], size: int, label: str
) -> np.ndarray:
    """`embed(sentences)`, with progress shown under this label after every `size` of them."""
    parts = []
    with preparing(label, announced=False) as progress:
        for first in range(0, len(sentences), size):
            progress(label, first, len(sentences))
            parts.append(embed(sentences[first : first + size]))
    return np.concatenate(parts)


def tell_progress(done: int, total: int) -> None:
    """For a module that `run_module` runs. It raises once the parent is dead, which ends an orphan."""
    print(f"{_PROGRESS_MARK}{done} {total}", flush=True)
