"""Matching notes to the videos of a library, and saying which fit none."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, cast

from timespot.core.clock import is_timecode
from timespot.core.errors import UsageError
from timespot.core.files import PathLike
from timespot.core.sentences import clean_sentence
from timespot.media.discovery.names import UnclearName
from timespot.notes.files import read_notes
from timespot.notes.times import GRACE, NoteClock
from timespot.notes.videos import NoteVideos
from timespot.notes.written import MAX_NOTES, WrittenNote, check_count, mapped_note, typed_time
from timespot.store.catalogue import Entry
from timespot.store.notes import Note

log = logging.getLogger(__name__)

NoteSource = PathLike | Note | Mapping[str, Any]
"""A file of notes; or one note, as a `Note` or as a mapping with video, text, and start and end or a timestamp."""

_LISTED = 20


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
) -> list[Placed]:
    """The usable notes, in order. Each of the others is reported with its line, or its place in the list.

    The options are those of `Library.import_notes`.
    """
    if timecode_start is not None and not is_timecode(timecode_start):
        raise UsageError(f"{timecode_start!r} is not a timecode. Write it like 01:00:00:00.")
    is_one = isinstance(sources, str | os.PathLike | Note | Mapping) or not isinstance(sources, Iterable)
    given: list[Any] = [sources] if is_one else list(islice(cast(Iterable[NoteSource], sources), MAX_NOTES + 1))
    check_count(len(given), "The list")
    videos = NoteVideos(entries, video)
    files = [Path(source) for source in given if isinstance(source, str | os.PathLike)]
    in_memory = [_written(each, n) for n, each in enumerate(given, start=1) if not isinstance(each, str | os.PathLike)]
    batches = [*((file, read_notes(file)) for file in files), (None, in_memory)]
    return [placed for file, notes in batches for placed in _batch(notes, file, videos, timecode_start)]


def typed_bounds(video: Entry, start: object, end: object) -> tuple[float, float | None]:
    """The seconds of one note, whose times may be text or timecode."""
    note = WrittenNote(video.path, "", typed_time(start), typed_time(end))
    return NoteClock([note], [video], None, "The note").bounds(note)


def _written(note: object, number: int) -> WrittenNote:
    fields = vars(note) if isinstance(note, Note) else note
    if not isinstance(fields, Mapping) or not fields.get("video") or not isinstance(fields.get("text"), str):
        raise UsageError(f"Note {number} should be a file, a Note, or a mapping with video, text and start.")
    try:
        return mapped_note(fields)._replace(line=number)
    except (UsageError, ValueError) as error:
        raise UsageError(f"Note {number}: {error}") from error


def _batch(notes: list[WrittenNote], file: Path | None, videos: NoteVideos, origin: str | None) -> list[Placed]:
    """The notes of one file, or those given in memory."""
    source, unit = (str(file), "line") if file else ("The notes given", "note")
    by_name, known, placed, skipped = defaultdict(list), {}, [], defaultdict[str, list[int]](list)
    for note in notes:
        by_name[note.video].append(note)
    for name, its_notes in by_name.items():
        try:
            video = videos.of(name, file)
            known[name] = video, NoteClock(its_notes, videos.places(video), origin, source)
        except (UnclearName, UsageError) as problem:
            skipped[str(problem)] += [note.line for note in its_notes]
    for note in (note for note in notes if note.video in known):
        try:
            placed.append(_placed(note, *known[note.video]))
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
