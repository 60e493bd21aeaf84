"""The picture rows of videos that are not fully indexed: a quick pass's, and those that searches have added."""

import threading
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from timespot.core.errors import TimespotError
from timespot.store.sparse_rows import merged
from timespot.store.tracks import Tracks


class CoarseRows:
    """Rows are as in `timeline.sparse`. What a read-only library cannot take is kept in memory."""

    def __init__(self, tracks: Tracks) -> None:
        self._tracks, self._unsaved, self._lock = tracks, dict[str, np.ndarray](), threading.Lock()

    def contents(self) -> Collection[str]:
        return self._tracks.stamps()

    def of(self, content: str) -> np.ndarray | None:
        """None if there are none, or they are damaged. The file is open while they live: keep only copies."""
        stored = self._tracks.mapped(content)
        return stored if stored is None else self._unsaved.get(content, stored)

    def add(self, content: str, rows: np.ndarray) -> None:
        """Unless the video has been finished or forgotten meanwhile."""
        with self._lock:
            if (known := self.of(content)) is not None:
                known = self._unsaved[content] = merged(known, rows)
                with suppress(TimespotError, OSError):
                    self._tracks.write(content, known)
                    del self._unsaved[content]
