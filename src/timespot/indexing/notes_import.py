"""Matching notes to the videos of a library, and saying which fit none."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from timespot.common.errors import UsageError
from timespot.common.files import PathLike
from timespot.common.sentences import clean_sentence
from timespot.datasets.notes import read_notes
from timespot.datasets.query import Query
from timespot.media.names import UnclearName, VideoNames
from timespot.store.catalogue import Entry
from timespot.store.notes import Note
from timespot.timeline.clock import parse_time
from timespot.timeline.spans import Span

log = logging.getLogger(__name__)

NoteSource = PathLike | Note | Mapping[str, Any]
"""A file of notes; or one note, as a `Note` or as a mapping with video, text, and start and end or a timestamp."""

_GRACE = 0.5  # seconds by which a rounded time may pass the end
_LISTED = 20


class Placed(NamedTuple):
    video: Entry
    text: str
    start: float
    end: float | None


def placed_notes(sources: NoteSource | Iterable[NoteSource], entries: list[Entry]) -> list[Placed]:
    """The usable notes. Each of the others is reported with its line, or its place in the list."""
    given = [sources] if isinstance(sources, str | os.PathLike | Note | Mapping) else list(sources)
    files = [Path(source) for source in given if isinstance(source, str | os.PathLike)]
    in_memory = [_query(each, n) for n, each in enumerate(given, start=1) if not isinstance(each, str | os.PathLike)]
    placed = [note for file in files for note in _usable(read_notes(file), file, entries)]
    return placed + _usable(in_memory, None, entries)


def _query(note: object, number: int) -> Query:
    fields = vars(note) if isinstance(note, Note) else note
    if not isinstance(fields, Mapping) or not fields.get("video") or not isinstance(fields.get("text"), str):
        raise UsageError(f"Note {number} should be a file, a Note, or a mapping with video, text and start.")
    start, end, timestamp = (_seconds(fields.get(key), number) for key in ("start", "end", "timestamp"))
    spans = () if start is None or end is None else (Span(start, end),)
    return Query("", str(fields["video"]), fields["text"], spans, timestamp if start is None else start, line=number)


def _seconds(time: object, number: int) -> float | None:
    if time is not None and not isinstance(time, str | Real):
        raise UsageError(f"Note {number}: {time!r} is not a time. Give seconds, or text such as 1:05.")
    seconds = parse_time(time) if isinstance(time, str) else None if time is None else float(time)
    return None if seconds != seconds else seconds  # a table's empty cell is NaN


def _usable(notes: Sequence[Query], file: Path | None, entries: list[Entry]) -> list[Placed]:
    beside, source, unit = (file.parent.resolve(), str(file), "line") if file else (None, "The notes given", "note")
    by_path = {entry.path: entry for entry in entries}
    names = VideoNames(by_path, "the library. Index its picture first")

    @cache
    def video_called(name: str) -> Entry:
        found = [by_path[path] for path in names.matches(name, beside=beside)]
        are_copies = len({entry.fingerprint for entry in found}) == 1
        return found[-1] if are_copies else by_path[names.one(name, beside=beside)]

    placed, problems = [], defaultdict(list)
    for note in notes:
        try:
            placed += _placed(note, video_called(note.video))
        except (UnclearName, UsageError) as problem:
            problems[str(problem)].append(note.line)
    for reason, lines in list(problems.items())[:_LISTED]:
        where = ", ".join(f"{unit} {line}" for line in list(dict.fromkeys(lines))[:_LISTED] if line)
        log.warning("%s: %s Skipped: %d.", f"{source}, {where}" if where else source, reason, len(lines))
    if len(problems) > _LISTED:
        log.warning("%s: %d notes were skipped in all.", source, sum(map(len, problems.values())))
    return placed


def _placed(note: Query, video: Entry) -> list[Placed]:
    """One for each of its spans, or else one for its timestamp."""
    time = note.spans[0].start if note.spans else note.timestamp
    if time is None or not note.text.strip():
        raise UsageError(f"the note has no {'time' if time is None else 'text'}.")
    if not 0 <= time <= video.duration + _GRACE:
        side = "before the start" if time < 0 else "past the end"
        raise UsageError(f"{time:g} s is {side} of {note.video}, which lasts {video.duration:.1f} s.")
    if any(span.length < 0 for span in note.spans):
        raise UsageError("the note ends before it starts.")
    text, spans = clean_sentence(note.text), [(max(start, 0), min(end, video.duration)) for start, end in note.spans]
    placed = [Placed(video, text, start, end) for start, end in spans if start < end]
    return placed or [Placed(video, text, min(time, video.duration), None)]
