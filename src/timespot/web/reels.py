"""Making a reel in the background, since it may take longer than a browser waits."""

import logging
import os
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from timespot.core.errors import TimespotError
from timespot.exporting.export import write_as_reel
from timespot.exporting.selections import Opener, Selection
from timespot.web.wording import collected_warnings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reel:
    state: Literal["idle", "running", "done", "failed"] = "idle"
    id: str = ""
    title: str = ""
    progress: float = 0.0
    messages: list[str] = field(default_factory=list)
    """Why it failed, or what was left out."""


class _Dropped(Exception):
    pass


class Reels:
    """One at a time. It is kept until the next, or until the viewer stops."""

    def __init__(self) -> None:
        self.latest, self._lock = Reel(), threading.Lock()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def start(self, selections: Sequence[Selection], title: str, opener: Opener) -> Reel:
        if self.latest.state == "running":
            raise TimespotError("Another reel is being made. Wait for it, or cancel it.")
        self.drop()
        with self._lock:
            self._scratch = tempfile.TemporaryDirectory(prefix="timespot-", ignore_cleanup_errors=True)
            self.latest = reel = Reel("running", os.urandom(8).hex(), title)
            threading.Thread(target=self._make, args=(reel, selections, opener, self._path()), daemon=True).start()
            return reel

    def drop(self) -> None:
        """Cancel the reel, or delete the finished one."""
        with self._lock:
            if self._scratch:
                self._scratch.cleanup()
            self.latest, self._scratch = Reel(), None

    def file(self) -> Path:
        if self.latest.state != "done":
            raise TimespotError("No reel is ready.")
        return self._path()

    def _path(self) -> Path:
        assert self._scratch
        return Path(self._scratch.name, "reel.mp4")

    def _make(self, reel: Reel, selections: Sequence[Selection], opener: Opener, target: Path) -> None:
        def advance(label: str, done: float, total: float) -> None:
            if not self._publish(replace(reel, progress=done / total if total else 0.0)):
                raise _Dropped

        try:
            with collected_warnings() as warnings:
                write_as_reel(selections, reel.title, opener, target, advance)
            self._publish(replace(reel, state="done", progress=1.0, messages=warnings))
        except Exception as error:  # the page must not wait for ever
            reason = str(error) if isinstance(error, TimespotError | OSError) else repr(error)
            if self._publish(replace(reel, state="failed", messages=[reason])):
                log.warning("The reel failed: %s", reason)

    def _publish(self, reel: Reel) -> bool:
        """False if it has been dropped."""
        with self._lock:
            if is_wanted := self.latest.id == reel.id:
                self.latest = reel
            return is_wanted
