"""What a new video takes over from one that it goes on from: a recording that has grown, or has other sound.

Tracks pass wherever the coded media are the same, since they would come out the same. Notes pass only to what is
evidently the same recording: films may share their titles, and podcasts their cover.
"""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from timespot.core.rows import anchors, unit
from timespot.core.spans import PICTURE, SPEECH
from timespot.core.words import as_rows
from timespot.index.forgetting import drop_places
from timespot.media.discovery.identity import VideoFile, is_on_absent_drive
from timespot.media.discovery.signature import SLIP, Reading, Signature
from timespot.store.catalogue import Entry
from timespot.store.folder import QUICK, LibraryFolder
from timespot.store.identities import Identity
from timespot.store.pictures import sparse_rows
from timespot.store.tracks import Draft

_RAGGED = 1.0  # seconds at the end of an unfinished recording, in which frames may be missing or torn
_STILL = 0.98  # a cosine: rows that are all this near the first show one picture
_SAME_VIEW = 0.9  # a cosine, which another precision or a camera's proxy exceeds
_SAME_CHANGES = 0.6  # of the changes from row to row, the share that may be unexplained; unrelated ones leave 1.4


def inherit(folder: LibraryFolder, file: VideoFile, media: Reading, relatives: Iterable[str]) -> list[Identity]:
    """From those that it goes on from. Gives the ones whose notes are now its own. The caller holds the lock."""
    others = (folder.identities.of(content) for content in relatives if content != file.fingerprint)
    return [old for old in others if _inherit_from(folder, old, file, media)]


def _inherit_from(folder: LibraryFolder, old: Identity, file: VideoFile, media: Reading) -> bool:
    theirs, places, path = old.signature, folder.catalogue.places_of(old.content), str(file.video.path)
    has_passed_on = old.heir and not places
    if not theirs or has_passed_on or (shift := media.shift_from(theirs)) is None:
        return False
    if not shift:
        _pass_tracks(folder, old.content, file.fingerprint, media, theirs)
    is_in_place = path in (old.path, *(place.path for place in places))
    stays = _stays(places, path) if places else not is_in_place and os.path.exists(old.path)
    takes_over = is_in_place or not stays
    is_longer = media.signature.traces[0].packets > theirs.traces[0].packets
    if is_longer and not is_in_place and (theirs.is_closed or stays):  # a film that begins with a whole clip
        return False
    if not media.has_sound_of(theirs, shift) and not (takes_over and _varies(folder, old.content)):
        return False
    pass_on(folder, old.content, Entry.of(file), shift, keep=stays)
    return True


def pass_on(folder: LibraryFolder, old: str, new: Entry, shift: float = 0, *, keep: bool) -> None:
    """Unless the old video is to `keep` its notes, they and its kept moments move, and the rest of it is dropped."""
    folder.notes.move(old, new, shift, keep=keep)
    if not keep:
        folder.collections.move(old, new, shift)
        folder.step_lists.move(old, new, shift)
        folder.identities.save([replace(folder.identities.of(old), heir=(new.fingerprint, shift))])
        drop_places(folder, folder.catalogue.places_of(old))


def adopt_by_sight(folder: LibraryFolder, new: Sequence[str], unsigned: Sequence[Sequence[Entry]]) -> None:
    """For videos whose files changed before their signatures were taken, as in a library of an earlier release.

    Unless a file has only grown, its rows are all that is left to go by. They must change as the new ones do, since a
    fixed camera always looks alike.
    """
    videos = folder.catalogue.ready_contents()
    for places in (places for places in unsigned if not any(map(Entry.is_there, places))):
        old = places[0]
        for video in (videos[content] for content in new if content in videos and content != old.fingerprint):
            is_in_place = any(place.path == video.path for place in places)
            fits = video.duration > old.duration - SLIP and (is_in_place or video.duration < old.duration + SLIP)
            has_grown = any(place.path == video.path and place.has_grown() for place in places)
            if has_grown or (fits and _look_the_same(folder, old, video)):
                with folder.writing():
                    pass_on(folder, old.fingerprint, video, keep=_stays(places, video.path))
                break


def _look_the_same(folder: LibraryFolder, earlier: Entry, later: Entry) -> bool:
    """By the rows that are never blends."""
    old, new = (folder.tracks(PICTURE).mapped(each.fingerprint) for each in (earlier, later))
    if old is None or new is None or (count := min(len(old), len(new)) - (len(new) > len(old))) < 2:
        return False
    compared = anchors(np.arange(count) * folder.stride)
    old, new = unit(old[compared]), unit(new[compared])
    unexplained, changes = (np.linalg.norm(np.diff(rows, axis=0)) for rows in (new - old, old))
    return bool((old * new).sum(1).min() > _SAME_VIEW and unexplained < _SAME_CHANGES * changes)


def _stays(places: Sequence[Entry], taken: str) -> bool:
    """Whether a video is still somewhere, apart from the path that another has taken."""
    others = (place for place in places if place.path != taken)
    return any(place.is_there() or is_on_absent_drive(Path(place.path)) for place in others)


def _varies(folder: LibraryFolder, content: str) -> bool:
    rows = folder.tracks(PICTURE).mapped(content)
    return rows is not None and bool((unit(rows) @ unit(rows[0])).min() < _STILL)


def _pass_tracks(folder: LibraryFolder, old: str, new: str, media: Reading, theirs: Signature) -> None:
    """Whole; or up to a time, as the drafts from which indexing goes on."""
    ours, (lead, *rest) = media.signature, theirs.traces
    is_whole = ours.traces[0].whole[0] == lead.whole[0] and abs(ours.duration - theirs.duration) < SLIP
    until = math.inf if is_whole else min(theirs.reach, theirs.duration, ours.duration) - _RAGGED
    says_the_same = len(ours.traces) == len(theirs.traces) and all(media.continues(trace, theirs, 0) for trace in rest)
    for channel in folder.channels():
        tracks, is_alike = folder.tracks(channel), says_the_same if channel == SPEECH else ours.shape == theirs.shape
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
