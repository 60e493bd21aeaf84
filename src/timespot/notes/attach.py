"""Matching notes to the videos of a library, and saying which fit none."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, cast

from timespot.core.clock import is_timecode
from timespot.core.errors import UsageError
from timespot.core.files import PathLike
from timespot.core.sentences import clean_sentence
from timespot.media.discovery.identity import fingerprint
from timespot.media.discovery.names import NoSuchVideo, OtherFile, UnclearName, VideoNames
from timespot.notes.files import read_notes
from timespot.notes.times import GRACE, NoteClock
from timespot.notes.written import MAX_NOTES, WrittenNote, check_count, mapped_note, typed_time
from timespot.store.catalogue import Entry, best_place, by_content
from timespot.store.identities import Identity
from timespot.store.notes import Note

log = logging.getLogger(__name__)

NoteSource = PathLike | Note | Mapping[str, Any]
"""A file of notes; or one note, as a `Note` or as a mapping with video, text, and start and end or a timestamp."""
_LISTED = 20
_WHERE = "the library. Index its picture first"
_ADDED = re.compile(r"(?i)\.[a-z][a-z_-]{0,15}$|\.\w\w-\d{3}$|[-_ ]{1,3}(?:markers?|notes|labels|chapters)$")
"""What the name of a file of notes adds to its video's: walk.en.srt, walk_markers.csv; but walk.part2 is another."""


class Placed(NamedTuple):
    video: Entry
    text: str
    start: float
    end: float | None


def placed_notes(
    sources: NoteSource | Iterable[NoteSource],
    entries: list[Entry],
    *,
    video: PathLike | None = None,
    timecode_start: str | None = None,
    known: Mapping[str, Identity] | None = None,
) -> list[Placed]:
    """The usable notes, in order; the others are reported. `known` is what the library knows of its videos.

    The other options are those of `Library.import_notes`.
    """
    if timecode_start is not None and not is_timecode(timecode_start):
        raise UsageError(f"{timecode_start!r} is not a timecode. Write it like 01:00:00:00.")
    is_one = isinstance(sources, str | os.PathLike | Note | Mapping) or not isinstance(sources, Iterable)
    given: list[Any] = [sources] if is_one else list(islice(cast(Iterable[NoteSource], sources), MAX_NOTES + 1))
    check_count(len(given), "The list")
    videos = _Videos(entries, video, known or {})
    files = [Path(source) for source in given if isinstance(source, str | os.PathLike)]
    in_memory = [_written(each, n) for n, each in enumerate(given, start=1) if not isinstance(each, str | os.PathLike)]
    batches = [*((file, read_notes(file)) for file in files), (None, in_memory)]
    return [placed for file, notes in batches for placed in _batch(notes, file, videos, timecode_start)]


def typed_bounds(video: Entry, start: object, end: object) -> tuple[float, float | None]:
    """The seconds of one note, whose times may be text or timecode."""
    note = WrittenNote(video.path, "", typed_time(start), typed_time(end))
    return NoteClock([note], [video], None, "The note").bounds(note)


class _Videos:
    """A video is its content, so a note on any copy of it is a note on it. `default` is for files that name none."""

    def __init__(self, entries: list[Entry], default: PathLike | None, known: Mapping[str, Identity]) -> None:
        self._known, self._holders = known, defaultdict[str, list[str]](list)  # by a file's fingerprint, or a digest
        self._digests = {content: each.signature.digest for content, each in known.items() if each.signature}
        for content, each in known.items():
            for mark in (*(file.fingerprint for file in each.files), self._digests.get(content, content)):
                self._holders[mark].append(content)
        self._by_path = {entry.path: entry for entry in entries}
        self._names = VideoNames(self._by_path, _WHERE)
        self.places = by_content(entries)
        self._default = None if default is None else self.named(os.fspath(default), None)

    def named(self, name: str, beside: Path | None) -> Entry:
        """By a name that was typed, or that a file in the folder `beside` gives."""
        try:
            if beside is None and os.path.isfile(name) and os.path.realpath(name) not in self._by_path:
                raise OtherFile(f"The video {name!r} is not in {_WHERE}.", [name])
            found = [self._by_path[path] for path in self._names.matches(name, beside=beside)]
        except OtherFile as other:
            for file in other.files:
                with suppress(OSError, UnclearName):
                    return self.with_fingerprint(fingerprint(Path(file)), name)
            raise
        are_copies = len({entry.fingerprint for entry in found}) == 1
        video = best_place(found) if are_copies else self._by_path[self._names.one(name, beside=beside)]
        if video.state() == "changed":
            raise UnclearName(f"{video.path} has changed since it was indexed. Index it again first.")
        return video

    def with_fingerprint(self, given: str, name: str | Path) -> Entry:
        """Of an exported note, whatever its video is called now, and whatever has its name."""
        own, _, digest = given.partition(":")
        holders = own, *self._holders[own], *self._holders[digest]
        found = [content for content in holders if not digest or self._digests.get(content, digest) == digest]
        for content in found:
            if content in self.places and (video := best_place(self.places[content])).state() != "changed":
                return video
            heir = self._known[content].heir if content in self._known else None
            found += [heir[0]] if heir and not heir[1] and heir[0] not in found else []
        raise UnclearName(f"The footage that was at {str(name)!r} when these notes were exported is not in {_WHERE}.")

    def of(self, video: str | Path, file: Path | None, *, is_sole: bool) -> Entry:
        """Of a note in `file`. One that names no video goes by the file's name, less what that adds to a video's.

        The default also stands for a file's `sole` name, if that is not found, as with another machine's path.
        """
        if isinstance(video, str):
            with suppress(UnclearName) if self._default and is_sole else nullcontext():
                return self.named(video, file and file.parent.resolve())
        if self._default:
            return self._default
        name = (video := Path(video)).stem
        while name:
            with suppress(NoSuchVideo):
                return self.named(name, video.parent.resolve())
            name = name[: added.start()] if (added := _ADDED.search(name)) else ""
        remedy = "since the file names no video, give it a column headed 'video', or name one with --video"
        raise UnclearName(f"The video {video.stem!r} is not in {_WHERE}; or, {remedy}.")


def _written(note: object, number: int) -> WrittenNote:
    fields = vars(note) if isinstance(note, Note) else note
    if not isinstance(fields, Mapping) or not fields.get("video") or not isinstance(fields.get("text"), str):
        raise UsageError(f"Note {number} should be a file, a Note, or a mapping with video, text and start.")
    try:
        return mapped_note(fields)._replace(line=number)
    except (UsageError, ValueError) as error:
        raise UsageError(f"Note {number}: {error}") from error


def _batch(notes: list[WrittenNote], file: Path | None, videos: _Videos, origin: str | None) -> list[Placed]:
    """The notes of one file, or those given in memory."""
    source, unit = (str(file), "line") if file else ("The notes given", "note")
    by_name, known, placed, skipped = defaultdict(list), {}, [], defaultdict[str, list[int]](list)
    for note in notes:
        by_name[note.video, note.fingerprint].append(note)
    for (name, mark), its_notes in by_name.items():
        try:
            video = videos.with_fingerprint(mark, name) if mark else videos.of(name, file, is_sole=len(by_name) == 1)
            known[name, mark] = video, NoteClock(its_notes, videos.places[video.fingerprint], origin, source)
        except (UnclearName, UsageError) as problem:
            skipped[str(problem)] += [note.line for note in its_notes]
    for note in (note for note in notes if (note.video, note.fingerprint) in known):
        try:
            placed.append(_placed(note, *known[note.video, note.fingerprint]))
        except UsageError as problem:
            skipped[str(problem)].append(note.line)
    for reason, lines in list(skipped.items())[:_LISTED]:
        where = [f"{unit} {line}" for line in list(dict.fromkeys(lines))[:_LISTED] if line]
        log.warning("%s: %s Skipped: %d.", ", ".join([source, *where]), reason, len(lines))
    if len(skipped) > _LISTED:
        log.warning("%s: %d notes were skipped in all.", source, len(notes) - len(placed))
    return placed


def _placed(note: WrittenNote, video: Entry, clock: NoteClock) -> Placed:
    start, end = clock.bounds(note)
    if not note.text.strip():
        raise UsageError("the note has no text.")
    if not 0 <= start <= video.duration + GRACE:
        side = "before the start" if start < 0 else "past the end"
        raise UsageError(f"{start:g} s is {side} of {Path(video.path).name}, which lasts {video.duration:.1f} s.")
    if end is not None and end < start:
        raise UsageError("the note ends before it starts.")
    start, end = min(start, video.duration), min(end or 0, video.duration)
    return Placed(video, clean_sentence(note.text), start, end if end > start else None)
