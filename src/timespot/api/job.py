"""Indexing and watching a library's folders in the background, with pause and cancel.

The work is done in another process, which is simply killed to stop it: indexing survives that at any point, and
resumes inside a video. So a pause is immediate, and gives the memory back.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from timespot.api.job_state import STARTING, Activity, Orders, merged
from timespot.core.report import Report
from timespot.index import sources
from timespot.index.watching import stamps_of
from timespot.store.folder import LibraryFolder
from timespot.store.settings import is_under

State = Literal["off", "working", "watching", "paused", "failed"]

_CRASHED = "Indexing stopped unexpectedly, perhaps for lack of memory. Nothing is lost."


class _Worker:
    """One process, and what it has reported."""

    def __init__(self, arguments: Sequence[str], report: Report) -> None:
        command = [sys.executable, "-P", "-m", "timespot.api.worker", *arguments]
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        self.activity, self.report, self.error = STARTING, report, ""
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        with self._process as process:
            for line in process.stdout or ():
                with suppress(ValueError):  # the kill cut it short
                    match json.loads(line):
                        case {"activity": activity}:
                            self.activity = Activity(**activity)
                        case {"report": report}:
                            self.report = merged(self.report, Report(**report))
                        case {"error": error}:
                            self.error = error
        self.error = self.error or _CRASHED

    def kill(self) -> None:
        self._process.kill()
        self._listener.join()


class Job:
    """Links are followed only into `roots`, and into what the library already holds."""

    def __init__(self, folder: LibraryFolder, roots: Sequence[str], encoder: str | None) -> None:
        self._folder, self._roots, self._encoder = folder, roots, encoder
        self._orders, self._report, self._lock = Orders.read(folder), Report(), threading.RLock()
        self._worker: _Worker | None = None

    @property
    def state(self) -> State:
        with self._lock:
            if self._worker is None:
                return "paused" if self._orders and self._orders.paused else "off"
            return "failed" if self._worker.error else "working" if self._worker.activity.label else "watching"

    @property
    def activity(self) -> Activity:
        return worker.activity if (worker := self._worker) and not worker.error else Activity()

    @property
    def error(self) -> str:
        return worker.error if (worker := self._worker) else ""

    @property
    def report(self) -> Report:
        """The files that could not be used, wholly or in part, and why."""
        return worker.report if (worker := self._worker) else self._report

    @property
    def was_cancelled(self) -> bool:
        return bool(self._orders and self._orders.cancelled)

    def start(self) -> None:
        """Go on as the user last asked."""
        with self._lock:
            if self._worker is None and self._orders and not self._orders.paused and self._folder.settings.folders:
                self._worker = _Worker([str(self._folder.path), self._encoder or "", *self._roots], self._standing())

    def stop(self) -> None:
        """Until the next `start`, in this process or another."""
        with self._lock:
            if worker := self._worker:
                self._worker, self._report = None, worker.report
                worker.kill()

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """For a change to the library's folders or settings, which the worker reads when it starts."""
        with self._lock:
            self.stop()
            try:
                yield
            finally:
                self.start()

    def adopt(self, paths: Sequence[Path]) -> None:
        """Index those folders at the next `start`. If none is new, a pause or a cancel still holds."""
        known = self._folder.settings.folders
        if new := [path for path in paths if os.path.realpath(path) not in known]:
            self._take_on(new)
        elif paths and self._orders is None:
            self._order(Orders())

    def add(self, path: Path) -> None:
        """Index that folder now, whatever was paused, cancelled or forgotten in it."""
        with self.interrupted():
            self._take_on([path])

    def pause(self) -> None:
        with self.interrupted():
            self._order(replace(self._orders or Orders(), paused=True))

    def resume(self) -> None:
        """Also after a failure. Files that failed are tried again."""
        with self.interrupted():
            self._order(replace(self._orders or Orders(), paused=False))

    def cancel(self) -> None:
        """Leave the files that are there now as far as they have got. New ones are still indexed."""
        with self.interrupted():
            stamps = stamps_of(sources.present_files(self._folder, sounds=True, roots=self._roots))
            self._order(Orders(cancelled={str(file): stamp for file, stamp in stamps.items()}))

    def finish(self) -> None:
        """Take back a cancel."""
        with self.interrupted():
            self._order(Orders())

    def _standing(self) -> Report:
        """Of what the last worker reported, the faults in files that the library still looks for."""
        settings, report = self._folder.settings, self._report
        folders = settings.reach(settings.folders)
        wanted = {
            p for p in report.failed | report.warnings if is_under(p, folders) and not is_under(p, settings.forgotten)
        }
        return Report(
            failed={path: why for path, why in report.failed.items() if path in wanted},
            warnings={path: why for path, why in report.warnings.items() if path in wanted},
        )

    def _take_on(self, paths: Sequence[Path]) -> None:
        sources.remember(self._folder, paths)
        reached, cancelled = self._folder.settings.reach(paths), (self._orders or Orders()).cancelled
        self._order(Orders(cancelled={file: stamp for file, stamp in cancelled.items() if not is_under(file, reached)}))

    def _order(self, orders: Orders) -> None:
        orders.write(self._folder)
        self._orders = orders
