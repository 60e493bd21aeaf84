"""The searches of which an answer about time is made: inside a scope, in order, and near or next to an anchor."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from timespot.core.channels import NOTES, PICTURE, SPEECH
from timespot.core.clock import format_time
from timespot.core.spans import Span, covered
from timespot.search.channels import Channels
from timespot.search.english.dates import Period
from timespot.search.english.reading import Reading
from timespot.search.parse import MAX_TOP, Request, parse, sources
from timespot.search.picture.channel import BUDGET
from timespot.search.pipeline import ranked
from timespot.search.question import Candidate, Question
from timespot.search.time.anchors import Anchor
from timespot.search.time.chronology import Chronology, Scope
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder


@dataclass(frozen=True)
class Nearness:
    """Of two moments after an anchor, the sooner is more likely meant. `benchmarks/questions.py` shows the effect."""

    weight: float = 0.1
    """Log-odds lost, in ranking only, for each unit of log(1 + gap / `scale`)."""
    scale: float = 10.0
    """Seconds."""
    spare: int = 10
    """More candidates than are wanted, which it may raise."""
    rivals: int = 5
    """Places that are weighed for an anchor."""
    as_likely: float = 0.5
    """Log-odds below the best of them, down to which one may be chosen for what lies beyond it."""
    continuation: float = 60.0
    """Seconds from the end of a video, within which the next one shows what happened next."""


NEARNESS = Nearness()


class Finder:
    """For one request, whose sentence and time each call replaces."""

    def __init__(
        self, folder: LibraryFolder, channels: Channels, request: Request, entries: Sequence[Entry], times: Chronology
    ) -> None:
        self._folder, self._channels, self._request, self._entries = folder, channels, request, entries
        self._chronology = times
        self.remarks: list[str] = []

    def places(self, anchor: Anchor, scope: Scope, top: int) -> list[Candidate]:
        """Where an anchor may be."""
        if isinstance(anchor, Candidate):
            return [anchor]
        if anchor.period != Period():
            scope = self._chronology.during(scope, self._chronology.meant(scope, anchor.period))
        return self._search(replace(self._request, like=(), unlike=(), closer=0, top=top), anchor, scope)

    def place_for(self, reading: Reading, anchor: Anchor, side: str, scope: Scope) -> Candidate | None:
        """An anchor's place. The question implies that its answer lies beyond, which decides between likely ones."""
        is_open = isinstance(anchor, Candidate) or anchor.order != "best" or not reading.sentence
        places = self.places(anchor, scope, 1 if is_open else NEARNESS.rivals)
        places = [place for place in places if place.log_odds >= places[0].log_odds - NEARNESS.as_likely]
        if len(places) < 2:
            return next(iter(places), None)
        answers = self.places(Reading(reading.sentence), scope, NEARNESS.spare)

        def log_odds(place: Candidate) -> float:
            rooms = self._chronology.beyond({c.video: scope[c.video] for c in answers}, place, side)
            beyond = (c.log_odds for c in answers if c.video in rooms and covered(c.span, rooms[c.video]) > 0.5)
            return place.log_odds + max(beyond, default=answers[-1].log_odds if answers else 0)

        return max(places, key=log_odds)

    def near(self, reading: Reading, scope: Scope, anchors: Collection[Candidate]) -> list[Candidate]:
        """What is asked for, with a leaning to what is close to the anchors, if there are any."""
        request = self._request
        if not anchors or reading.all or reading.order != "best":
            return self._search(request, reading, scope)

        def rank(candidate: Candidate) -> tuple[bool, float]:
            seconds = min(self._chronology.seconds_between(candidate, anchor) for anchor in anchors)
            return candidate.log_odds >= 0, candidate.log_odds - NEARNESS.weight * math.log1p(seconds / NEARNESS.scale)

        found = self._search(replace(request, top=min(request.top + NEARNESS.spare, MAX_TOP)), reading, scope)
        return sorted(found, key=rank, reverse=True)[: request.top]

    def next_to(self, anchor: Candidate, side: str, scope: Scope, *, speech: bool) -> Candidate | None:
        """What happened just "after" or "before" an anchor, perhaps in the next file; or only what was said."""
        chronology, own = self._chronology, {anchor.video: scope[anchor.video]} if anchor.video in scope else {}
        rooms = chronology.beyond(own, anchor, side) or chronology.beyond(scope, anchor, side)
        gaps = {v: chronology.seconds_between(replace(anchor, video=v, span=rooms[v]), anchor) for v in rooms}
        if not gaps or gaps[video := min(gaps, key=gaps.__getitem__)] > NEARNESS.continuation:
            return None
        offset = chronology.offset(video, anchor.video) or 0
        from_there = replace(anchor, video=video, span=Span(anchor.span.start - offset, anchor.span.end - offset))
        given = sources(self._folder, self._channels, self._request.model, self._request.channels)
        question = Question("", [video], 1, given.grounder, given.channels, given.notebook)
        asked = {channel.name: channel for channel in self._channels if channel.name in {*given.channels, PICTURE}}
        names = [SPEECH] if speech else [SPEECH] * (anchor.channel == SPEECH) + [NOTES, PICTURE, SPEECH]
        events = (asked[name].next_to(question, from_there, rooms[video]) for name in names if name in asked)
        return next(filter(None, events), None)

    def _search(self, request: Request, reading: Reading, scope: Scope) -> list[Candidate]:
        request = replace(request, sentence=reading.sentence, all=reading.all)
        question, chronology = parse(self._folder, self._channels, request, self._entries), self._chronology
        if reading.order == "best" or not scope:
            return ranked(_within(question, scope), self._channels)
        found = self._occurrences(question, {v: scope[v] for v in chronology.videos_in(reading.order, scope)})
        found = chronology.candidates_in(reading.order, found)
        if _matches(found) and (weak := found[0]).log_odds < 0:
            way = "later" if reading.order == "last" else "earlier"
            self.remarks.append(f"A weak moment is {way} still: {place_of(weak)}.")
        found = _matches(found) or found
        videos = {candidate.video for candidate in found}
        if len(videos) > 1 and (undated := chronology.undated(videos)):
            self.remarks.append(f"{videos_have(undated)} no recording time: ordered by name, after any that have.")
        return found[: None if reading.all else request.top]

    def _occurrences(self, question: Question, scope: Scope) -> list[Candidate]:
        """As for `all`; but a large scope is scanned, in its order, only until there are enough matches."""
        batches, seconds = list(_batches(scope)), sum(span.length for span in scope.values())
        if question.all or len(batches) == 1:
            return ranked(replace(_within(question, scope), all=True), self._channels)
        best, matches = ranked(_within(question, scope), self._channels), list[Candidate]()
        for batch in batches if _matches(best) else ():
            if current := {video: span for video, span in batch.items() if video.state() != "changed"}:
                part = replace(_within(question, current), all=True, seconds=seconds)
                matches += _matches(ranked(part, self._channels))
            if len(matches) >= question.top:
                break
        return matches or _matches(best) or best


def videos_have(videos: Sequence[Entry]) -> str:
    """The start of a remark."""
    return f"{videos[0].path} has" if len(videos) == 1 else f"{len(videos)} videos have"


def place_of(candidate: Candidate) -> str:
    """For a remark."""
    return f"{Path(candidate.video.path).name} {format_time(candidate.span.start)}"


def _matches(candidates: list[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if candidate.log_odds >= 0]


def _within(question: Question, scope: Scope) -> Question:
    windows = {video: span for video, span in scope.items() if span != (0, video.duration)}
    return replace(
        question, videos=[video for video in scope if video.has_picture], recordings=list(scope), windows=windows
    )


def _batches(scope: Scope) -> Iterator[Scope]:
    batch, seconds = Scope(), 0.0
    for video, span in scope.items():
        if batch and seconds + span.length > BUDGET.exact_seconds:
            yield batch
            batch, seconds = {}, 0.0
        batch[video], seconds = span, seconds + span.length
    yield batch
