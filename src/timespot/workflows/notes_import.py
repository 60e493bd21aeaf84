"""Matching notes to the videos of a library, and saying which fit none."""

import logging
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

from timespot.common.errors import UsageError
from timespot.common.sentences import clean_sentence
from timespot.datasets.notes import read_notes
from timespot.datasets.query import Query
from timespot.media.names import UnclearName, VideoNames
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder
from timespot.timeline.spans import Span

log = logging.getLogger(__name__)

_GRACE = 0.5  # seconds by which a rounded time may pass the end
_LISTED = 20


def stored_notes(folder: LibraryFolder) -> list[Query]:
    """The library's own notes. Like those of `placed_notes`, each names its video by its full path."""
    ready = {entry.path for entry in folder.catalogue.ready()}
    return [
        Query("", note.video, note.text, timestamp=note.start)
        if note.end is None
        else Query("", note.video, note.text, (Span(note.start, note.end),))
        for note in folder.notes.all()
        if note.indexed and note.video in ready
    ]


def placed_notes(file: Path, entries: list[Entry]) -> list[Query]:
    """The file's usable notes. Each of the others is reported with its line."""
    by_path = {entry.path: entry for entry in entries}
    names = VideoNames(by_path, "the library. Index it first")

    @cache
    def video_called(name: str) -> Entry:
        found = [by_path[path] for path in names.matches(name, beside=file.parent.resolve())]
        are_copies = len({entry.fingerprint for entry in found}) == 1
        return found[-1] if are_copies else by_path[names.one(name, beside=file.parent.resolve())]

    placed, problems = [], defaultdict(list)
    for note in read_notes(file):
        try:
            placed.append(_placed(note, video_called(note.video)))
        except (UnclearName, UsageError) as problem:
            problems[str(problem)].append(note.line)
    for reason, lines in list(problems.items())[:_LISTED]:
        where = ", ".join(f"line {line}" for line in list(dict.fromkeys(lines))[:_LISTED] if line)
        log.warning("%s: %s Skipped: %d.", f"{file}, {where}" if where else file, reason, len(lines))
    if len(problems) > _LISTED:
        log.warning("%s: %d notes were skipped in all.", file, sum(map(len, problems.values())))
    return placed


def _placed(note: Query, video: Entry) -> Query:
    time = note.spans[0].start if note.spans else note.timestamp
    if time is None or not note.text.strip():
        raise UsageError(f"the note has no {'time' if time is None else 'text'}.")
    if not 0 <= time <= video.duration + _GRACE:
        side = "before the start" if time < 0 else "past the end"
        raise UsageError(f"{time:g} s is {side} of {note.video}, which lasts {video.duration:.1f} s.")
    if any(span.length < 0 for span in note.spans):
        raise UsageError("the note ends before it starts.")
    spans = tuple(
        Span(start, min(end, video.duration)) for start, end in note.spans if start < min(end, video.duration)
    )
    timestamp = None if spans else min(time, video.duration)
    return replace(note, video=video.path, text=clean_sentence(note.text), spans=spans, timestamp=timestamp, line=0)
