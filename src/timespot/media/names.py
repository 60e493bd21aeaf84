"""Which video a name means, whether it was typed or comes from notes or annotations."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from timespot.common.errors import TimespotError
from timespot.common.files import PathLike


class UnclearName(TimespotError):
    """A name that fits no video, or several."""


class VideoNames:
    """Finds one of some absolute paths by that path, or by its end with or without the suffix.

    `where` is what errors call these videos, such as "the library".
    """

    def __init__(self, paths: Iterable[str], where: str) -> None:
        self._paths, self._where = dict.fromkeys(paths), where
        self._by_last_part = defaultdict(list)
        for path in self._paths:
            for part in {_last_part(path), _last_part(path).rpartition(".")[0]}:
                self._by_last_part[part].append(path)

    def scope(self, name: PathLike) -> list[str]:
        """All the videos under a folder, or else the one video that is named."""
        inside = str(Path(os.path.realpath(name), "_"))[:-1]
        return [path for path in self._paths if path.startswith(inside)] or [self.one(name)]

    def one(self, name: PathLike, *, beside: Path | None = None) -> str:
        """The one video that is named."""
        first, *others = self.matches(name, beside=beside)
        if others:
            raise UnclearName(f"{str(name)!r} could be {first} or {others[0]}. Add its folder.")
        return first

    def matches(self, name: PathLike, *, beside: Path | None = None) -> list[str]:
        """The videos that fit equally well: at least one.

        `beside` is the folder of the file in which the name was found. Such a file may come from another
        machine, so ever less of the name is tried, and a video in that folder wins a tie.
        """
        if (path := os.path.realpath(Path(beside or "", name))) in self._paths:
            return [path]
        endings = [] if Path(name).is_absolute() else [str(name)]
        if beside:
            endings = [str(name), path, PureWindowsPath(name).name, PureWindowsPath(name).stem]
        for found in filter(None, map(self._ending_in, endings)):
            return [other for other in found if Path(other).parent == beside] or found
        raise UnclearName(f"The video {str(name)!r} is not in {self._where}.")

    def _ending_in(self, name: str) -> list[str]:
        """Case counts only where it tells the paths apart."""
        for fold in (str, str.casefold):
            ending = "/" + fold(_portable(name)).removeprefix("./").lstrip("/")
            paths = ((path, fold("/" + _portable(path))) for path in self._by_last_part.get(_last_part(name), ()))
            if found := [p for p, text in paths if text.endswith(ending) or text.rpartition(".")[0].endswith(ending)]:
                return found
        return []


def _portable(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/"))


def _last_part(path: str) -> str:
    return _portable(path).rpartition("/")[2].casefold()
