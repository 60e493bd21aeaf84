"""Where a library's footage lies: the folders that it was given, and the files that it knows."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from timespot.core.errors import UsageError
from timespot.index.extractors.base import Hearing
from timespot.index.loop import FORGOTTEN
from timespot.media.discovery.identity import is_on_absent_drive
from timespot.media.discovery.kinds import SOUND_SUFFIXES
from timespot.media.discovery.walk import LEADS_OUT, Found
from timespot.store.catalogue import Entry, by_content
from timespot.store.folder import LibraryFolder
from timespot.store.settings import Settings, is_under
from timespot.store.tracks import is_writable

log = logging.getLogger(__name__)


def remember(folder: LibraryFolder, paths: Sequence[Path]) -> None:
    """Keep the folders among the paths. A forgotten folder is taken back by its own name, but not by its parent's."""
    settings = folder.settings
    take_back(folder, [path for path in paths if settings.passes_over(os.path.realpath(path))])
    new = {os.path.realpath(path) for path in paths if path.is_dir()}
    folder.change_settings(lambda old: replace(old, folders=sorted({*old.folders, *new})))


def take_back(folder: LibraryFolder, paths: Sequence[Path]) -> None:
    """What was forgotten under any of the paths is wanted again."""
    if reached := folder.settings.reach(paths):
        with folder.writing():
            folder.change_settings(lambda old: old.unmarked(reached))
            videos = folder.identities.all().values()
            barred = (video for video in videos if any(is_under(path, reached) for path in video.barred))
            folder.identities.save([video.taken_back(reached) for video in barred])


def remember_hearing(folder: LibraryFolder, paths: Sequence[Path], hearing: Hearing) -> None:
    given = {name: value for name, value in vars(hearing).items() if value is not None}
    if os.path.isdir(given.get("model", "")):
        given["model"] = os.path.realpath(given["model"])
    folder.change_settings(lambda old: old.heard(paths, given) if given else old)


def follow_library(folder: LibraryFolder) -> None:
    """If the library has moved, a folder that is gone is looked for where it would lie had it moved along."""

    def change(old: Settings) -> Settings:
        if not old.folders or not is_writable(folder.path):
            return old
        moved = _mover({(old.home, home)} if old.home else ())
        folders = {to if (to := moved(path)) and not is_on_absent_drive(Path(path)) else path for path in old.folders}
        return replace(old.following(moved), folders=sorted(folders), home=home)

    home = os.path.realpath(folder.path)
    folder.change_settings(change)


def follow_moves(folder: LibraryFolder, moves: Mapping[str, str], indexed: Collection[str]) -> None:
    """Carry marks to where their videos have gone, but never onto a folder that holds any of the `indexed` paths."""
    in_use = {str(place) for path in indexed for place in Path(path).parents}
    moved = _mover({(old, new) for new, old in moves.items() if old != new})

    def change(old: Settings) -> Settings:
        now = old.following(lambda mark: to if (to := moved(mark)) not in in_use else None)
        alone = (new for new, before in moves.items() if old.is_narrated(before) and now.is_narrated(new) is None)
        return replace(now, narration=now.narration | dict.fromkeys(alone, True))

    folder.change_settings(change)


def _mover(examples: Iterable[tuple[str, str]]) -> Callable[[str], str | None]:
    """From some paths before and after a move, where any other that is gone now lies, if it moved with them."""
    roots = set[tuple[tuple[str, ...], tuple[str, ...]]]()
    for old, new in ((PureWindowsPath(old).parts, Path(new).parts) for old, new in examples):  # from any system
        while len(old) > 1 < len(new) and old[-1] == new[-1]:
            old, new = old[:-1], new[:-1]
        roots.add((old, new))

    def moved(path: str) -> str | None:
        parts = () if os.path.exists(path) else PureWindowsPath(path).parts
        places = (Path(*new, *parts[len(old) :]) for old, new in sorted(roots) if parts[: len(old)] == old)
        return next((str(place) for place in places if os.path.exists(place)), None)

    return moved


def remember_links(folder: LibraryFolder, found: Found) -> None:
    """In place of the earlier links of the folders that were looked through."""

    def change(old: Settings) -> Settings:
        elsewhere = {link: to for link, to in old.links.items() if Path(link).parent not in found.folders}
        return replace(old, links=elsewhere | found.links)

    folder.change_settings(change)


def check_remembers(folder: LibraryFolder) -> None:
    folders = folder.settings.folders
    if not folders and not folder.catalogue.entries():
        cause = f"The library {folder.path} has no folders yet."
        raise UsageError(cause, "Name one: timespot index FOLDER", kind="no-folders")
    if not folders:
        log.warning("This library knows only single files. To have new ones found, index their folder.")


def present_files(folder: LibraryFolder, *, sounds: bool, roots: Collection[str] | None = None) -> Found:
    """The files of the library and of its folders that are there now.

    Given `roots`, a link is followed only into those, the library's folders, or where one was followed before.
    """
    settings = folder.settings
    folders = set(settings.folders)
    absent = {path for path in folders if not os.path.isdir(path)}
    allowed = {*(roots or ()), *folders, *settings.links.values()}
    found = Found(sounds, lambda real: roots is None or is_under(real, allowed))
    found.add(map(Path, sorted(folders - absent)))
    known = {Path(entry.path) for entry in folder.catalogue.entries() if os.path.isfile(entry.path)}
    unwanted = {file for file in found.footage - known if settings.passes_over(str(file))}
    found.footage -= unwanted
    known -= {Path(path) for path, why in found.skipped.items() if why.endswith(LEADS_OUT)}
    found.skipped |= dict.fromkeys(sorted(absent), "a folder that is not there now")
    found.skipped |= dict.fromkeys(sorted(map(str, unwanted)), FORGOTTEN)
    return found.add(file for file in known - found.footage if sounds or file.suffix.lower() not in SOUND_SUFFIXES)


def missing_videos(folder: LibraryFolder, paths: Sequence[Path] | None) -> list[list[Entry]]:
    """The places, former ones too, of each video that is at none of them; but only if one is under the paths."""
    reached = None if paths is None else folder.settings.reach(paths)
    videos = by_content(folder.catalogue.every_place()).values()
    wanted = (places for places in videos if reached is None or any(is_under(e.path, reached) for e in places))
    return [places for places in wanted if not any(map(Entry.is_there, places))]
