"""Arrays that can be made again."""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError
from timespot.store.tracks import is_writable, mapped_rows, write_rows


class Cache:
    """A folder with a file for each array. Files appear whole, so no lock is needed."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._unsaved = folder, dict[str, np.ndarray]()

    def get(self, name: str, *, verified: bool = True) -> np.ndarray | None:
        """None if it is missing or damaged. The file is open while the array lives: keep only copies."""
        unsaved = self._unsaved.get(name)
        return mapped_rows(self._folder / f"{name}.npy", verified=verified) if unsaved is None else unsaved

    def put(self, name: str, array: np.ndarray) -> None:
        """If the library is read-only or its disk is full, the array stays in memory."""
        self._unsaved[name] = array
        with suppress(TimespotError, OSError):
            if is_writable(self._folder):
                write_rows(self._folder / f"{name}.npy", array)
                self._unsaved.pop(name, None)

    def remove(self, name: str) -> None:
        with suppress(OSError):
            (self._folder / f"{name}.npy").unlink()

    def keep_only(self, names: Container[str]) -> None:
        for file in self._folder.glob("[!.]*.npy"):
            if file.stem not in names:
                self.remove(file.stem)
