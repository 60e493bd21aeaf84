"""Where a library's footage lies: the folders that it was given, and the files that it knows."""

import logging
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from timespot.common.errors import UsageError
from timespot.media.discover import SOUND_SUFFIXES, recording_order, videos_under
from timespot.media.names import UnclearName
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)


def remember(folder: LibraryFolder, paths: Sequence[Path]) -> None:
    """Keep the folders among the paths. What was forgotten under any of them is wanted again."""
    old, given = folder.settings, {os.path.realpath(path) for path in paths}
    folders = sorted({*old.folders, *(path for path in given if Path(path).is_dir())})
    new = replace(old, folders=folders, forgotten=[path for path in old.forgotten if not _is_under(path, given)])
    if new != old:
        folder.settings = new


def forget(folder: LibraryFolder, names: Sequence[Path]) -> list[Entry]:
    """The entries that the names mean. From now on they, and any folders named, are not looked for."""
    old, every, entries = folder.settings, folder.catalogue.entries(), list[Entry]()
    places = {os.path.realpath(name) for name in names}
    for name in names:
        try:
            entries += folder.scope(name, every)
        except UnclearName:
            if os.path.realpath(name) not in old.folders:  # a folder that has no videos yet
                raise
    folders = [path for path in old.folders if not _is_under(path, places)]
    passed_over = {*old.forgotten, *(entry.path for entry in entries), *(p for p in places if Path(p).is_dir())}
    new = replace(old, folders=folders, forgotten=sorted(path for path in passed_over if _is_under(path, folders)))
    if new != old:
        folder.settings = new
    return entries


def remembered_files(folder: LibraryFolder, *, sounds: bool) -> list[Path]:
    """`present_files`, with a word on what cannot be looked through."""
    folders = folder.settings.folders
    if not folders and not folder.catalogue.entries():
        raise UsageError(f"The library {folder.path} has no folders yet. Name one: timespot index FOLDER")
    if not folders:
        log.warning("This library knows only single files. To have new ones found, run: timespot index FOLDER")
    for path in folders:
        if not Path(path).is_dir():
            log.warning("%s is not there now. Its videos are kept; timespot forget drops them.", path)
    return present_files(folder, sounds=sounds)


def present_files(folder: LibraryFolder, *, sounds: bool) -> list[Path]:
    """The files of the library and of its folders that are there now, in recording order."""
    settings = folder.settings
    folders, forgotten = set(settings.folders), set(settings.forgotten)
    found = {file for path in map(Path, folders) if path.is_dir() for file in videos_under(path, sounds=sounds)}
    known = (Path(entry.path) for entry in folder.catalogue.entries())
    single = {file for file in known if (sounds or file.suffix.lower() not in SOUND_SUFFIXES) and file.is_file()}
    return sorted(single | {file for file in found if _is_wanted(file, folders, forgotten)}, key=recording_order)


def _is_wanted(file: Path, folders: Collection[str], forgotten: Collection[str]) -> bool:
    """The nearest of the two kinds of mark counts."""
    marks = (place for place in map(str, (file, *file.parents)) if place in folders or place in forgotten)
    return next(marks, None) not in forgotten


def _is_under(path: str, places: Collection[str]) -> bool:
    return any(str(place) in places for place in (Path(path), *Path(path).parents))
