"""Matching notes to the videos of a library, and saying which fit none."""

import logging
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath

from timespot.common.errors import UsageError
from timespot.common.sentences import clean_sentence
from timespot.datasets.notes import read_notes
from timespot.datasets.query import Query
from timespot.library.catalogue import Entry
from timespot.library.folder import Folder, by_ending
from timespot.timeline.spans import Span

log = logging.getLogger(__name__)

_GRACE = 0.5  # seconds by which a rounded time may pass the end
_LISTED = 20


def stored_notes(folder: Folder) -> list[Query]:
    """The notes made in the viewer. Like those of `placed_notes`, each names its video by its full path."""
    paths = {entry.fingerprint: entry.path for entry in folder.ready()}
    return [
        Query("", paths[note.fingerprint], note.text, timestamp=note.start)
        if note.end is None
        else Query("", paths[note.fingerprint], note.text, (Span(note.start, note.end),))
        for note in folder.notes.all()
        if note.fingerprint in paths
    ]


def placed_notes(file: Path, entries: list[Entry]) -> list[Query]:
    """The file's usable notes. Each of the others is reported with its line."""
    videos_called = cache(lambda name: _videos_called(name, file, entries))
    placed, problems = [], defaultdict(list)
    for note in read_notes(file):
        try:
            placed.append(_placed(note, videos_called(note.video)))
        except UsageError as problem:
            problems[str(problem)].append(note.line)
    for reason, lines in list(problems.items())[:_LISTED]:
        where = ", ".join(f"line {line}" for line in list(dict.fromkeys(lines))[:_LISTED] if line)
        log.warning("%s: %s Skipped: %d.", f"{file}, {where}" if where else file, reason, len(lines))
    if len(problems) > _LISTED:
        log.warning("%s: %d notes were skipped in all.", file, sum(map(len, problems.values())))
    return placed


def _videos_called(name: str, file: Path, entries: list[Entry]) -> list[Entry]:
    """By path, by a path from the notes' own folder, then by ever less of the name."""
    for candidate in (name, str(file.parent.resolve() / name), PureWindowsPath(name).name, PureWindowsPath(name).stem):
        found = list({entry.fingerprint: entry for entry in by_ending(entries, candidate)}.values())
        beside = [entry for entry in found if Path(entry.path).parent == file.parent.resolve()]
        if found:
            return beside or found
    return []


def _placed(note: Query, videos: list[Entry]) -> Query:
    if not videos:
        raise UsageError(f"the video {note.video!r} is not in the library. Index it first.")
    if len(videos) > 1:
        raise UsageError(f"{note.video!r} could be {videos[0].path} or {videos[1].path}. Add its folder.")
    (video,), time = videos, note.spans[0].start if note.spans else note.timestamp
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
