"""Footage in the order of its recording, and the parts of it that lie within a period or beyond an event."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from timespot.core.clock import Recorded
from timespot.core.spans import Span, common, gap
from timespot.media.discovery.walk import recording_order
from timespot.search.english.dates import Period
from timespot.search.question import Candidate, Scope
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

_SLIVER = 0.5  # seconds; no shorter part of a video is searched
_DAY = 24 * 3600.0


class Chronology:
    """A video without a recording time is placed by its name, among those of its folder that are numbered alike."""

    def __init__(self, folder: LibraryFolder, entries: Sequence[Entry]) -> None:
        self._folder, self._entries = folder, entries

    @cached_property
    def times(self) -> dict[str, Recorded]:
        """By path."""
        return self._folder.recordings.times(self._entries)

    def undated(self, videos: Iterable[Entry]) -> list[Entry]:
        return [video for video in videos if video.path not in self.times]

    def videos_in(self, order: str, videos: Iterable[Entry]) -> list[Entry]:
        return sorted(videos, key=lambda video: self._place(video, 0, order), reverse=order == "last")

    def candidates_in(self, order: str, candidates: Iterable[Candidate]) -> list[Candidate]:
        return sorted(candidates, key=lambda c: self._place(c.video, c.span.start, order), reverse=order == "last")

    def _place(self, video: Entry, seconds: float, order: str) -> tuple:
        """Whether the "first" or the "last" leads, videos without a time come after the others."""
        recorded = self.times.get(video.path)
        time = recorded.time.timestamp() + seconds * recorded.has_time_of_day if recorded else 0
        return (recorded is None) != (order == "last"), time, recording_order(Path(video.path)), seconds

    def during(self, scope: Scope, period: Period) -> Scope:
        dated = ((video, self.times[video.path]) for video in scope if video.path in self.times)
        return _narrowed(scope, {video: _part_during(recorded, period) for video, recorded in dated})

    def meant(self, scope: Scope, period: Period) -> Period:
        """A date without a year means the latest such date that has footage."""
        if not period.any_year or not self.times:
            return period
        named = period.since or period.until
        years = (named.year if named else 0) - min(recorded.wall_clock.year for recorded in self.times.values())
        earlier = (period.years_earlier(back) for back in range(years + 2))
        return next((each for each in earlier if self.during(scope, each)), period)

    def beyond(self, scope: Scope, anchor: Candidate, side: str) -> Scope:
        """What is known to lie "after" or "before" the anchor."""
        offsets = {video: offset for video in scope if (offset := self.offset(video, anchor.video)) is not None}
        start, end = anchor.span
        return _narrowed(
            scope,
            {
                video: Span(end - offset, video.duration) if side == "after" else Span(0, start - offset)
                for video, offset in offsets.items()
            },
        )

    def beyond_any(self, scope: Scope, places: Iterable[Candidate], side: str) -> Scope:
        rooms = [self.beyond(scope, place, side) for place in places]
        parts = {video: [room[video] for room in rooms if video in room] for video in scope}
        return {video: max(spans, key=lambda span: span.length) for video, spans in parts.items() if spans}

    def seconds_between(self, candidate: Candidate, anchor: Candidate) -> float:
        offset = self.offset(candidate.video, anchor.video) or 0
        return gap(Span(candidate.span.start + offset, candidate.span.end + offset), anchor.span)

    def offset(self, video: Entry, origin: Entry) -> float | None:
        """Seconds from the start of `origin` to that of `video`: a guess if only their order is known, or else None."""
        if video.fingerprint == origin.fingerprint:
            return 0.0
        ours, theirs = self.times.get(video.path), self.times.get(origin.path)
        if ours and theirs:
            offset = ours.time.timestamp() - theirs.time.timestamp()
            if ours.has_time_of_day and theirs.has_time_of_day:
                return offset
            if ours.wall_clock.date() != theirs.wall_clock.date():
                return offset + (origin.duration if offset > 0 else -video.duration)
        (folder, name, _), (their_folder, their_name, _) = (recording_order(Path(v.path)) for v in (video, origin))
        if folder != their_folder or name == their_name or re.sub(r"\d+", "", name) != re.sub(r"\d+", "", their_name):
            return None
        return origin.duration + _DAY if name > their_name else -video.duration - _DAY


def _part_during(recorded: Recorded, period: Period) -> Span:
    """In the video's own seconds. Of a video with a date but no time of day, all or nothing."""

    def seconds_to(bound: datetime) -> float:
        return (bound - (recorded.time if bound.tzinfo else recorded.wall_clock)) / timedelta(seconds=1)

    part = Span(seconds_to(period.since) if period.since else 0, seconds_to(period.until) if period.until else 1e12)
    if recorded.has_time_of_day:
        return part
    return Span(0, 1e12 if part.start < _DAY and part.end > 0 else 0)


def _narrowed(scope: Scope, parts: Scope) -> Scope:
    shared = {video: common(scope[video], part) for video, part in parts.items()}
    return {video: span for video, span in shared.items() if span.length >= min(_SLIVER, video.duration)}
