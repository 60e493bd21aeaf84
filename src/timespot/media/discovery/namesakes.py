"""Whether a path that was written elsewhere means a video that is here, or only another of the same name.

Cameras reuse their names, so day2/C0001.MP4 is not day1/C0001.MP4. But D:\\shoot\\day1\\C0001.MP4 is.
"""

import os
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

_CAMERA_FOLDER = re.compile(r"dcim|\d{3}\w{5}|private|m4root|xdroot|clips?|avchd|bdmv|stream|camera\d*|contents|video")
_CAMERA_NAME = re.compile(r"\D{0,8}\d{3,6}\D{0,3}")
"""A counter, which starts again on each card. A name with a date in it is not used twice."""
_COUNTER = re.compile(r"\d+|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:(?<=[-_ ])|(?<=cam)|(?<=card|reel))[a-z]$")


class Fit(NamedTuple):
    """The greater fits better."""

    shared: int
    """Folders in which both paths end."""
    is_guess: bool = False
    """Nothing but the file's own name agrees."""


def folder_fit(name: str, folder: Path, video: str) -> Fit | None:
    """How well the folders of `name`, which a file in `folder` gives, fit those of the video. None if they do not."""
    written, actual = _folders(name), _folders(video)
    shared = _shared(written, actual)
    if shared == len(written):
        return Fit(shared) if written or not _is_next_in_series(_folders(f"{folder}/"), actual) else None
    telling = [part for part in written[len(written) - shared :] if not _CAMERA_FOLDER.fullmatch(_folded(part))]
    if len(telling) < 2 and _are_of_a_series(written, actual):
        return None
    if telling:
        return Fit(shared)
    has_twin = os.path.isdir(twin_folder(name, video))
    has_same_parent = _shared(written[: -shared - 1], actual[: -shared - 1]) > 0
    if has_twin or has_same_parent or not re.match(r"/|~|[A-Za-z]:/", name):
        return None
    return None if not shared and _CAMERA_NAME.fullmatch(Path(video).stem) else Fit(shared, is_guess=True)


def twin_folder(name: str, video: str) -> Path:
    """Where the named file would be, if its folder lay beside the video's: .../day2/CLIP for .../day1/CLIP."""
    written, parents = _folders(name), Path(video).parents
    differing = _shared(written, _folders(video)) + 1
    if differing > min(len(written), len(parents) - 1):
        return parents[0]
    return parents[differing].joinpath(*written[-differing:])


def _folders(path: str) -> list[str]:
    return [part for part in path.replace("\\", "/").split("/")[:-1] if not re.fullmatch(r"\.{0,2}|[A-Za-z]:", part)]


def _folded(part: str) -> str:
    return unicodedata.normalize("NFC", part).casefold()


def _shared(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(reversed(first), reversed(second), strict=False))
    return next((count for count, (a, b) in pairs if _folded(a) != _folded(b)), min(len(first), len(second)))


def _is_next_in_series(first: list[str], second: list[str]) -> bool:
    """Whether two folders of this machine are such as shoot/day1 and shoot/day2."""
    above = -_shared(first, second) - 1
    return first[:above] == second[:above] and _are_of_a_series(first, second)


def _are_of_a_series(first: list[str], second: list[str]) -> bool:
    """Whether the last folders that differ do so only in a number, a letter or a weekday."""
    shared = _shared(first, second)
    if shared == min(len(first), len(second)):
        return False
    one, other = (_COUNTER.sub("#", _folded(folders[-shared - 1])) for folders in (first, second))
    return one == other
