"""When a file was recorded: from its tags, or else from its name. Never from its modification time."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from timespot.core.recorded import Recorded
from timespot.media.metadata import gopro
from timespot.media.metadata.name_dates import time_in_name
from timespot.media.metadata.tag_dates import time_in_tags
from timespot.media.metadata.tags import TaggedFile

FindFile = Callable[[Path], TaggedFile | None]


def recording_time(file: TaggedFile, find: FindFile) -> Recorded | None:
    """`find` gives the file at a path, if there is one. It is asked only for the earlier chapters of a GoPro's."""
    named = time_in_name(file.path.stem)
    tagged = time_in_tags(file, named)
    if tagged is None:
        return named
    if not tagged.has_time_of_day:
        is_finer = named and named.has_time_of_day and named.wall_clock.date() == tagged.wall_clock.date()
        return named if is_finer else tagged
    earlier = gopro.earlier_chapters(file.path) if "creation_time" in file.tags else []
    return _chapter_time(file, tagged, list(map(find, earlier))) if earlier else tagged


def _chapter_time(file: TaggedFile, own: Recorded, earlier: list[TaggedFile | None]) -> Recorded:
    """Count on from the first chapter with the same creation time. `earlier` has None for those that are missing."""
    stamp = file.tags.get("creation_time")
    chapters = [*(chapter if chapter and chapter.tags else None for chapter in earlier), file]
    place, first = next(
        (n, each) for n, each in enumerate(chapters) if each and each.tags.get("creation_time") == stamp
    )
    start = time_in_tags(first, None) or own
    seconds = _seconds_from_first(first, chapters[place:-1], file)
    if place and not any(chapters[:place]) and gopro.is_gopro(first.tags):  # the recording began in a missing file
        seconds += gopro.timecode_lead(start, first.tags)
    return replace(start, time=start.time + timedelta(seconds=seconds))


def _seconds_from_first(first: TaggedFile, before: list[TaggedFile | None], file: TaggedFile) -> float:
    """Without timecodes, a missing chapter is taken to be as long as the first: the camera cuts them at one size."""
    if not all(before) and (seconds := gopro.seconds_between(first.tags, file.tags)):
        return seconds
    return sum((chapter or first).duration for chapter in before)
