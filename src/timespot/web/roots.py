"""The folders inside which the page may look for footage."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from timespot.api.front_ends import why_not_folder
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import as_path


class Roots:
    """The user's home, and the folders given to `serve`. A path counts by where it really leads."""

    def __init__(self, given: Iterable[Path]) -> None:
        self.paths = list(dict.fromkeys(os.path.realpath(path) for path in (Path.home(), *given)))

    def holds(self, path: Path) -> bool:
        return self._has_inside(os.path.realpath(path))

    def _has_inside(self, path: str) -> bool:
        return any(map(Path(path).is_relative_to, self.paths))

    def folder(self, typed: str) -> Path:
        """The real path of a folder, as typed or pasted. Of a path outside, not even its existence is told."""
        path = Path(self.paths[0], os.path.expanduser(as_path(typed.strip().strip("\"'"))))  # noqa: PTH111
        is_share = path.drive.startswith("\\\\")  # on Windows, merely resolving one contacts its host
        if (is_share and not self._has_inside(os.path.normpath(path))) or not self.holds(path):
            cause = "That is outside your home folder and the folders that the viewer was started with."
            raise TimespotError(cause, "To allow it, start the viewer with that folder.", kind="outside-roots")
        if not os.path.isdir(path):
            raise UsageError(f"There is no folder {path}.")
        return Path(os.path.realpath(path))

    def subfolders(self, folder: Path) -> list[Path]:
        """Those that `index` would look through."""
        with suppress(OSError):
            inside = (path for path in folder.iterdir() if self.holds(path) and os.path.isdir(path))
            return sorted((path for path in inside if not why_not_folder(path)), key=lambda path: path.name.casefold())
        raise TimespotError(f"{folder} cannot be read.")
