"""Merging a backup into a library. No note is deleted or replaced, so it may be done twice, or again after a kill."""

import logging
import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from timespot.core.progress import BadVideo
from timespot.index import inheritance, sources
from timespot.index.extractors import extractors_named
from timespot.index.forgetting import erase
from timespot.index.recognition import Recogniser
from timespot.media.discovery.identity import VideoFile
from timespot.store import backup
from timespot.store.catalogue import Entry, by_content, one_each
from timespot.store.collections import Kept
from timespot.store.folder import LibraryFolder
from timespot.store.identities import Identity
from timespot.store.notes import KnownNotes, shifted
from timespot.store.settings import Settings, is_under

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Restored:
    """How many notes, kept moments and models `Library.restore` added, and which folders."""

    notes: int = 0
    moments: int = 0
    models: int = 0
    folders: tuple[str, ...] = ()


def restore(folder: LibraryFolder, path: Path | None) -> Restored:
    """Damaged databases are mended first; without a backup, that is all."""
    saved = backup.read(path) if path else None
    extractors_named(saved.contents.settings.channels if saved else None)  # refuses an unknown one
    with folder.writing():
        for store in folder.notes, folder.collections, folder.identities:
            if kept := store.database.mend():
                log.warning(
                    "Saved what was whole in %s. The damaged file is kept as %s.", store.database.path, kept.name
                )
        return _merge(folder, saved) if saved else Restored()


def _merge(folder: LibraryFolder, saved: backup.Backup) -> Restored:
    folders, count, recogniser = folder.settings.folders, len(folder.notes.stored()), Recogniser(folder)
    ids = {video.content: recogniser.content_of(video.content, video.signature) for video in saved.contents.videos}
    listed = {entry.fingerprint: entry.path for entry in reversed(folder.catalogue.every_place())}
    moves = {listed[ids[each.content]]: each.path for each in saved.contents.videos if ids[each.content] in listed}
    _merge_videos(folder, saved.contents.videos, ids)
    erased = {content for content, video in folder.identities.all().items() if video.erased}
    held, models = saved.without(erased | {theirs for theirs, ours in ids.items() if ours in erased})
    moments = _merge_notes(folder, held, ids)
    folder.change_settings(partial(_merged, held.settings, [entry.path for entry in folder.catalogue.every_place()]))
    sources.follow_moves(folder, moves, ())
    _let_inherit(folder, set(ids.values()) - recogniser.known.keys())
    added = sum(_add_model(folder, name, model) for name, model in models.items())
    new_folders = tuple(path for path in folder.settings.folders if path not in folders)
    return Restored(len(folder.notes.stored()) - count, moments, added, new_folders)


def _merge_videos(folder: LibraryFolder, videos: list[Identity], ids: Mapping[str, str]) -> None:
    """What either library forgot is forgotten, unless it has been asked for here since. `ids` are the contents here."""
    known, places = folder.known_videos(), by_content(folder.catalogue.every_place())
    joined, going = [], list[Entry]()
    for theirs in videos:
        content, heir = ids[theirs.content], theirs.heir and (ids.get(theirs.heir[0], theirs.heir[0]), theirs.heir[1])
        ours = known.get(content) or replace(theirs, content=content, heir=None)
        ours = replace(ours, signature=ours.signature or theirs.signature)
        if content not in places:
            ours = replace(ours, heir=ours.heir or heir, erased=ours.erased or theirs.erased)
            ours = ours if ours.recalled else ours.also_barred_as(theirs)
        elif theirs.banned and not ours.recalled:
            log.info("%s was forgotten when the backup was taken, so it is forgotten here too.", ours.path)
            going += places[content]
        joined.append(ours)
    folder.identities.save(joined)
    erase(folder, going, going)


def _merge_notes(folder: LibraryFolder, held: backup.Contents, ids: Mapping[str, str]) -> int:
    """And the kept moments. Gives how many of those were new."""
    entries = folder.catalogue.every_place()
    durations, present = {e.fingerprint: e.duration for e in entries}, {e.fingerprint for e in entries if e.is_there()}
    heirs = {content: each.heir for content, each in folder.identities.all().items() if content not in present}

    def placed(content: str, start: float, end: Any) -> tuple[str, float, Any]:
        """What has been handed on since the backup was taken goes the same way, and so is not doubled."""
        content = ids.get(content, content)
        for _ in heirs:  # bounded, since notes may have been moved in a circle
            to, shift = heirs.get(content) or ("", 0.0)
            if not to or not (times := shifted(start, end, shift, durations.get(to, math.inf))):
                break
            content, (start, end) = to, times
        return content, start, end

    def kept(moment: Kept) -> Kept:
        content, start, end = placed(moment.content, moment.start, moment.end)
        return replace(moment, content=content, start=start, end=end)

    moments = folder.collections.merge(replace(c, moments=list(map(kept, c.moments))) for c in held.collections)
    there = KnownNotes(folder.notes.by_content())
    new = [(note, placed(note[0], *note[3:])) for note in held.notes if not there.has(note[0], *note[2:])]
    folder.notes.merge((content, path, text, start, end) for (_, path, text, *_), (content, start, end) in new)
    return moments


def _merged(theirs: Settings, indexed: list[str], ours: Settings) -> Settings:
    """Where they differ, this library's stand."""
    folders = [path for path in theirs.folders if os.path.isabs(path) and not is_under(path, ours.forgotten)]  # noqa: PTH117
    in_use = {str(place) for path in (*indexed, *ours.folders) for place in (path, *Path(path).parents)}
    return replace(
        ours,
        channels=ours.channels or theirs.channels,
        encoder=ours.encoder or theirs.encoder,
        stride=ours.stride if ours.encoder else theirs.stride,
        narration=theirs.narration | ours.narration,
        hearing=theirs.hearing | ours.hearing,
        folders=sorted({*ours.folders, *folders}),
        forgotten=sorted({*ours.forgotten, *(path for path in theirs.forgotten if path not in in_use)}),
    )


def _let_inherit(folder: LibraryFolder, new: set[str]) -> None:
    """Footage that was indexed here before the backup came may go on from videos that are `new` to this library."""
    recogniser = Recogniser(folder)
    for entry in filter(Entry.is_untouched, one_each(folder.catalogue.entries())):
        if signature := recogniser.known[entry.fingerprint].signature:
            relatives = [each.content for each, _ in recogniser.relatives(signature.opening) if each.content in new]
            with suppress(BadVideo):
                if relatives:
                    file = replace(VideoFile.of(Path(entry.path)), fingerprint=entry.fingerprint)
                    inheritance.inherit(folder, file, recogniser.read(file.video), relatives)


def _add_model(folder: LibraryFolder, name: str, model: backup.Model) -> bool:
    """Unless it is there, under any name. Another of that name stays."""
    digest = model.config["weights"]
    if any(file.with_name("model.json").exists() for file in folder.models.glob(f"*/weights-{digest}.safetensors")):
        return False
    is_taken = (folder.models / name / "model.json").exists()
    backup.save_model(folder.models / (f"{name}-{digest[:8]}" if is_taken else name), model)
    return True
