"""The models that a viewer can switch between, and the teaching that adds to them."""

import datetime
import logging
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from timespot.api.library import Library
from timespot.api.teach import teach
from timespot.core.errors import TimespotError, UsageError
from timespot.search.models import CONFIG, ZERO_SHOT, Model, load_model
from timespot.web.wording import for_page

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Teaching:
    state: Literal["idle", "running", "done", "failed"] = "idle"
    progress: float = 0.0
    message: str = ""
    model: str | None = None


class Models:
    """Requests choose by name among these, so that none can name a path."""

    def __init__(self, library: Library, folder: Path, first: str) -> None:
        self._library, self._folder, self._lock = library, folder, threading.Lock()
        self._load = lru_cache(4)(load_model)
        self.default, self._first = Path(first).resolve().name if Path(first).is_dir() else first, first
        self.teaching = Teaching()

    def _paths(self) -> dict[str, str]:
        taught = {path.parent.name: str(path.parent) for path in sorted(self._folder.glob(f"*/{CONFIG}"))}
        return {ZERO_SHOT: ZERO_SHOT} | taught | {self.default: self._first}

    def names(self) -> list[str]:
        return list(self._paths())

    def get(self, name: str | None) -> Model:
        path = self._paths().get(name or self.default)
        if path is None:
            raise UsageError(f"This viewer has no model called {name!r}.")
        return self._load(path)

    def start_teaching(self) -> Teaching:
        with self._lock:
            if self.teaching.state != "running":
                self.teaching = Teaching("running")
                threading.Thread(target=self._teach, daemon=True).start()
            return self.teaching

    def _teach(self) -> None:
        def advance(label: str, done: float, total: float) -> None:
            self.teaching = Teaching("running", done / total)

        name = f"taught-{datetime.datetime.now():%Y-%m-%d-%H%M%S}"
        try:
            lesson = teach([], self._folder / name, library=self._library, progress=advance)
            self.teaching = Teaching("done", 1.0, lesson.summary, name)
        except Exception as error:  # the page must not wait for ever
            log.warning("Teaching failed: %s", error)
            self.teaching = Teaching(
                "failed", 0.0, for_page(error) if isinstance(error, TimespotError) else repr(error)
            )
