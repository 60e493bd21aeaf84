"""What a library indexes, and the job that does it in the background."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from timespot.api.coverage import Pass, passes
from timespot.api.worker import Activity, Orders, Worker
from timespot.core.arguments import public_class
from timespot.core.errors import UsageError
from timespot.core.files import PathLike, as_paths
from timespot.core.progress import Report
from timespot.index import sources
from timespot.index.extractors import checked_extractors, extractors_named
from timespot.index.extractors.base import Hearing
from timespot.index.watching import stamps_of
from timespot.models.encoder.registry import recorded_name
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.store.folder import LibraryFolder
from timespot.store.settings import is_under

_State = Literal["off", "working", "watching", "paused", "failed"]


@dataclass(frozen=True)
class IndexingStatus:
    """How background indexing stands.

    Attributes:
        activity: What is being done, and `progress` how much of that, from 0 to 1, if it is known.
        error: Why the `state` is "failed".
        cancelled: Whether `finish` has files to take up again.
        passes: In the order of work. They count what `index` did too.
        problems: How many files failed or have warnings. `skipped` counts those passed over.
    """

    state: _State
    activity: str
    progress: float | None
    error: str
    cancelled: bool
    passes: list[Pass]
    problems: int
    skipped: int


@public_class
class Indexing:
    """Keeps a library up to date from a process of its own, at low priority, as `Library.indexing`.

    That runs between `start` and `stop`, and ends with your program. The library remembers a pause or a cancel.

    Example:
        >>> library.indexing.status().state
        'off'
        >>> library.indexing.start("footage")
        >>> library.indexing.stop()
    """

    def __init__(self, folder: LibraryFolder) -> None:
        self._folder, self._lock, self._report = folder, threading.RLock(), Report()
        self._is_started = False
        self._encoder: str | None = None
        self._roots: Sequence[str] | None = None
        self._worker: Worker | None = None

    def start(
        self,
        folders: PathLike | Iterable[PathLike] = (),
        *,
        encoder: str | None = None,
        roots: Iterable[PathLike] | None = None,
    ) -> None:
        """Go on as last asked. A library that only `index` has filled waits for a folder, or for `resume`.

        Args:
            folders: To add to the library's. A new one ends a pause.
            encoder: As for `Library.index`.
            roots: Follow links only into these folders, the library's own, and where `index` has followed one.
        """
        paths, known = as_paths(folders), self._folder.settings.folders
        new = [path for path in paths if os.path.realpath(path) not in known]  # a known one's drive may return
        if encoder:
            self._folder.check_encoder(encoder := recorded_name(encoder))
        with self.interrupted():
            if new:
                self._take_on(new)
            elif paths and Orders.read(self._folder) is None:
                Orders().write(self._folder)
            self._roots = None if roots is None else [os.path.realpath(root) for root in roots]
            self._encoder, self._is_started = encoder, True

    def stop(self) -> None:
        """End the process at once. The next `start`, in any program, goes on inside the video where it stopped."""
        with self.interrupted():
            self._is_started = False

    def add(self, folder: PathLike) -> None:
        """Index a folder and watch it, whatever was paused, cancelled or forgotten in it."""
        with self.interrupted():
            self._take_on(paths := as_paths(folder))
            sources.take_back(self._folder, paths)

    def pause(self) -> None:
        """Stop at once and free the memory, until `resume`."""
        with self.interrupted():
            replace(self._orders, paused=True).write(self._folder)

    def resume(self) -> None:
        """Go on, also after a failure. Files that failed are tried again."""
        with self.interrupted():
            replace(self._orders, paused=False).write(self._folder)

    def cancel(self) -> None:
        """Leave the files that are there now as far as they have got. New ones are still indexed."""
        with self.interrupted():
            stamps = stamps_of(sources.present_files(self._folder, sounds=True, roots=self._roots))
            Orders(cancelled={str(file): stamp for file, stamp in stamps.items()}).write(self._folder)

    def finish(self) -> None:
        """Take back a cancel."""
        with self.interrupted():
            Orders().write(self._folder)

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """Hold the work for a `with` block. It then starts afresh, and so sees what the block has changed."""
        with self._lock:
            if worker := self._worker:
                self._worker, self._report = None, worker.report
                worker.kill()
            try:
                yield
            finally:
                orders = Orders.read(self._folder) if self._is_started and not self._worker else None
                if orders and not orders.paused and self._folder.settings.folders:
                    self._worker = Worker(self._folder.path, self._encoder, self._roots)

    def status(self) -> IndexingStatus:
        """What is being done, and how much of the library each pass has covered."""
        with self._lock:
            worker, orders, report = self._worker, self._orders, self.report()
        activity, error = (worker.activity, worker.error) if worker else (Activity(), "")
        state: _State = "paused" if orders.paused else "off"
        if worker:
            state = "failed" if error else "working" if activity.label else "watching"
        return IndexingStatus(
            state,
            activity.label,
            activity.done / activity.total if activity.total else None,
            error,
            bool(orders.cancelled),
            passes(self._folder, activity),
            problems=len(report.failed | report.warnings),
            skipped=len(report.skipped),
        )

    def report(self) -> Report:
        """The files that `failed`, have `warnings` or were `skipped` since the work began, and are still there."""
        report = worker.report if (worker := self._worker) else self._report
        present = set(filter(os.path.isdir, self._folder.settings.folders))
        return Report(
            failed={path: why for path, why in report.failed.items() if os.path.lexists(path)},
            warnings={path: why for path, why in report.warnings.items() if os.path.lexists(path)},
            skipped={path: why for path, why in report.skipped.items() if path not in present},
        )

    def channels(self) -> list[str]:
        """Those that are indexed, here and by `Library.index`."""
        return list(extractors_named(self._folder.settings.channels))

    def set_channels(self, channels: str | Iterable[str]) -> None:
        """Choose among "picture", "speech" and "screen". No track is deleted."""
        names = list(checked_extractors(channels, self._folder.encoder or DEFAULT_ENCODER, "auto", Hearing()))
        with self.interrupted():
            self._folder.change_settings(lambda old: replace(old, channels=names))

    def is_narrated(self, path: PathLike) -> bool:
        """Whether the speech in a file or folder is taken to describe what is being done."""
        return bool(self._folder.settings.is_narrated(os.path.realpath(path)))

    def set_narrated(self, path: PathLike, narration: bool) -> None:
        """As `narration` does in `Library.index`, without indexing."""
        self._folder.change_settings(lambda old: old.marked([path], narration))

    @property
    def _orders(self) -> Orders:
        return Orders.read(self._folder) or Orders()

    def _take_on(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if not path.is_dir():
                raise UsageError(f"{path} is not a folder. Give the folders that hold your videos.")
        sources.remember(self._folder, paths)
        reached = self._folder.settings.reach(paths)
        cancelled = {file: stamp for file, stamp in self._orders.cancelled.items() if not is_under(file, reached)}
        Orders(cancelled=cancelled).write(self._folder)
