"""Merging a backup into a library. Nothing is deleted or replaced, so it may be done twice, or again after a kill."""

import logging
import math
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from timespot.core.progress import BadVideo
from timespot.index import sources
from timespot.index.extractors import extractors_named
from timespot.index.recognition import Recogniser, other_content
from timespot.media.discovery.identity import VideoFile
from timespot.store import backup
from timespot.store.catalogue import Entry, one_each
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
    known, entries, before = folder.identities.all(), folder.catalogue.every_place(), folder.settings
    listed, count = {entry.fingerprint: entry for entry in reversed(entries)}, len(folder.notes.stored())
    ids = _ids_here(saved.contents.videos, known)
    videos = {ids[video.content]: _joined(video, ids, known, listed) for video in saved.contents.videos}
    erased = {content for content, video in (known | videos).items() if video.erased}
    held, models = saved.without(erased | {theirs for theirs, ours in ids.items() if ours in erased})
    present = {entry.fingerprint for entry in entries if entry.is_there()}
    heirs = {content: each.heir for content, each in (known | videos).items() if each.heir and content not in present}

    def placed(content: str, start: float, end: Any) -> tuple[str, float, Any]:
        """What has been handed on since the backup was taken goes the same way, and so is not doubled."""
        content = ids.get(content, content)
        for _ in heirs:
            to, shift = heirs.get(content, ("", 0.0))
            if not to or not (times := shifted(start, end, shift, listed[to].duration if to in listed else math.inf)):
                break
            content, (start, end) = to, times
        return content, start, end

    def kept(moment: Kept) -> Kept:
        content, start, end = placed(moment.content, moment.start, moment.end)
        return replace(moment, content=content, start=start, end=end)

    moments = folder.collections.merge(
        replace(each, moments=list(map(kept, each.moments))) for each in held.collections
    )
    folder.identities.save(videos.values())
    there = KnownNotes(folder.notes.by_content())
    new = [(note, placed(note[0], *note[3:])) for note in held.notes if not there.has(note[0], *note[2:])]
    folder.notes.merge((content, path, text, start, end) for (_, path, text, *_), (content, start, end) in new)
    folder.change_settings(partial(_merged, held.settings, [entry.path for entry in entries]))
    indexed = [(listed[ids[each.content]].path, each) for each in held.videos if ids[each.content] in listed]
    sources.follow_moves(folder, {path: each.path for path, each in indexed}, ())
    for path in (path for path, each in indexed if each.banned):
        log.info("%s was forgotten when the backup was taken. It stays, since it is indexed here.", path)
    _let_inherit(folder, [video for content, video in videos.items() if content not in known])
    added = sum(_add_model(folder, name, model) for name, model in models.items())
    new_folders = tuple(path for path in folder.settings.folders if path not in before.folders)
    return Restored(len(folder.notes.stored()) - count, moments, added, new_folders)


def _ids_here(videos: list[Identity], known: dict[str, Identity]) -> dict[str, str]:
    """The content by which this library knows, or will know, each of the backup's videos."""
    by_digest = {each.signature.digest: content for content, each in known.items() if each.signature}
    by_file = {file: content for content, each in known.items() for file, _ in each.files}

    def here(video: Identity) -> str:
        ours = known.get(
            content := video.content if video.content in known else by_file.get(video.content, video.content)
        )
        if not video.signature or (ours and (not ours.signature or ours.signature.matches(video.signature))):
            return content
        twin = known.get(by_digest.get(video.signature.digest, ""))
        if twin and twin.signature and twin.signature.matches(video.signature):
            return twin.content
        return other_content(content, video.signature) if ours else content

    return {video.content: here(video) for video in videos}


def _joined(video: Identity, ids: dict[str, str], known: dict[str, Identity], listed: dict[str, Entry]) -> Identity:
    """What either library forgot is forgotten, unless it is indexed here now."""
    content, heir = ids[video.content], video.heir and (ids.get(video.heir[0], video.heir[0]), video.heir[1])
    ours = known.get(content) or replace(video, content=content, heir=None, erased=False, barred=[], banned=False)
    if content in listed:
        return ours
    forgotten: dict[str, Any] = {"erased": ours.erased or video.erased, "banned": ours.banned or video.banned}
    barred, signature = sorted({*ours.barred, *video.barred}), ours.signature or video.signature
    return replace(ours, signature=signature, heir=ours.heir or heir, barred=barred, **forgotten)


def _merged(theirs: Settings, indexed: list[str], ours: Settings) -> Settings:
    """Where they differ, this library's stand."""
    folders = [path for path in theirs.folders if os.path.isabs(path) and not is_under(path, ours.forgotten)]  # noqa: PTH117
    in_use = {str(place) for path in (*indexed, *ours.folders) for place in (path, *Path(path).parents)}
    return replace(
        ours,
        channels=ours.channels or theirs.channels,
        encoder=ours.encoder or theirs.encoder,
        narration=theirs.narration | ours.narration,
        hearing=theirs.hearing | ours.hearing,
        folders=sorted({*ours.folders, *folders}),
        forgotten=sorted({*ours.forgotten, *(path for path in theirs.forgotten if path not in in_use)}),
    )


def _let_inherit(folder: LibraryFolder, new: list[Identity]) -> None:
    """Footage that was indexed here before the backup's notes came may go on from theirs."""
    known, recogniser = folder.identities.all(), Recogniser(folder)
    noted = {note[0] for note in folder.notes.stored()} | {
        m.content for c in folder.collections.all() for m in c.moments
    }
    among = {video.content for video in new if video.content in noted}
    openings = {video.signature.opening for video in new if video.content in among and video.signature}
    for entry in one_each(folder.catalogue.entries()):
        signature = known[entry.fingerprint].signature if entry.fingerprint in known else None
        if signature and signature.opening in openings and entry.is_untouched():
            with suppress(BadVideo):
                file = replace(VideoFile.of(Path(entry.path)), fingerprint=entry.fingerprint)
                recogniser.inherit(file, recogniser.read(file.video, signature.opening), among)


def _add_model(folder: LibraryFolder, name: str, model: backup.Model) -> bool:
    """Unless it is there, under any name. Another of that name stays."""
    digest = model.config["weights"]
    if any(file.with_name("model.json").exists() for file in folder.models.glob(f"*/weights-{digest}.safetensors")):
        return False
    is_taken = (folder.models / name / "model.json").exists()
    backup.save_model(folder.models / (f"{name}-{digest[:8]}" if is_taken else name), model)
    return True
