"""Attaching notes by hand to footage that cannot be recognised, such as a re-encoded or trimmed copy."""

import math
import os
from dataclasses import replace
from typing import NamedTuple

from timespot.core.errors import UsageError
from timespot.core.files import PathLike
from timespot.media.discovery.names import UnclearName, VideoNames
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder


class Moved(NamedTuple):
    """How many `notes` and kept `moments` were moved; and how many were `left`, as they would lie outside the video."""

    notes: int
    moments: int
    left: int


def move_notes(folder: LibraryFolder, old: PathLike | Entry, new: Entry, shift: float) -> Moved:
    if not math.isfinite(shift):
        raise UsageError(f"The shift is a number of seconds, not {shift}.")
    folder.videos.check_takes_notes(new)
    if new.state() == "changed":
        raise UnclearName(f"{new.path} has changed since it was indexed. Index it again first.")
    with folder.writing():
        content = old.fingerprint if isinstance(old, Entry) else _noted(folder, os.fspath(old), new.fingerprint)
        notes, moments = folder.notes.move(content, new, shift), folder.collections.move(content, new, shift)
        folder.step_lists.move(content, new, shift)
        if not any(map(Entry.is_there, folder.catalogue.places_of(content))) and content != new.fingerprint:
            folder.identities.save([replace(folder.identities.of(content), heir=(new.fingerprint, shift))])
    return Moved(notes[0], moments[0], notes[1] + moments[1])


def _noted(folder: LibraryFolder, name: str, new: str) -> str:
    """The content with notes, kept moments or steps that a name or a fingerprint means, wherever it has been."""
    places = {note[:2] for note in folder.notes.stored()}
    places |= {(kept.content, kept.video) for collection in folder.collections.all() for kept in collection.moments}
    places |= {(placed.content, placed.video) for each in folder.step_lists.all() for placed in each.placements}
    noted, entries = {content for content, _ in places}, folder.catalogue.every_place()
    if (content := name.partition(":")[0]) in noted:
        return content
    places |= {(entry.fingerprint, entry.path) for entry in entries if entry.fingerprint in noted}
    paths = VideoNames((path for _, path in places), "those that have notes or kept moments").matches(name)
    found = {content: path for content, path in sorted(places) if path in paths}
    present = {entry.fingerprint for entry in entries if entry.fingerprint in found and entry.is_there()}
    first, *others = sorted(found.keys() - present or found.keys() - {new} or found)
    if others:
        both = " or ".join(f"{content} (at {found[content]})" for content in (first, others[0]))
        raise UnclearName(f"{name!r} could be {both}. Give one of those fingerprints for it.")
    return first
