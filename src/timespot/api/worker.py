"""The process that watches and indexes a library in the background, and the orders that it goes by.

It is simply killed to stop it: indexing survives that at any point, and resumes inside a video.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from timespot.core.errors import TimespotError
from timespot.core.files import read_versioned, write_json
from timespot.core.processes import Child, tell
from timespot.core.progress import Progress, Report, show_preparations
from timespot.index.update import Options, update
from timespot.index.watching import watch
from timespot.media.discovery.identity import Stamp
from timespot.search import Searcher
from timespot.store.folder import LibraryFolder

FORMAT_VERSION = 1
_FILE = "indexing.json"
_REMEDY = "Delete it; it holds only whether indexing was paused or cancelled."
_NICENESS = 10  # so that searches come first


@dataclass(frozen=True)
class Orders:
    """What the user last asked of the job. A library without them is not indexed in the background."""

    paused: bool = False
    cancelled: dict[str, Stamp] = field(default_factory=dict)
    """The files that were there at a cancel. Each is passed over until it changes."""

    @classmethod
    def read(cls, folder: LibraryFolder) -> "Orders | None":
        if not (path := folder.path / _FILE).exists():
            return None
        stored = read_versioned(path, FORMAT_VERSION, _REMEDY)
        try:
            return cls(stored["paused"], {file: Stamp(*stamp) for file, stamp in stored["cancelled"].items()})
        except (KeyError, TypeError, AttributeError) as error:
            raise TimespotError(f"{path} is damaged. {_REMEDY}") from error

    def write(self, folder: LibraryFolder) -> None:
        with folder.locked():
            write_json(folder.path / _FILE, {"format_version": FORMAT_VERSION} | asdict(self))

    def passes_over(self, file: Path) -> bool:
        return str(file) in self.cancelled and file.exists() and Stamp.of(file) == self.cancelled[str(file)]


class Activity(NamedTuple):
    """The latest call of `Progress`. Without a label, there is nothing to do."""

    label: str = ""
    done: float = 0.0
    total: float = 0.0


class Worker:
    """One process, and what it has reported. `report` has the problems that still stand."""

    def __init__(self, library: Path, encoder: str | None, roots: Sequence[str] | None) -> None:
        self.activity, self.report, self.error = Activity("Looking for videos"), Report(), ""
        self._child = Child()
        self.kill = self._child.kill
        threading.Thread(target=self._run, args=(library, encoder, roots), daemon=True).start()

    def _run(self, *arguments: object) -> None:
        try:
            self._child.call(_work, *arguments, listen=self._hear)
        except Exception as error:  # whoever follows the work must not wait for ever
            self.activity, self.error = Activity(), str(error) or repr(error)

    def _hear(self, news: Activity | Report) -> None:
        if isinstance(news, Report):
            self.report = _merged(self.report, news)
        else:
            self.activity = news


def _work(library: Path, encoder: str | None, roots: Sequence[str] | None) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    folder = LibraryFolder(library)
    searcher, orders = Searcher(folder), Orders.read(folder) or Orders()
    show_preparations(_preparation_told)

    def index(batch: Sequence[Path]) -> Report:
        wanted, report, told = [file for file in batch if not orders.passes_over(file)], Report(), 0

        def progress(label: str, done: float, total: float) -> None:
            nonlocal told
            tell(Activity(label, float(done), float(total)))
            if told != (problems := len(report.failed) + len(report.warnings)):  # a batch may take hours
                tell(report)
                told = problems

        if wanted and (
            update(folder, wanted, Options(encoder, named=False), progress, report).done or report.unchanged
        ):
            searcher.prepare(progress)
        return report

    for report in watch(folder, [], index, {}, threading.Event(), roots):
        tell(report)
        tell(Activity())


@contextmanager
def _preparation_told(label: str) -> Iterator[Progress]:
    tell(Activity(label))
    yield lambda _, done, total: tell(Activity(label, done, total))


def _merged(earlier: Report, later: Report) -> Report:
    """What is still wrong after both. A file that has been done since, or has gone, is not."""
    settled, unchanged = {*later.done, *later.failed}, set(later.unchanged)

    def standing(old: dict, new: dict) -> dict:
        return {path: why for path, why in old.items() if path not in settled and Path(path).exists()} | new

    return Report(
        failed=standing({path: why for path, why in earlier.failed.items() if path not in unchanged}, later.failed),
        skipped=standing(earlier.skipped, later.skipped),
        warnings=standing(earlier.warnings, later.warnings),
    )
