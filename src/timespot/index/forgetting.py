"""Dropping videos from a library: the only way in which it gives up work.

Whatever stores a video's words or pictures does so under the library's lock for writing, having seen that the video is
still listed; or as `Cache.put` does. So nothing that was under way brings them back.
"""

import logging
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from timespot.core.files import patiently
from timespot.core.progress import BadVideo
from timespot.core.spans import DESCRIPTIONS, SCREEN, SPEECH
from timespot.index.leftovers import changing
from timespot.index.recognition import Recogniser
from timespot.index.sources import missing_videos
from timespot.media.discovery.identity import VideoFile
from timespot.media.discovery.names import UnclearName
from timespot.store import backup
from timespot.store.catalogue import Entry, by_content
from timespot.store.derived.cache import previews_folder
from timespot.store.derived.words import WordIndex
from timespot.store.folder import LibraryFolder
from timespot.store.identities import Identity
from timespot.store.settings import Settings, is_under

log = logging.getLogger(__name__)


def forget(folder: LibraryFolder, names: Sequence[Path], keep: Sequence[Path] = ()) -> list[str]:
    """Drop the places that the names mean, but for those in the folders to `keep`.

    From now on those videos, and any folders named, are passed over.
    """
    with folder.writing():
        entries, every = folder.catalogue.entries(), folder.catalogue.every_place()
        settings = folder.settings
        reached, spared = settings.reach(names), settings.reach(keep)
        meant = dict.fromkeys(place for name in names for place in _meant(folder, name, entries, every))
        named = [place for place in meant if not is_under(place.path, spared)]
        sources = settings.reach(path for path in settings.folders if is_under(path, reached))
        barred = [place for place in named if not is_under(place.path, sources) or place.path in reached]
        signed = folder.identities.digests()
        alone = (p for p in barred if not is_under(str(Path(p.path).parent), reached))
        unsigned = [place.path for place in alone if place.fingerprint not in signed and place.is_untouched()]
        folder.change_settings(partial(_passing_over, reached - spared, spared, unsigned))
        going, current, staying = set(named), set(entries), []
        for places in by_content(every).values():
            if not going.isdisjoint(current.intersection(places)):
                copies = [place for place in places if place not in going and (place in current or place.is_there())]
                staying += copies[:1]
                going.update(() if copies else places)
        erase(folder, going, barred)
    if staying:
        log.info("Copies of %d stay in the library, such as %s.", len(staying), staying[0].path)
    sign_forgotten_files(folder)
    return [place.path for place in named]


def sign_forgotten_files(folder: LibraryFolder) -> None:
    """A file that was forgotten without a signature, as by 0.2.0, is marked by its path. Bar its video instead."""
    paths = [path for path in folder.settings.forgotten if os.path.isfile(path) and not folder.catalogue.by_path(path)]
    for path in paths:
        with suppress(BadVideo):
            file, media = Recogniser(folder).identify(VideoFile.of(Path(path)))
            with folder.writing():
                video, is_gone = (
                    folder.identities.of(file.fingerprint),
                    not folder.catalogue.places_of(file.fingerprint),
                )
                video = replace(video.met_in(file, media), barred=sorted({*video.barred, path}))
                folder.identities.save([replace(video, banned=is_gone, erased=is_gone)])
                folder.change_settings(partial(Settings.unmarked, places=[path]))


def forget_missing(folder: LibraryFolder, names: Sequence[Path] | None) -> list[str]:
    """Drop the videos that are at none of their places. One that comes back is indexed again."""
    with folder.writing():
        missing = missing_videos(folder, None)
        if names is not None:
            gone = [place for places in missing for place in places]
            named = {place for name in names for place in _among_missing(folder, name, gone)}
            missing = [places for places in missing if not named.isdisjoint(places)]
        unlisted = unlisted_contents(folder) if names is None else []
        erase(folder, [place for places in missing for place in places], unlisted=unlisted)
    if unlisted:
        log.info("Also dropped what was stored of %d videos that the catalogue does not list.", len(unlisted))
    return [places[0].path for places in missing]


def unlisted_contents(folder: LibraryFolder) -> list[str]:
    """Those that have tracks but no place, as after the catalogue was deleted and only partly made again."""
    listed = {entry.fingerprint for entry in folder.catalogue.every_place()}
    return sorted(folder.contents() - listed) if listed else []


def erase(
    folder: LibraryFolder, places: Collection[Entry], barred: Collection[Entry] = (), unlisted: Collection[str] = ()
) -> None:
    """As `drop_places`, and take what is left of them out of models, people's lists, the trash and the first backup."""
    known, gone = folder.identities.all(), {*_left_without_place(folder, places), *unlisted}
    listed = {entry.fingerprint for entry in folder.catalogue.every_place()}
    while forebears := {c for c, each in known.items() if each.heir and each.heir[0] in gone} - gone - listed:
        gone |= forebears
    changed = {content: replace(known.get(content) or Identity(content), erased=True) for content in gone}
    for place in barred:
        old = changed.get(place.fingerprint) or known.get(place.fingerprint) or Identity(place.fingerprint)
        changed[old.content] = replace(old, barred=sorted({*old.barred, place.path}), banned=old.content in gone)
    folder.identities.save(changed.values())
    if gone:
        said = {line.text for content in gone for line in folder.utterances(SPEECH, content, every_version=True)}
        folder.collections.strip(gone, said)
        folder.step_lists.strip(gone)
        folder.trash.erase(gone, said)  # after those, so that nothing is on its way there
        backup.strip_library(folder, gone, said)
    drop_places(folder, places, gone)


def drop_places(folder: LibraryFolder, places: Collection[Entry], also: Collection[str] = ()) -> None:
    """And the tracks of the videos that have no other. The caller holds the lock for writing."""
    if places or also:
        with changing(folder):
            _drop_tracks(folder, sorted({*_left_without_place(folder, places), *also}))
            folder.catalogue.remove((e.path, e.fingerprint) for e in places)  # last, so that a kill hides no transcript


def _left_without_place(folder: LibraryFolder, places: Collection[Entry]) -> set[str]:
    going = {(place.path, place.fingerprint) for place in places}
    staying = {e.fingerprint for e in folder.catalogue.every_place() if (e.path, e.fingerprint) not in going}
    return {place.fingerprint for place in places} - staying


def _drop_tracks(folder: LibraryFolder, contents: Sequence[str]) -> None:
    """And all that was derived from them, or is half written."""
    for tracks, content in product(folder.every_tracks(), contents):
        tracks.remove(content)
    parts = (folder.path.glob(f"{each}/**/.*.part") for each in ("features", "tracks", "search"))
    previews = (file for file in previews_folder().glob("*") if file.name.lstrip(".").startswith(tuple(contents)))
    for file in [*(file for each in parts for file in each), *previews, *folder.derived.glob("meanings-*")]:
        patiently(partial(file.unlink, missing_ok=True))
    folder.prune_derived()
    for channel in SPEECH, SCREEN, DESCRIPTIONS:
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


def _passing_over(
    named: Collection[str], spared: Collection[str], unsigned: Collection[str], old: Settings
) -> Settings:
    """A file that has a signature is not marked here. It is known by that, so that another may take its name."""
    folders = [path for path in old.folders if not is_under(path, named) or is_under(path, spared)]
    marks = {*old.forgotten, *unsigned, *(path for path in named if Path(path).is_dir() or path in old.folders)}
    return replace(old, folders=folders, forgotten=sorted(marks))
