"""Work that may take longer than a browser waits: teaching, and making a reel."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from timespot import TimespotError
from timespot.core.progress import Progress
from timespot.web.wording import for_page

Work = Callable[[Path, Progress], dict[str, Any]]
"""It is given a folder of its own, and returns the fields of the finished `Task`."""


@dataclass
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
            if task is not self.latest:
                raise TimespotError("It was cancelled.")
            task.progress = done / total if total else 0.0

        try:
            vars(task).update(work(folder, advance), progress=1.0, state="done")
        except Exception as error:  # the page must not wait for ever
            task.message, task.state = for_page(error), "failed"
