"""Dropping videos from a library: the only way in which it gives up work."""

import logging
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from timespot.core.spans import SCREEN, SPEECH
from timespot.index.leftovers import changing
from timespot.index.sources import missing_videos
from timespot.media.discovery.names import UnclearName
from timespot.store.catalogue import Entry, by_content
from timespot.store.derived.words import WordIndex
from timespot.store.folder import LibraryFolder
from timespot.store.settings import Settings, is_under

log = logging.getLogger(__name__)


def forget(folder: LibraryFolder, names: Sequence[Path]) -> list[str]:
    """Drop the places that the names mean. From now on they, and any folders named, are not looked for."""
    entries, every = folder.catalogue.entries(), folder.catalogue.every_place()
    named = list(dict.fromkeys(place for name in names for place in _meant(folder, name, entries, every)))
    folder.change_settings(partial(_passing_over, names, named))
    going, current, staying = set(named), set(entries), []
    for places in by_content(every).values():
        if not going.isdisjoint(current.intersection(places)):
            copies = [place for place in places if place not in going and (place in current or place.is_there())]
            staying += copies[:1]
            going.update(() if copies else places)
    drop_places(folder, going)
    if staying:
        log.info("Copies of %d stay in the library, such as %s.", len(staying), staying[0].path)
    return [place.path for place in named]


def forget_missing(folder: LibraryFolder, names: Sequence[Path] | None) -> list[str]:
    """Drop the videos that are at none of their places. One that comes back is indexed again."""
    missing = missing_videos(folder, None)
    if names is not None:
        gone = [place for places in missing for place in places]
        named = {place for name in names for place in _among_missing(folder, name, gone)}
        missing = [places for places in missing if not named.isdisjoint(places)]
    drop_places(folder, [place for places in missing for place in places])
    if names is None and (unlisted := unlisted_contents(folder)):
        drop_tracks(folder, unlisted)
        log.info("Also dropped what was stored of %d videos that the catalogue does not list.", len(unlisted))
    return [places[0].path for places in missing]


def unlisted_contents(folder: LibraryFolder) -> list[str]:
    """Those that have tracks but no place, as after the catalogue was deleted and only partly made again."""
    listed = {entry.fingerprint for entry in folder.catalogue.every_place()}
    return sorted(folder.contents() - listed) if listed else []


def drop_places(folder: LibraryFolder, places: Collection[Entry]) -> None:
    """And all that is stored of the videos that have no other, but for their notes."""
    if going := {(place.path, place.fingerprint) for place in places}:
        staying = {e.fingerprint for e in folder.catalogue.every_place() if (e.path, e.fingerprint) not in going}
        with changing(folder):  # a kill may have left a part of a transcript
            drop_tracks(folder, sorted({place.fingerprint for place in places} - staying))
            folder.catalogue.remove(going)  # last, so that a kill leaves no transcript that it does not know of


def drop_tracks(folder: LibraryFolder, contents: Sequence[str]) -> None:
    """And all that was derived from them."""
    for tracks, content in product(folder.every_tracks(), contents):
        tracks.remove(content)
    folder.prune_derived()
    for channel in SPEECH, SCREEN:
        WordIndex(folder.word_index_file(channel)).build(folder.tracks(channel).stamps(), None)
    folder.recordings.remove(contents)


def _among_missing(folder: LibraryFolder, name: Path, gone: Sequence[Entry]) -> list[Entry]:
    """A name that is not in the library at all is refused."""
    with suppress(UnclearName):
        return folder.videos.scope(name, gone)
    _meant(folder, name, folder.catalogue.entries(), folder.catalogue.every_place())
    return []


def _meant(folder: LibraryFolder, name: Path, entries: Sequence[Entry], every: Sequence[Entry]) -> list[Entry]:
    """A folder means every video that has been in it. A file means only the one that was there last."""
    if own := [entry for entry in entries if entry.path == os.path.realpath(name)]:
        return own
    settings = folder.settings
    reached = settings.reach([name])
    under = [place for place in every if is_under(place.path, reached)]
    if under or os.path.realpath(name) in settings.folders:  # a folder may have no videos yet
        return under
    return folder.videos.scope(name, entries)


def _passing_over(names: Sequence[Path], places: Sequence[Entry], old: Settings) -> Settings:
    named = old.reach(names)
    folders = [path for path in old.folders if not is_under(path, named)]
    marks = {*old.forgotten, *(place.path for place in places), *(path for path in named if Path(path).is_dir())}
    looked_through = old.reach(folders)
    return replace(old, folders=folders, forgotten=sorted(path for path in marks if is_under(path, looked_through)))
