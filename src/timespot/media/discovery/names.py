"""Which video a name means, whether it was typed or comes from notes or annotations.

Cameras reuse their names, so day2/C0001.MP4 is not day1/C0001.MP4. But D:\\shoot\\day1\\C0001.MP4 is.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from timespot.core.errors import TimespotError
from timespot.core.files import PathLike
from timespot.media.discovery.kinds import SOUND_SUFFIXES, VIDEO_SUFFIXES

_CAMERA_FOLDER = re.compile(r"dcim|\d{3}\w{5}|private|m4root|xdroot|clips?|avchd|bdmv|stream|camera\d*|contents|video")
_COUNTER = re.compile(r"\d+|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:(?<=[-_ ])|(?<=cam)|(?<=card|reel))[a-z]$")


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
        last, suffix = name.rpartition("/")[2], Path(name).suffix.lower()
        may_be_converted = suffix[1:].isalpha() or suffix in VIDEO_SUFFIXES | SOUND_SUFFIXES
        for spelling in (name, name.rpartition(".")[0]) if may_be_converted else (name,):
            if here := self._files_at(folder / spelling):
                return self._known(here, typed)
            if namesakes := self._ending_in(spelling.rpartition("/")[2]):
                break
        else:
            raise NoSuchVideo(missing)
        fits = {path: fit for path in namesakes if (fit := _folder_fit(name, folder, path)) is not None}
        if not fits:
            raise UnclearName(f"{missing} If {namesakes[0]} is meant, name it so.")
        best = max(fits.values())
        found = [path for path, fit in fits.items() if fit == best]
        for twin in (Path(found[0]).parent, _twin_folder(name, found[0])):
            if (files := self._files_at(twin / last)) and found[0] not in files:
                return self._known(files, typed)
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


def _folder_fit(name: str, folder: Path, video: str) -> int | None:
    """In how many folders both the video and `name`, which a file in `folder` gives, end. None if it is another."""
    written, actual = _folders(name), _folders(video)
    shared = _shared(written, actual)
    if not written:  # the file's own folder speaks for it: shoot/day2 is not about shoot/day1
        own = _folders(f"{folder}/")
        above = -_shared(own, actual) - 1
        return None if own[:above] == actual[:above] and _are_of_a_series(own, actual) else 0
    telling = [part for part in written[len(written) - shared :] if not _CAMERA_FOLDER.fullmatch(_last_part(part))]
    if len(telling) < 2 and _are_of_a_series(written, actual):
        return None
    return shared if telling or shared == len(written) else None


def _twin_folder(name: str, video: str) -> Path:
    """Where the named file would be, if its folder lay beside the video's: .../day2/CLIP for .../day1/CLIP."""
    written, parents = _folders(name), Path(video).parents
    differing = _shared(written, _folders(video)) + 1
    if differing > min(len(written), len(parents) - 1):
        return parents[0]
    return parents[differing].joinpath(*written[-differing:])


def _folders(path: str) -> list[str]:
    return [part for part in path.replace("\\", "/").split("/")[:-1] if not re.fullmatch(r"\.{0,2}|[A-Za-z]:", part)]


def _shared(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(reversed(first), reversed(second), strict=False))
    return next((count for count, (a, b) in pairs if _last_part(a) != _last_part(b)), min(len(first), len(second)))


def _are_of_a_series(first: list[str], second: list[str]) -> bool:
    """Whether the last folders that differ do so only in a number, a letter or a weekday."""
    shared = _shared(first, second)
    if shared == min(len(first), len(second)):
        return False
    one, other = (_COUNTER.sub("#", _last_part(folders[-shared - 1])) for folders in (first, second))
    return one == other


def _portable(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/"))


def _last_part(path: str) -> str:
    return _portable(path).rpartition("/")[2].casefold()
