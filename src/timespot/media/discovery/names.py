"""Which video a name means, whether it was typed or comes from notes or annotations."""

import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from timespot.core.errors import TimespotError
from timespot.core.files import PathLike
from timespot.media.discovery.kinds import SOUND_SUFFIXES, VIDEO_SUFFIXES
from timespot.media.discovery.namesakes import folder_fit, twin_folder

log = logging.getLogger(__name__)


class UnclearName(TimespotError):
    """A name that fits no video, or several."""


class NoSuchVideo(UnclearName):
    """No video has that name, in any folder."""


class OtherFile(UnclearName):
    """The name is that of files which exist, and are not among the videos."""

    def __init__(self, message: str, files: list[str]) -> None:
        super().__init__(message)
        self.files = files


class VideoNames:
    """Finds one of some absolute paths by that path, or by its end with or without the suffix.

    `where` is what errors call these videos, such as "the library".
    """

    def __init__(self, paths: Iterable[str], where: str) -> None:
        self._paths, self._where = dict.fromkeys(paths), where
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        self._by_last_part = defaultdict(list)
        for path in self._paths:
            for part in {_last_part(path), _last_part(path).rpartition(".")[0]}:
                self._by_last_part[part].append(path)

    def one(self, name: PathLike, *, beside: Path | None = None) -> str:
        """The one video that is named."""
        first, *others = self.matches(name, beside=beside)
        if others:
            raise UnclearName(f"{str(name)!r} could be {first} or {others[0]}. Add its folder.")
        return first

    def matches(self, name: PathLike, *, beside: Path | None = None) -> list[str]:
        """The videos that fit equally well: at least one.

        `beside` is the folder of the file in which the name was found. Such a file may come from another machine, so
        the start of its path may differ; but it never means a namesake of a file that is here.
        """
        with suppress(ValueError):  # not every text can be a file's name
            if (path := os.path.realpath(Path(beside or "", name))) in self._paths:
                return [path]
        if beside:
            found = self._written_in(beside, str(name))
            return [other for other in found if Path(other).parent == beside] or found
        if not Path(name).is_absolute() and (found := self._ending_in(str(name))):
            return found
        raise NoSuchVideo(f"The video {str(name)!r} is not in {self._where}.")

    def _written_in(self, folder: Path, typed: str) -> list[str]:
        name, missing = typed.replace("\\", "/"), f"The video {typed!r} is not in {self._where}."
        if name.startswith("file://"):
            name = unquote(name.removeprefix("file://"))
        if here := self._files_at(folder / name):
            return self._known(here, typed)
        last = name.rpartition("/")[2]
        namesakes = self._ending_in(last)
        suffix = Path(last).suffix.lower()
        if not namesakes and (suffix[1:].isalpha() or suffix in VIDEO_SUFFIXES | SOUND_SUFFIXES):  # it was converted
            if here := self._files_at(folder / name.rpartition(".")[0]):
                return self._known(here, typed)
            namesakes = self._ending_in(last.rpartition(".")[0])
        if not namesakes:
            raise NoSuchVideo(missing)
        fits = {path: folder_fit(name, folder, path) for path in namesakes}
        best = max((fit for fit in fits.values() if fit is not None), default=None)
        if best is None:
            raise UnclearName(f"{missing} If {namesakes[0]} is meant, name it so.")
        found = [path for path, fit in fits.items() if fit == best]
        for twin in (Path(found[0]).parent, twin_folder(name, found[0])):
            if (files := self._files_at(twin / last)) and found[0] not in files:
                return self._known(files, typed)
        if best.is_guess and len(found) == 1:
            log.warning("%r is taken to be %s, although its folder is another.", typed, found[0])
        return found

    def _known(self, files: list[str], typed: str) -> list[str]:
        if known := [file for file in files if file in self._paths]:
            return known
        raise OtherFile(f"The video {typed!r} means {files[0]}, which is not in {self._where}.", files)

    def _files_at(self, path: Path) -> list[str]:
        """The file of that name, or else the videos that have it as their stem, whatever the case."""
        if path.parent not in self._listings:
            listing = self._listings[path.parent] = defaultdict(list)
            with suppress(OSError, ValueError):
                for file in filter(os.path.isfile, path.parent.iterdir()):
                    for key in (file.name, *[file.stem] * (file.suffix.lower() in VIDEO_SUFFIXES)):
                        listing[_last_part(key)].append(file)
        files = self._listings[path.parent].get(_last_part(path.name), [])
        exact = [file for file in files if path.name in (file.name, file.stem)]
        return sorted(map(os.path.realpath, exact or files))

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
