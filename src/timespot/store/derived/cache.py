"""Arrays that can be made again."""

from collections.abc import Callable, Container
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from timespot.core.errors import TimespotError
from timespot.store.tracks import is_writable, mapped_rows, write_rows


def previews_folder() -> Path:
    """Of the pieces that were converted for a browser. Each file's name begins with its video's content."""
    return platformdirs.user_cache_path("timespot") / "previews"


class Cache:
    """A folder with a file for each array. Files appear whole, so no lock is needed."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._unsaved = folder, dict[str, np.ndarray]()

    def get(self, name: str, *, verified: bool = True) -> np.ndarray | None:
        """None if it is missing or damaged. The file is open while the array lives: keep only copies."""
        unsaved = self._unsaved.get(name)
        return mapped_rows(f"{self._folder}/{name}.npy", verified=verified) if unsaved is None else unsaved

    def put(self, name: str, array: np.ndarray, is_wanted: Callable[[], bool] = lambda: True) -> None:
        """If the library is read-only or its disk is full, the array stays in memory.

        `is_wanted` is asked once the file's draft exists. `forget` deletes a video's tracks, then the drafts here, and
        then the files: so either it is asked too late to say yes, or what is written is deleted.
        """
        self._unsaved[name] = array
        with suppress(TimespotError, OSError):
            if is_writable(self._folder):
                write_rows(self._folder / f"{name}.npy", array, is_wanted)
                self._unsaved.pop(name, None)

    def remove(self, name: str) -> None:
        with suppress(OSError):
            (self._folder / f"{name}.npy").unlink()

    def keep_only(self, names: Container[str]) -> None:
        for file in self._folder.glob("[!.]*.npy"):
            if file.stem not in names:
                self.remove(file.stem)
