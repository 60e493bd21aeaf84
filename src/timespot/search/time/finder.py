"""The searches of which an answer about time is made: inside a scope, in order, and beyond or next to an anchor."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from timespot.core.clock import format_time
from timespot.core.spans import NOTES, PICTURE, SPEECH, Evidence, Span, covered, iou
from timespot.search import negation
from timespot.search.english.channels import asked_by
from timespot.search.english.dates import Period
from timespot.search.english.reading import Reading
from timespot.search.judging.calls import Calls
from timespot.search.judging.candidates import examined
from timespot.search.picture.retriever import too_long_to_scan
from timespot.search.pipeline import Pipeline
from timespot.search.question import HOPELESS, Candidate, Question, Scope, best_first, matches, possible, verdict_of
from timespot.search.time.anchors import Anchor
from timespot.search.time.chronology import Chronology
from timespot.store.catalogue import Entry

Chances = dict[Candidate, float]
"""Candidates in the order to give them, each with the probability that it is the one meant."""

_RIVALS = 10  # candidates that are weighed besides those wanted
_GROWTH = 8  # times as many videos in each batch as in the one before
_CONTINUATION = 60.0  # seconds from the end of a video, within which the next one shows what happened next


class Finder:
    """For one reading of a sentence. It gathers remarks for the asker, and doubts, which also bar a "found"."""

    def __init__(self, pipeline: Pipeline, chronology: Chronology, top: int, calls: Calls | None) -> None:
        self._pipeline, self._chronology, self._top, self._calls = pipeline, chronology, top, calls
        self.remarks: list[str] = []
        self.doubts: list[str] = []

    def places(self, anchor: Anchor, scope: Scope) -> Chances:
        """Where an anchor may be, likeliest first: at its matches or, if it has none, at any of the best guesses."""
        if isinstance(anchor, Candidate):
            return {anchor: 1.0}
        if anchor.period != Period():
            scope = self._chronology.during(scope, self._chronology.meant(scope, anchor.period))
        pipeline, doubts = replace(self._pipeline, examples=None, closer=None), len(self.doubts)
        found = self._judged(pipeline, anchor, scope, self._search(pipeline, anchor, scope, max(self._top, _RIVALS)))
        places = self._in_order(anchor, {place: place.score for place in found})
        if places and next(iter(places)).is_match and len(self.doubts) == doubts:
            return {place: places[place] for place in matches(list(places))}
        verdict = "may not be there at all" if verdict_of(found) == "absent" else "was not found for certain"
        self.doubts.append(f"“{anchor.sentence}” {verdict}, so check its place.")
        return places

    def answers(self, reading: Reading, scope: Scope, anchors: Mapping[str, Chances]) -> list[Candidate]:
        """What is asked for. Each is ranked by all the places where the anchors may be, and keeps its own score."""
        found = self._search(self._pipeline, reading, scope, self._top + _RIVALS * bool(anchors))
        if self._calls and anchors:  # the nearest is meant, so a judge must see that first
            chances = self._weighed(reading, found, anchors)
            found = sorted(chances, key=chances.__getitem__, reverse=True)
        found = self._judged(self._pipeline, reading, scope, found, anchors)
        chances, top = self._weighed(reading, found, anchors), None if reading.all else self._top
        if reading.order != "best":
            return list(self._in_order(reading, chances))[:top]
        if self.doubts and reading.caption and not reading.all:  # the whole sentence may fit better than its parts
            whole = negation.ranked(self._pipeline, reading.caption.sentence, scope, _RIVALS)
            chances |= {negation.lowered(each): p for each, p in self._weighed(reading, whole, anchors).items()}
        kept = list[Candidate]()
        for each in sorted(chances, key=lambda c: (c.is_match and not self.doubts, chances[c]), reverse=True):
            rivals = (other.span for other in kept if other.video == each.video and self.doubts)
            if each.is_match or all(iou(each.span, rival) < 0.5 for rival in rivals):
                kept.append(each)
        return kept[:top]

    def _weighed(self, reading: Reading, found: Sequence[Candidate], anchors: Mapping[str, Chances]) -> Chances:
        """The chance that each is the nearest beyond some place of each anchor, or that the anchor is elsewhere."""
        chances = scores = np.array([candidate.score for candidate in found])
        for side, places in anchors.items():
            total = scores * (1 - max(places.values()))
            for place, chance in places.items():
                order = np.argsort([self._chronology.seconds_between(candidate, place) for candidate in found])
                beyond = (scores * [self.share(candidate, place, side) for candidate in found])[order]
                total[order] += chance * (_leading(beyond) if reading.order == "best" else beyond)
            chances = chances * np.minimum(1, total / scores.clip(1e-9))
        return dict(zip(found, chances.tolist(), strict=True))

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

    def share(self, candidate: Candidate, place: Candidate, side: str) -> float:
        """Of a candidate, that lies beyond a place."""
        rooms = self._chronology.beyond({candidate.video: Span(0, candidate.video.duration)}, place, side)
        return sum(covered(candidate.span, room) for room in rooms.values())

    def _search(self, pipeline: Pipeline, reading: Reading, scope: Scope, top: int) -> list[Candidate]:
        """Best first. For a count or an order, every occurrence that there may be."""
        if reading.order == "best" and not reading.all:
            return negation.ranked(pipeline, reading.sentence, scope, top)
        if reading.all or not too_long_to_scan(list(scope)):
            return possible(negation.ranked(pipeline, reading.sentence, scope, top, all=True))
        return possible(self._outermost(pipeline, reading, scope, top))

    def _judged(
        self,
        pipeline: Pipeline,
        reading: Reading,
        scope: Scope,
        found: list[Candidate],
        anchors: Mapping[str, Chances] | None = None,
    ) -> list[Candidate]:
        """After any judge has looked at them, at what borders on the anchors, and further down the ranking."""
        calls, sentence = self._calls, reading.sentence
        if not calls or not scope or PICTURE not in pipeline.sources.retrievers or asked_by(sentence).channel == SPEECH:
            return best_first(found)
        if pipeline.examples:
            self.remarks.append("The judge was not asked, since it cannot be shown examples.")
            return best_first(found)
        events = (
            self.next_to(place, side, scope, speech=False)
            for side, places in (anchors or {}).items()
            for place in matches(list(places))
        )
        why = (Evidence(PICTURE, sentence),)
        beside = [Candidate(event.video, event.span, HOPELESS, PICTURE, why) for event in events if event]
        spare = negation.ranked(replace(pipeline, closer=None), sentence, scope, calls.judge.candidates)
        every = reading.all or reading.order != "best"
        judged = examined(calls, sentence, found, [*beside, *found, *spare], scope, every=every)
        return possible(judged) if every else judged

    def _in_order(self, reading: Reading, chances: Chances) -> Chances:
        """For "first" or "last": in that order, from the one that is likeliest to be it. The rest are doubts."""
        if reading.order == "best" or not chances:
            return chances
        found = self._chronology.candidates_in(reading.order, chances)
        own = np.array([chances[candidate] for candidate in found])
        own = own if reading.all else _leading(own)
        if first := 0 if reading.all else int(own.argmax()):
            rival, way = best_first(found[:first])[0], "later" if reading.order == "last" else "earlier"
            self.doubts.append(f"An unsure moment is {way} still: {place_of(rival)}.")
        videos = {candidate.video for candidate in found}
        if len(videos) > 1 and (undated := self._chronology.undated(videos)):
            self.remarks.append(f"{videos_have(undated)} no recording time: ordered by name, after any that have.")
        return dict(zip(found[first:], own[first:].tolist(), strict=True))

    def _outermost(self, pipeline: Pipeline, reading: Reading, scope: Scope, top: int) -> list[Candidate]:
        """The first or last `top` matches of a large scope, and the best guesses among them, from ever larger batches.

        Seeking every occurrence is slow. So beyond the first batch, a plain search says which videos are worth it.
        """

        def search(videos: Sequence[Entry], count: int, *, all: bool = False) -> list[Candidate]:
            part = {video: scope[video] for video in videos}
            return negation.ranked(pipeline, reading.sentence, part, count, all=all) if part else []

        left = self._chronology.videos_in(reading.order, [v for v in scope if v.state() != "changed"] or scope)
        size = bisect_left(range(1, len(left) + 1), True, key=lambda count: too_long_to_scan(left[:count]))
        found = search(left[:size], top, all=True)
        while (left := left[size:]) and (wanted := top - len(matches(found))) > 0:
            best = search(left[: (size := _GROWTH * size)], wanted + _RIVALS)
            worth = [each.video for each in self._chronology.candidates_in(reading.order, matches(best))[:wanted]]
            if len(matches(best)) == wanted + _RIVALS:  # so there may be more, in any video before those
                worth = left[: left.index(worth[-1]) + 1]
            found += search(worth, top, all=True) + [each for each in best if each.video not in worth]
        return best_first(found)


def _leading(chances: np.ndarray) -> np.ndarray:
    """That each is an occurrence, and none before it is. Guesses are mostly rivals, so they count for less there."""
    return chances * np.cumprod([1, *(1 - chances**2)])[:-1]


def videos_have(videos: Sequence[Entry]) -> str:
    """The start of a remark."""
    return f"{videos[0].path} has" if len(videos) == 1 else f"{len(videos)} videos have"


def place_of(candidate: Candidate) -> str:
    """For a remark."""
    return f"{Path(candidate.video.path).name} {format_time(candidate.span.start)}"
