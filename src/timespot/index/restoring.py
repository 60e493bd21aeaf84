"""Merging a backup, or something from the trash, into a library.

No note is deleted or replaced, so it may be done twice, or again after a kill.
"""

import logging
import math
import os
from collections.abc import Collection as Some
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from timespot.core.errors import TimespotError
from timespot.core.progress import BadVideo
from timespot.index import inheritance, sources
from timespot.index.extractors import extractors_named
from timespot.index.forgetting import erase
from timespot.index.recognition import Recogniser
from timespot.media.discovery.identity import VideoFile
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.store import backup
from timespot.store.catalogue import Entry, by_content, one_each
from timespot.store.collections import Collection, Kept
from timespot.store.folder import LibraryFolder
from timespot.store.identities import Identity
from timespot.store.notes import KnownNotes, Stored, shifted
from timespot.store.settings import Settings, is_under
from timespot.store.step_lists import Placement, StepList, carried

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Restored:
    """How many notes, kept moments, models and lists of steps `Library.restore` added, and which folders."""

    notes: int = 0
    moments: int = 0
    models: int = 0
    folders: tuple[str, ...] = ()
    step_lists: int = 0


def restore(folder: LibraryFolder, path: Path | None, roots: Some[str] | None = None) -> Restored:
    """Damaged databases are mended first; without a backup, that is all."""
    saved = backup.read(path) if path else None
    extractors_named(saved.contents.settings.channels if saved else None)  # refuses an unknown one
    with folder.writing():
        for store in folder.notes, folder.collections, folder.step_lists, folder.trash, folder.identities:
            if kept := store.database.mend():
                log.warning(
                    "Saved what was whole in %s. The damaged file is kept as %s.", store.database.path, kept.name
                )
        return _merge(folder, saved, roots) if saved else Restored()


def undelete(folder: LibraryFolder, key: str) -> None:
    with folder.writing():
        if not (item := next((each for each in folder.trash.all() if each.id == key), None)):
            raise TimespotError("That is no longer in the trash.", kind="not-in-trash")
        heirs = _Heirs(folder, {})
        if note := item.note:
            folder.notes.put_back(note.id, heirs.note((note.fingerprint, note.video, note.text, note.start, note.end)))
        if item.collection:
            folder.collections.merge([collection := heirs.collection(item.collection)])
            if item.position is not None:
                folder.collections.put(collection.id, collection.moments[0], item.position, collection.moments[0])
        if item.step_list:
            folder.step_lists.merge([heirs.step_list(item.step_list)])
        folder.trash.remove(item)


def _merge(folder: LibraryFolder, saved: backup.Backup, roots: Some[str] | None) -> Restored:
    folders, count, recogniser = folder.settings.folders, len(folder.notes.stored()), Recogniser(folder)
    ids = {video.content: recogniser.content_of(video.content, video.signature) for video in saved.contents.videos}
    listed = {entry.fingerprint: entry.path for entry in reversed(folder.catalogue.every_place())}
    moves = {listed[ids[each.content]]: each.path for each in saved.contents.videos if ids[each.content] in listed}
    _merge_videos(folder, saved.contents.videos, ids)
    erased = {content for content, video in folder.identities.all().items() if video.erased}
    held, models = saved.without(erased | {theirs for theirs, ours in ids.items() if ours in erased})
    moments, step_lists = _merge_work(folder, held, _Heirs(folder, ids))
    settings = held.settings if roots is None else _within(held.settings, {*roots, *folders}, folder.encoder)
    folder.change_settings(partial(_merged, settings, [entry.path for entry in folder.catalogue.every_place()]))
    sources.follow_moves(folder, moves, ())
    _let_inherit(folder, set(ids.values()) - recogniser.known.keys())
    added = sum(_add_model(folder, name, model) for name, model in models.items())
    new_folders = tuple(path for path in folder.settings.folders if path not in folders)
    return Restored(len(folder.notes.stored()) - count, moments, added, new_folders, step_lists)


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


class _Heirs:
    """What has been handed on to other footage since a copy was taken goes the same way, and so is not doubled."""

    def __init__(self, folder: LibraryFolder, ids: Mapping[str, str]) -> None:
        entries, self._ids = folder.catalogue.every_place(), ids
        present, self._durations = (
            {e.fingerprint for e in entries if e.is_there()},
            {e.fingerprint: e.duration for e in entries},
        )
        self._heirs = {key: each.heir for key, each in folder.identities.all().items() if key not in present}

    def _line(self, content: str) -> Iterator[tuple[str, float, float]]:
        """Each heir in turn, with its shift and its length."""
        for _ in self._heirs:  # bounded, since notes may have been moved in a circle
            if not (heir := self._heirs.get(content)):
                return
            content, shift = heir
            yield content, shift, self._durations.get(content, math.inf)

    def _placed(self, content: str, start: float, end: Any) -> tuple[str, float, Any]:
        for heir, shift, duration in self._line(content := self._ids.get(content, content)):
            if not (times := shifted(start, end, shift, duration)):
                break
            content, (start, end) = heir, times
        return content, start, end

    def note(self, note: Stored) -> Stored:
        content, start, end = self._placed(note[0], *note[3:])
        return content, note[1], note[2], start, end

    def collection(self, collection: Collection) -> Collection:
        def kept(moment: Kept) -> Kept:
            content, start, end = self._placed(moment.content, moment.start, moment.end)
            return replace(moment, content=content, start=start, end=end)

        return replace(collection, moments=list(map(kept, collection.moments)))

    def step_list(self, step_list: StepList) -> StepList:
        def parts(placement: Placement) -> Iterator[Placement]:
            placement = replace(placement, content=self._ids.get(placement.content, placement.content))
            for heir, shift, duration in self._line(placement.content):
                moved = carried(placement, heir, placement.video, shift, duration)
                yield replace(placement, steps={k: step for k, step in placement.steps.items() if k not in moved.steps})
                placement = moved
            yield placement

        return replace(step_list, placements=[part for each in step_list.placements for part in parts(each)])


def _merge_work(folder: LibraryFolder, held: backup.Contents, heirs: _Heirs) -> tuple[int, int]:
    """Notes, collections and lists of steps. Gives how many kept moments and how many lists were new."""

    def unlinked(step_list: StepList) -> StepList:
        """The notes get other ids here."""
        placements = [replace(p, noted=[each._replace(note=0) for each in p.noted]) for p in step_list.placements]
        return heirs.step_list(replace(step_list, placements=placements))

    moments, there = (
        folder.collections.merge(map(heirs.collection, held.collections)),
        KnownNotes(folder.notes.by_content()),
    )
    folder.notes.merge(heirs.note(note) for note in held.notes if not there.has(note[0], *note[2:]))
    return moments, folder.step_lists.merge(map(unlinked, held.step_lists)) if held.step_lists else 0


def _within(theirs: Settings, roots: Some[str], encoder: str | None) -> Settings:
    """Without the folders outside the roots, and without any model that it would have the library fetch or run."""

    def is_inside(path: str) -> bool:
        return is_under(os.path.normpath(path), roots) and is_under(os.path.realpath(path), roots)

    if outside := [path for path in theirs.folders if not is_inside(path)]:
        log.warning("These folders may not be added from here, and are left out: %s.", ", ".join(outside))
    usual = encoder or DEFAULT_ENCODER
    if named := ({theirs.encoder} - {usual} | {each.get("model") for each in theirs.hearing.values()}) - {None}:
        log.warning("It names models, which only timespot restore takes on: %s.", ", ".join(sorted(map(str, named))))
    hearing = {place: {k: v for k, v in each.items() if k != "model"} for place, each in theirs.hearing.items()}
    theirs = replace(theirs, folders=[path for path in theirs.folders if path not in outside], hearing=hearing)
    return theirs if theirs.encoder == usual else replace(theirs, encoder=None, stride=None)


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
