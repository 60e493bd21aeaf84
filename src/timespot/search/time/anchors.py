"""Events that a question places others by, as the arguments `after` and `before` give them."""

import re
from dataclasses import replace
from datetime import datetime

from timespot.core.clock import format_time
from timespot.core.errors import TimespotError, UsageError
from timespot.core.sentences import clean_sentence
from timespot.core.spans import PICTURE, Span
from timespot.search.by_example.pointers import Pointer, pointed_at
from timespot.search.english.reading import Reading, read
from timespot.search.question import Candidate
from timespot.store.folder import LibraryFolder

Anchor = Reading | Candidate
"""Words that are still to be found, or a place."""

CERTAIN = 20.0
"""The log-odds of a place that the user gave."""
_PLACE = re.compile(r".*[^\s@]@ ?\d[\d:.,hms]*(?: ?[-–—] ?\d[\d:.,hms]*)?")


def anchor_from(folder: LibraryFolder, given: Pointer, now: datetime, literal: bool) -> Anchor:
    """From a sentence, "VIDEO@TIME", "VIDEO@START-END", a `Moment` or (video, start, end)."""
    if isinstance(given, str) and re.fullmatch(r"[\d\s:.,/T+-]*", given):
        raise UsageError(f"{given!r} is no event. Give a sentence or VIDEO@TIME; for a date, use --since or --until.")
    if isinstance(given, str) and not _PLACE.fullmatch(sentence := clean_sentence(given)):
        reading = Reading(sentence) if literal else read(sentence, now)
        if not reading.sentence and not reading.anchors:
            raise UsageError(f"{given!r} is no event. For a date, use --since or --until.")
        return replace(reading, all=False) if reading.sentence and not reading.anchors else Reading(sentence)
    place, *others = pointed_at(given, longest=None)
    if others or place.start is None:
        raise UsageError("Give one event to go by: a sentence, VIDEO@TIME, VIDEO@START-END or a Moment.")
    video = folder.videos.named(place.file)
    if place.start > video.duration:
        raise TimespotError(f"{video.path} ends at {format_time(video.duration)}, before {format_time(place.start)}.")
    return Candidate(video, Span(place.start, min(place.end or place.start, video.duration)), CERTAIN, PICTURE)
