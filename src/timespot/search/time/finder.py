"""The searches of which an answer about time is made: inside a scope, in order, and near or next to an anchor."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from timespot.core.clock import format_time
from timespot.core.spans import NOTES, PICTURE, SPEECH, Span, covered
from timespot.search.english.dates import Period
from timespot.search.english.reading import Reading
from timespot.search.picture import retriever as picture
from timespot.search.pipeline import NEARLY_AS_GOOD, Pipeline
from timespot.search.question import Candidate, Question, Scope, matches
from timespot.search.time.anchors import Anchor
from timespot.search.time.chronology import Chronology
from timespot.store.catalogue import Entry

NEARNESS = 0.1
"""Of two moments beyond an anchor, the nearer is more likely meant. Log-odds, for each unit of the gap's logarithm."""
_RIVALS = 10  # candidates that are weighed besides those wanted
_CONTINUATION = 60.0  # seconds from the end of a video, within which the next one shows what happened next


class Finder:
    """For one reading of a sentence. It gathers remarks for the asker."""

    def __init__(self, pipeline: Pipeline, chronology: Chronology, top: int) -> None:
        self._pipeline, self._chronology, self._top = pipeline, chronology, top
        self.remarks: list[str] = []

    def places(self, anchor: Anchor, scope: Scope, top: int) -> list[Candidate]:
        """Where an anchor may be."""
        if isinstance(anchor, Candidate):
            return [anchor]
        if anchor.period != Period():
            scope = self._chronology.during(scope, self._chronology.meant(scope, anchor.period))
        return self._search(replace(self._pipeline, examples=None, closer=None), anchor, scope, top)

    def place_for(self, reading: Reading, anchor: Anchor, side: str, scope: Scope) -> Candidate | None:
        """An anchor's place. The question implies that its answer lies beyond, which decides between likely ones."""
        is_settled = isinstance(anchor, Candidate) or anchor.order != "best" or not reading.sentence
        places = self.places(anchor, scope, 1 if is_settled else _RIVALS)
        places = [place for place in places if place.log_odds >= places[0].log_odds - NEARLY_AS_GOOD]
        if len(places) < 2:
            return next(iter(places), None)
        answers = self.places(Reading(reading.sentence), scope, _RIVALS)

        def log_odds(place: Candidate) -> float:
            rooms = self._chronology.beyond({c.video: scope[c.video] for c in answers}, place, side)
            beyond = (c.log_odds for c in answers if c.video in rooms and covered(c.span, rooms[c.video]) > 0.5)
            return place.log_odds + max(beyond, default=answers[-1].log_odds if answers else 0)

        return max(places, key=log_odds)

    def near(self, reading: Reading, scope: Scope, anchors: Collection[Candidate]) -> list[Candidate]:
        """What is asked for, with a leaning to what is close to the anchors, if there are any."""
        if not anchors or reading.all or reading.order != "best":
            return self._search(self._pipeline, reading, scope, self._top)

        def rank(candidate: Candidate) -> tuple[bool, float]:
            seconds = min(self._chronology.seconds_between(candidate, anchor) for anchor in anchors)
            return candidate.log_odds >= 0, candidate.log_odds - NEARNESS * math.log(seconds + candidate.span.length)

        found = self._search(self._pipeline, reading, scope, self._top + _RIVALS)
        return sorted(found, key=rank, reverse=True)[: self._top]

    def next_to(self, anchor: Candidate, side: str, scope: Scope, *, speech: bool) -> Candidate | None:
        """What happened just "after" or "before" an anchor, perhaps in the next file; or only what was said."""
        chronology, own = self._chronology, {anchor.video: scope[anchor.video]} if anchor.video in scope else {}
        rooms = chronology.beyond(own, anchor, side) or chronology.beyond(scope, anchor, side)
        gaps = {v: chronology.seconds_between(replace(anchor, video=v, span=rooms[v]), anchor) for v in rooms}
        if not gaps or gaps[video := min(gaps, key=gaps.__getitem__)] > _CONTINUATION:
            return None
        offset, sources = chronology.offset(video, anchor.video) or 0, self._pipeline.sources
        from_there = replace(anchor, video=video, span=Span(anchor.span.start - offset, anchor.span.end - offset))
        question = Question("", rooms, sources.grounder, sources.notebook, 1)
        channels = [SPEECH] if speech else [SPEECH] * (anchor.channel == SPEECH) + [NOTES, PICTURE, SPEECH]
        asked = (sources.retrievers[channel] for channel in channels if channel in sources.retrievers)
        return next(filter(None, (retriever.next_to(question, from_there, rooms[video]) for retriever in asked)), None)

    def _search(self, pipeline: Pipeline, reading: Reading, scope: Scope, top: int) -> list[Candidate]:
        if reading.order == "best":
            return pipeline.ranked(pipeline.question(reading.sentence, scope, top, all=reading.all))
        chronology, way = self._chronology, "later" if reading.order == "last" else "earlier"
        in_order = {video: scope[video] for video in chronology.videos_in(reading.order, scope)}
        found = _occurrences(pipeline, pipeline.question(reading.sentence, in_order, top, all=reading.all))
        found = chronology.candidates_in(reading.order, found)
        if matches(found) and found[0].log_odds < 0:
            self.remarks.append(f"A weak moment is {way} still: {place_of(found[0])}.")
        found = matches(found) or found
        videos = {candidate.video for candidate in found}
        if len(videos) > 1 and (undated := chronology.undated(videos)):
            self.remarks.append(f"{videos_have(undated)} no recording time: ordered by name, after any that have.")
        return found[: None if reading.all else top]


def videos_have(videos: Sequence[Entry]) -> str:
    """The start of a remark."""
    return f"{videos[0].path} has" if len(videos) == 1 else f"{len(videos)} videos have"


def place_of(candidate: Candidate) -> str:
    """For a remark."""
    return f"{Path(candidate.video.path).name} {format_time(candidate.span.start)}"


def _occurrences(pipeline: Pipeline, question: Question) -> list[Candidate]:
    """As for `all`; but a large scope is scanned, in its order, only until there are enough matches."""
    batches, seconds = list(_batches(question.scope)), sum(span.length for span in question.scope.values())
    if question.all or len(batches) == 1:
        return pipeline.ranked(replace(question, all=True))
    best, found = pipeline.ranked(question), list[Candidate]()
    for batch in batches if matches(best) else ():
        current = {video: span for video, span in batch.items() if video.state() != "changed"}
        found += matches(pipeline.ranked(replace(question, scope=current, all=True, seconds=seconds)))
        if len(found) >= question.top:
            break
    return found or matches(best) or best


def _batches(scope: Scope) -> Iterator[Scope]:
    batch, seconds = dict[Entry, Span](), 0.0
    for video, span in scope.items():
        if batch and seconds + span.length > picture.LIMITS.exact_seconds:
            yield batch
            batch, seconds = {}, 0.0
        batch[video], seconds = span, seconds + span.length
    yield batch
