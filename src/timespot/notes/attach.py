"""Matching notes to the videos of a library, and saying which fit none."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, cast

from timespot.core.errors import UsageError
from timespot.core.files import PathLike
from timespot.core.sentences import clean_sentence
from timespot.media.discovery.names import UnclearName
from timespot.notes.files import read_notes
from timespot.notes.times import GRACE, FrameClock, check_origin, frame_clock, in_true_unit
from timespot.notes.videos import NoteVideos
from timespot.notes.written import MAX_NOTES, Time, WrittenNote, check_count, typed_time, video_name, written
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
    """The usable notes. Each of the others is reported with its line, or its place in the list.

    The options are those of `Library.import_notes`.
    """
    check_origin(timecode_start)
    is_one = isinstance(sources, str | os.PathLike | Note | Mapping) or not isinstance(sources, Iterable)
    given: list[Any] = [sources] if is_one else list(islice(cast(Iterable[NoteSource], sources), MAX_NOTES + 1))
    check_count(len(given), "The list")
    videos = NoteVideos(entries)
    default = None if video is None else videos.named(os.fspath(video), None)
    files = [Path(source) for source in given if isinstance(source, str | os.PathLike)]
    in_memory = [_written(each, n) for n, each in enumerate(given, start=1) if not isinstance(each, str | os.PathLike)]
    batches = [*((file, read_notes(file)) for file in files), (None, in_memory)]
    return [note for file, notes in batches for note in _Batch(file, videos, default, timecode_start).placed(notes)]


def typed_bounds(video: Entry, start: object, end: object) -> tuple[float, float | None]:
    """The seconds of one note, whose times may be text or timecode."""
    first, last = (_time(time, "The note") for time in (start, end))
    if first is None:
        raise UsageError("The note has no time.")
    note = written(video.path, "", first, last)
    if note.in_frames:
        note = frame_clock([note], [video], None, "The note").in_seconds(note)
    return note.spans[0] if note.spans else (note.timestamp or 0.0, None)


def _written(note: object, number: int) -> WrittenNote:
    fields = vars(note) if isinstance(note, Note) else note
    if not isinstance(fields, Mapping) or not fields.get("video") or not isinstance(fields.get("text"), str):
        raise UsageError(f"Note {number} should be a file, a Note, or a mapping with video, text and start.")
    start, end, timestamp = (_time(fields.get(key), f"Note {number}") for key in ("start", "end", "timestamp"))
    video, text = video_name(fields), fields["text"]
    if start is not None:
        return written(video, text, start, end, number)
    if timestamp is not None:
        return written(video, text, timestamp, line=number)
    return WrittenNote("", video, text, line=number)


def _time(time: object, which: str) -> Time | None:
    if isinstance(time, str):
        return typed_time(time.strip())
    if time is not None and not isinstance(time, Real):
        raise UsageError(f"{which}: {time!r} is not a time. Give seconds, or text such as 1:05.")
    return None if time is None or time != time else float(time)  # a table's empty cell is NaN


class _Batch:
    """The notes of one file, or those given in memory."""

    def __init__(self, file: Path | None, videos: NoteVideos, default: Entry | None, origin: str | None) -> None:
        self._beside = file.parent.resolve() if file else None
        self._source, self._unit = (str(file), "line") if file else ("The notes given", "note")
        self._videos, self._default, self._origin = videos, default, origin
        self._skipped: defaultdict[str, list[int]] = defaultdict(list)
        """Lines, by the reason."""

    def placed(self, notes: Sequence[WrittenNote]) -> list[Placed]:
        """In the order in which they were given."""
        by_name, placed = defaultdict(list), dict[int, list[Placed]]()
        for position, note in enumerate(notes):
            by_name[note.video, note.is_implied].append(position)
        for positions in by_name.values():
            placed |= zip(positions, self._of_one_video([notes[position] for position in positions]), strict=False)
        self._report()
        return [each for position in sorted(placed) for each in placed[position]]

    def _of_one_video(self, notes: list[WrittenNote]) -> list[list[Placed]]:
        """For each note; or nothing, if the fault is in their video."""
        try:
            video = self._video(notes[0])
            converted = in_true_unit(notes, video, self._source)
            framed = [note for note in notes if note.in_frames]
            clock = frame_clock(framed, self._videos.places(video), self._origin, self._source) if framed else None
        except (UnclearName, UsageError) as problem:
            self._skipped[str(problem)] += [note.line for note in notes]
            return []
        return [self._of_one_note(note, video, clock) for note in converted]

    def _video(self, note: WrittenNote) -> Entry:
        if note.is_implied and self._beside:
            return self._default or self._videos.implied(note.video, self._beside)
        return self._videos.named(note.video, self._beside)

    def _of_one_note(self, note: WrittenNote, video: Entry, clock: FrameClock | None) -> list[Placed]:
        try:
            return _placed(clock.in_seconds(note) if clock and note.in_frames else note, video)
        except UsageError as problem:
            self._skipped[str(problem)].append(note.line)
            return []

    def _report(self) -> None:
        for reason, lines in list(self._skipped.items())[:_LISTED]:
            where = [f"{self._unit} {line}" for line in list(dict.fromkeys(lines))[:_LISTED] if line]
            log.warning("%s: %s Skipped: %d.", ", ".join([self._source, *where]), reason, len(lines))
        if len(self._skipped) > _LISTED:
            log.warning("%s: %d notes were skipped in all.", self._source, sum(map(len, self._skipped.values())))


def _placed(note: WrittenNote, video: Entry) -> list[Placed]:
    """One for each of its spans, or else one for its timestamp."""
    time = note.spans[0].start if note.spans else note.timestamp
    if time is None or not note.text.strip():
        raise UsageError(f"the note has no {'time' if time is None else 'text'}.")
    if not 0 <= time <= video.duration + GRACE:
        side = "before the start" if time < 0 else "past the end"
        raise UsageError(f"{time:g} s is {side} of {note.video}, which lasts {video.duration:.1f} s.")
    if any(span.length < 0 for span in note.spans):
        raise UsageError("the note ends before it starts.")
    text, spans = clean_sentence(note.text), [(max(start, 0), min(end, video.duration)) for start, end in note.spans]
    placed = [Placed(video, text, start, end) for start, end in spans if start < end]
    return placed or [Placed(video, text, min(time, video.duration), None)]
