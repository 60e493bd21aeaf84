"""Work that may take longer than a browser waits: teaching, and making a reel."""

import logging
import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from timespot import TimespotError
from timespot.api import Progress
from timespot.web.wording import for_page

log = logging.getLogger(__name__)

Work = Callable[[Path, Progress], dict[str, Any]]
"""It is given a folder of its own, and returns the fields of the finished `Task`."""


@dataclass(frozen=True)
class Task:
    """`message` is the outcome, or why it failed. `model` names what a teaching has made."""

    state: Literal["idle", "running", "done", "failed"] = "idle"
    id: str = ""
    title: str = ""
    progress: float = 0.0
    message: str = ""
    model: str | None = None


class Background:
    """Runs one task at a time. That and its `folder` are kept until the next, or until `drop`."""

    def __init__(self) -> None:
        self.latest, self._lock = Task(), threading.RLock()
        self.folder: Path | None = None

    def start(self, work: Work, title: str = "") -> Task | None:
        """None if another is running."""
        with self._lock:
            if self.latest.state == "running":
                return None
            self.drop()
            self.latest = Task("running", os.urandom(8).hex(), title)
            self.folder = Path(tempfile.mkdtemp(prefix="timespot-"))
            threading.Thread(target=self._run, args=(self.latest, work, self.folder), daemon=True).start()
            return self.latest

    def drop(self) -> None:
        """A task that is running ends when it next reports progress."""
        with self._lock:
            if self.folder:
                shutil.rmtree(self.folder, ignore_errors=True)
            self.latest, self.folder = Task(), None

    def _run(self, task: Task, work: Work, folder: Path) -> None:
        def advance(label: str, done: float, total: float) -> None:
            if not self._publish(replace(task, progress=done / total if total else 0.0)):
                raise TimespotError("It was cancelled.")

        try:
            self._publish(replace(task, state="done", progress=1.0, **work(folder, advance)))
        except Exception as error:  # the page must not wait for ever
            reason = for_page(error) if isinstance(error, TimespotError | OSError) else repr(error)
            if self._publish(replace(task, state="failed", message=reason)):
                log.warning("%s", reason)

    def _publish(self, task: Task) -> bool:
        """False if it has been dropped."""
        with self._lock:
            if is_wanted := self.latest.id == task.id:
                self.latest = task
            return is_wanted
