"""What a new video takes over from one that it goes on from: a recording that has grown, or has other sound.

Tracks pass wherever the coded media are the same, since they would come out the same. Notes pass only to what is
evidently the same recording: films may share their titles, and podcasts their cover.
"""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from timespot.core.rows import unit
from timespot.core.spans import PICTURE, SPEECH
from timespot.core.words import as_rows
from timespot.index.forgetting import drop_places
from timespot.media.discovery.identity import VideoFile, is_on_absent_drive
from timespot.media.discovery.signature import SLIP, Reading
from timespot.store.catalogue import Entry
from timespot.store.folder import QUICK, LibraryFolder
from timespot.store.identities import Identity
from timespot.store.pictures import sparse_rows
from timespot.store.tracks import Draft

_RAGGED = 1.0  # seconds at the end of an unfinished recording, in which frames may be missing or torn
_STILL = 0.98  # a cosine: rows that are all this near the first show one picture
_SAME_VIEW = 0.9  # a cosine, which another precision or a camera's proxy exceeds
_SAME_CHANGES = 0.6  # of the changes from row to row, the share that may be unexplained; unrelated ones leave 1.4


def inherit(folder: LibraryFolder, old: Identity, file: VideoFile, media: Reading | None) -> bool:
    """Whether the old video's notes are now the file's too. The caller holds the lock for writing."""
    places, path = folder.catalogue.places_of(old.content), str(file.video.path)
    is_in_place = path in (old.path, *(place.path for place in places))
    elsewhere = [place for place in places if place.path != path]
    stays = _stays(elsewhere) if places else not is_in_place and os.path.exists(old.path)
    if not (theirs := old.signature):
        grown = next((place for place in places if place.path == path and place.has_grown()), None)
        if grown:
            _pass_tracks(folder, old.content, file, grown.duration - _RAGGED, picture=True, sound=True)
            pass_on(folder, old.content, Entry.of(file), keep=stays)
        return grown is not None
    if not media or (old.heir and not places) or (shift := media.shift_from(theirs)) is None:
        return False
    ours, (lead, *rest) = media.signature, theirs.traces
    is_longer, is_shown_alike = ours.traces[0].packets > lead.packets, ours.shape == theirs.shape
    sounds = [media.continues(trace, theirs, shift) for trace in rest if trace.kind == "sound"]
    goes_on = any(sounds) or (not sounds and all(trace.kind != "sound" for trace in ours.traces[1:]))
    is_replacement = is_in_place or not stays
    if is_longer and not is_in_place and (theirs.is_closed or stays):
        is_same_recording = False
    else:
        is_same_recording = goes_on or (is_replacement and _varies(folder, old.content))
    if not shift:
        is_whole = ours.traces[0].whole[0] == lead.whole[0] and abs(ours.duration - theirs.duration) < SLIP
        until = math.inf if is_whole else min(theirs.reach, theirs.duration, ours.duration) - _RAGGED
        sound = len(ours.traces) == len(theirs.traces) and all(media.continues(trace, theirs, 0) for trace in rest)
        _pass_tracks(folder, old.content, file, until, picture=is_shown_alike, sound=sound)
    if is_same_recording:
        pass_on(folder, old.content, Entry.of(file), shift, keep=stays)
    return is_same_recording


def pass_on(folder: LibraryFolder, old: str, new: Entry, shift: float = 0, *, keep: bool) -> None:
    """Unless the old video is to `keep` its notes, they and its kept moments move, and the rest of it is dropped."""
    folder.notes.move(old, new, shift, keep=keep)
    if not keep:
        folder.collections.move(old, new, shift)
        folder.identities.save([replace(folder.identities.of(old), heir=(new.fingerprint, shift))])
        drop_places(folder, folder.catalogue.places_of(old))


def adopt_by_sight(folder: LibraryFolder, new: Sequence[str], unsigned: Sequence[Sequence[Entry]]) -> None:
    """For videos whose files changed before their signatures were taken, as in a library of an earlier release.

    Their rows are all that is left to go by. They must change as the new ones do: a fixed camera always looks alike.
    """
    pictures, videos = folder.tracks(PICTURE), folder.catalogue.ready_contents()
    for places in (places for places in unsigned if not any(map(Entry.is_there, places))):
        old = places[0]
        for video in (videos[content] for content in new if content in videos and content != old.fingerprint):
            is_in_place = any(place.path == video.path for place in places)
            fits = video.duration > old.duration - SLIP and (is_in_place or video.duration < old.duration + SLIP)
            if fits and _look_the_same(pictures.mapped(old.fingerprint), pictures.mapped(video.fingerprint)):
                with folder.writing():
                    pass_on(folder, old.fingerprint, video, keep=_stays([p for p in places if p.path != video.path]))
                break


def _look_the_same(old: np.ndarray | None, new: np.ndarray | None) -> bool:
    if old is None or new is None or (count := min(len(old), len(new)) - (len(new) > len(old))) < 2:
        return False
    old, new = unit(old[:count]), unit(new[:count])
    unexplained, changes = (np.linalg.norm(np.diff(rows, axis=0)) for rows in (new - old, old))
    return bool((old * new).sum(1).min() > _SAME_VIEW and unexplained < _SAME_CHANGES * changes)


def _stays(places: Sequence[Entry]) -> bool:
    return any(place.is_there() or is_on_absent_drive(Path(place.path)) for place in places)


def _varies(folder: LibraryFolder, content: str) -> bool:
    rows = folder.tracks(PICTURE).mapped(content)
    return rows is not None and bool((unit(rows) @ unit(rows[0])).min() < _STILL)


def _pass_tracks(folder: LibraryFolder, old: str, file: VideoFile, until: float, *, picture: bool, sound: bool) -> None:
    """Whole; or up to a time, as the drafts from which indexing goes on."""
    new = file.fingerprint
    for channel in folder.channels():
        tracks, is_alike = folder.tracks(channel), sound if channel == SPEECH else picture
        if is_alike and not tracks.has(new) and (rows := tracks.mapped(old)) is not None:
            if until == math.inf:
                tracks.write(new, rows)
            else:
                resume_from(folder, channel, new, rows, until)


def resume_from(folder: LibraryFolder, channel: str, content: str, rows: np.ndarray, until: float) -> None:
    """Make a draft of the part of a track that ends by a time, unless a longer one is there."""
    count = max(0, int(until / folder.stride))
    if channel == PICTURE:
        rows = rows[:count]
        resume_from(folder, QUICK, content, sparse_rows(np.arange(len(rows)), rows), until)
    elif channel == QUICK:
        rows = rows[rows["row"] < count]
    else:  # words: up to the mark that ends a block
        marks = np.flatnonzero((rows["kind"] == as_rows([], 0)["kind"]) & (rows["end"] <= until))
        rows = rows[: marks.max(initial=-1) + 1]
    if len(rows) > sum(map(len, (draft := Draft(folder.tracks(channel).drafts / content)).blocks)):
        draft.discard()
        draft.append(np.array(rows), {})
