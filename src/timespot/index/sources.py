"""Where a library's footage lies: the folders that it was given, and the files that it knows."""

import logging
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from timespot.core.errors import UsageError
from timespot.media.discovery.kinds import SOUND_SUFFIXES
from timespot.media.discovery.walk import LEADS_OUT, Found
from timespot.store.catalogue import Entry, by_content
from timespot.store.folder import LibraryFolder
from timespot.store.settings import Settings, is_under

log = logging.getLogger(__name__)


def remember(folder: LibraryFolder, paths: Sequence[Path]) -> None:
    """Keep the folders among the paths. What was forgotten under any of them is wanted again."""

    def change(old: Settings) -> Settings:
        folders = sorted({*old.folders, *(os.path.realpath(path) for path in paths if path.is_dir())})
        reached = old.reach(paths)
        return replace(old, folders=folders, forgotten=[path for path in old.forgotten if not is_under(path, reached)])

    folder.change_settings(change)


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
    folders, forgotten = set(settings.folders), set(settings.forgotten)
    absent = {path for path in folders if not os.path.isdir(path)}
    allowed = {*(roots or ()), *folders, *settings.links.values()}
    found = Found(sounds, lambda real: roots is None or is_under(real, allowed))
    found.add(map(Path, sorted(folders - absent)))
    known = {Path(entry.path) for entry in folder.catalogue.entries() if os.path.isfile(entry.path)}
    unwanted = {file for file in found.footage - known if not _is_wanted(file, folders, forgotten)}
    found.footage -= unwanted
    known -= {Path(path) for path, why in found.skipped.items() if why.endswith(LEADS_OUT)}
    found.skipped |= dict.fromkeys(sorted(absent), "a folder that is not there now")
    found.skipped |= dict.fromkeys(sorted(map(str, unwanted)), "forgotten; add it or its folder again to have it back")
    return found.add(file for file in known - found.footage if sounds or file.suffix.lower() not in SOUND_SUFFIXES)


def missing_videos(folder: LibraryFolder, paths: Sequence[Path] | None) -> list[list[Entry]]:
    """The places, former ones too, of each video that is at none of them; but only if one is under the paths."""
    reached = None if paths is None else folder.settings.reach(paths)
    videos = by_content(folder.catalogue.every_place()).values()
    wanted = (places for places in videos if reached is None or any(is_under(e.path, reached) for e in places))
    return [places for places in wanted if not any(map(Entry.is_there, places))]


def _is_wanted(file: Path, folders: Collection[str], forgotten: Collection[str]) -> bool:
    """The nearest of the two kinds of mark counts."""
    marks = (place for place in map(str, (file, *file.parents)) if place in folders or place in forgotten)
    return next(marks, None) not in forgotten
