"""A question answered with regard to time: its anchors are found first, and they and its dates narrow the search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import product

from timespot.core.grounder import Verdict, logit
from timespot.core.spans import PICTURE, Evidence, Moment, Span, common, covered
from timespot.search.english.dates import Period
from timespot.search.english.negation import denial_in
from timespot.search.english.reading import Reading, read
from timespot.search.judging.calls import Calls
from timespot.search.negation import of_words
from timespot.search.pipeline import Pipeline, as_moments
from timespot.search.question import Candidate, Scope, matches, verdict_of
from timespot.search.time.anchors import CERTAIN, Anchor
from timespot.search.time.chronology import Chronology
from timespot.search.time.finder import Chances, Finder, place_of, videos_have
from timespot.search.time.understanding import Understanding

Places = dict[str, Candidate]
"""By side, the anchors' places that go with the first answer."""
Answer = tuple[list[Candidate], Places]

_A_THING = 15.0  # seconds at the end of a video that answer "what was the last thing I did?"
_BESIDE = 0.85  # the chance of having found what happened next, as a share of that of having found its anchor
_SHORTEST = 0.3  # seconds of a moment
_LINES = 5  # that match a whole sentence, among which its words about time are looked for


@dataclass(frozen=True)
class Inquiry:
    """A search's arguments. Where they and its sentence disagree, they hold."""

    pipeline: Pipeline
    scope: Scope
    top: int
    order: str | None = None
    all: bool = False
    anchors: Mapping[str, Anchor] = field(default_factory=dict)
    period: Period = field(default_factory=Period)
    calls: Calls | None = None

    @cached_property
    def _chronology(self) -> Chronology:
        placed = [anchor.video for anchor in self.anchors.values() if isinstance(anchor, Candidate)]
        return Chronology(self.pipeline.folder, [*self.scope, *placed])

    def read(self, sentence: str, now: datetime) -> Reading:
        """Words that seem to be about time are checked against what was said, shown or noted in such words."""
        if (reading := read(sentence, now)) == Reading(sentence):
            return reading
        pipeline = of_words(self.pipeline)
        found = matches(pipeline.ranked(pipeline.question(sentence, self.scope, _LINES)))
        return read(sentence, now, [why.text for candidate in found for why in candidate.evidence])

    def subject(self, sentence: str, now: datetime) -> str:
        """The words that the picture is mostly compared with."""
        reading = self.read(sentence, now)
        if reading.caption and not reading.is_question:  # only a search tells which reading holds
            understood = self.answer(reading)[1]
            words = understood.sentence or understood.after or understood.before or sentence
        else:
            words = reading.sentence or next((anchor.sentence for anchor in reading.anchors.values()), sentence)
        return denial_in(words).wanted

    def answer(self, reading: Reading) -> tuple[list[Moment], Understanding]:
        finder, examples = Finder(self.pipeline, self._chronology, self.top, self.calls), self.pipeline.examples
        reading = replace(reading, order=self.order or reading.order, all=self.all or reading.all)
        scope, period = self._dated_scope(reading.period, finder.remarks)
        anchors: dict[str, Anchor] = {**reading.anchors, **self.anchors}
        if reading.sentence or examples:
            found, places = self._sought(finder, reading, anchors, scope)
        elif len(anchors) == 1:
            found, places = self._beside(finder, *next(iter(anchors.items())), reading, scope)
        else:
            found, places = self._whole(finder, reading, anchors, scope)
        if reading.caption and not self.anchors and _is_one_scene(finder, reading, scope, places, found):
            return self.answer(reading.caption)

        words = {side: anchor.sentence if isinstance(anchor, Reading) else "" for side, anchor in anchors.items()}
        verdict = _verdict(reading, found, finder.doubts, [] if reading.sentence or examples else [*places.values()])
        count = len(matches(found)) * (verdict == "found")
        found = found[:1] if reading.all and verdict == "absent" else found
        if coarse := [video for video in scope if video.coarse]:
            late = " Time ran out for encoding the frames around the best moments." * self.pipeline.filler.ran_out
            finder.remarks.append(f"{videos_have(coarse)} had only a quick pass so far.{late}")
        moments = as_moments(self.pipeline.folder, [*places.values(), *map(_watchable, found)])
        where = dict(zip(places, moments, strict=False))
        understood = Understanding(
            reading.sentence or "the examples" * bool(examples),
            reading.order,
            reading.all,
            count=count if reading.all else None,
            unsure=(len(found) - count) * (verdict != "absent") if reading.all else None,
            verdict=verdict,
            denied=denial_in(reading.sentence).denied,
            after=words.get("after"),
            after_moment=where.get("after"),
            before=words.get("before"),
            before_moment=where.get("before"),
            since=period.since.isoformat(timespec="seconds") if period.since else None,
            until=period.until.isoformat(timespec="seconds") if period.until else None,
            not_understood=reading.not_understood,
            remarks=tuple(dict.fromkeys(finder.remarks + finder.doubts)),
        )
        if calls := self.calls:
            is_confirmed = (
                verdict == "found" and found[0].judged == "yes" and reading.order == "best" and not reading.all
            )
            searched = replace(understood, searched=round(sum(span.length for span in scope.values()), 1))
            understood = calls.told_in(searched, is_done=is_confirmed)
        return moments[len(places) :], understood

    def _dated_scope(self, said: Period, remarks: list[str]) -> tuple[Scope, Period]:
        scope, given, chronology = self.scope, self.period, self._chronology
        if said == given == Period():
            return scope, given
        undated = chronology.undated(scope)
        if len(undated) == len(scope) and given == Period():
            remarks.append("The date is ignored, since no video here has a recording time.")
            return scope, given
        said = chronology.meant(scope, said)
        period = Period(given.since or said.since, given.until or said.until)
        if Period() not in (said, given):
            remarks.append(
                "There are dates both in the sentence and in since or until. Where they conflict, those hold."
            )
        if undated:
            remarks.append(f"{videos_have(undated)} no recording time, so left out.")
        if not (during := chronology.during(scope, period)) and len(undated) < len(scope):
            starts = {video: chronology.times[video.path].wall_clock for video in scope.keys() - undated}
            first, last = min(starts.values()), max(at + timedelta(seconds=v.duration) for v, at in starts.items())
            remarks.append(f"Nothing here was recorded then. The footage runs from {first.date()} to {last.date()}.")
        return during, period

    def _beyond(self, finder: Finder, anchors: dict[str, Anchor], scope: Scope) -> tuple[Scope, dict[str, Chances]]:
        """What lies beyond any of the anchors' places, and those by side. The second is sought beyond the first."""
        chances, chronology = dict[str, Chances](), self._chronology
        for side, anchor in sorted(anchors.items(), key=lambda item: (isinstance(item[1], Reading), item[0])):
            if not scope or not (places := finder.places(anchor, scope)):
                return {}, chances
            chances[side], origins = places, list(dict.fromkeys(place.video for place in places))
            unplaced = [video for video in scope if all(chronology.offset(video, each) is None for each in origins)]
            if any(video.path in chronology.times for video in unplaced):
                finder.remarks.append(
                    f"{origins[0].path} has no recording time, so {videos_have(unplaced)} been left out."
                )
            elif unplaced:
                finder.remarks.append(f"{videos_have(unplaced)} no recording time to compare with, so left out.")
            if not (scope := chronology.beyond_any(scope, places, side)):
                where = "lies between those, in that order" if len(chances) > 1 else f"here was recorded {side} that"
                finder.remarks.append(f"Nothing {where}.")
        return scope, chances

    def _sought(self, finder: Finder, reading: Reading, anchors: dict[str, Anchor], scope: Scope) -> Answer:
        left, chances = self._beyond(finder, anchors, scope)
        found = finder.answers(reading, left, chances)

        def place(side: str, places: Chances) -> Candidate:
            return max(places, key=lambda at: places[at] * (finder.share(found[0], at, side) if found else 1))

        return found, {side: place(side, places) for side, places in chances.items()}

    def _whole(self, finder: Finder, reading: Reading, anchors: dict[str, Anchor], scope: Scope) -> Answer:
        """With nothing to look for, all that the dates leave, or the likeliest two places that are in order."""
        (left, chances), chronology, log_odds = self._beyond(finder, anchors, scope), self._chronology, CERTAIN
        places = {side: next(iter(each)) for side, each in chances.items()}
        if len(chances) == 2:
            pairs = product(chances["after"].items(), chances["before"].items())
            odds = {(a, b): p * q * finder.share(b, a, "after") for (a, p), (b, q) in pairs}
            start, end = max(odds, key=odds.__getitem__)
            left = chronology.beyond(chronology.beyond(left, start, "after"), end, "before")
            places, log_odds = {"after": start, "before": end}, _log_odds(start.score * end.score)
        videos = chronology.videos_in(reading.order, left)
        if not reading.all and len(videos) > self.top:
            finder.remarks.append(f"There are {len(videos)} videos from then. Ask for all to have every one.")

        def part(span: Span) -> Span:
            ends = {"first": Span(0, span.start + _A_THING), "last": Span(span.end - _A_THING, span.end)}
            return common(span, ends.get(reading.order, span))

        found = [Candidate(video, part(left[video]), log_odds, PICTURE) for video in videos]
        return found[: None if reading.all else self.top], places

    def _beside(self, finder: Finder, side: str, anchor: Anchor, reading: Reading, scope: Scope) -> Answer:
        """What happened next to each place where the anchor may be. It is no likelier than that place."""
        if isinstance(anchor, Reading):
            anchor = replace(anchor, all=reading.all, order=anchor.order if reading.order == "best" else reading.order)
        if not scope or not (places := list(finder.places(anchor, scope))):
            return [], {}
        found = dict[Candidate, Candidate]()
        for place in places[: None if reading.all else self.top + 1]:
            if event := finder.next_to(place, side, scope, speech=reading.asks_for_speech):
                if event.evidence == place.evidence:  # which tells of the anchor, and not of this
                    event = replace(event, evidence=(Evidence(PICTURE, f"just {side} {place_of(place)}"),))
                has_vague_bounds = place.channel == PICTURE and isinstance(anchor, Reading)
                log_odds = _log_odds(place.score * _BESIDE) if has_vague_bounds else place.log_odds
                found[place] = replace(event, log_odds=log_odds)
        if places[0] not in found:
            what = "said" if reading.asks_for_speech else "recorded"
            finder.remarks.append(f"Nothing was {what} just {side} the event's likeliest place, {place_of(places[0])}.")
        return list(found.values())[: None if reading.all else self.top], {side: next(iter(found), places[0])}


def _watchable(candidate: Candidate) -> Candidate:
    """A row, a line or a note that the end of its video cuts off may have next to no length."""
    start, end = candidate.span
    end = max(end, min(start + _SHORTEST, candidate.video.duration))
    return replace(candidate, span=Span(max(0, min(start, end - _SHORTEST)), end))


def _log_odds(chance: float) -> float:
    return float(logit(chance))


def _verdict(reading: Reading, found: list[Candidate], doubts: list[str], beside: list[Candidate]) -> Verdict:
    """Found needs a match that leads, and rests on nothing unsure. What lies `beside` anchors is there if they are."""
    if not found:
        return "unsure" if doubts else "absent"
    if any(verdict_of(each) == "absent" for each in [[place] for place in beside] or [found]):
        return "absent"
    return "found" if matches(found if reading.all else found[:1]) and not doubts else "unsure"


def _is_one_scene(finder: Finder, reading: Reading, scope: Scope, places: Places, found: Sequence[Candidate]) -> bool:
    """Whether a statement such as "floods after heavy rain" does better as one description.

    It does if its anchor is not found; or if the rest is not beyond the anchor, but in the very same place.
    """
    if reading.is_question and all(place.channel == PICTURE for place in places.values()):
        return False
    if len(matches(list(places.values()))) < len(reading.anchors):
        return not reading.is_question
    if not reading.sentence or matches(found):
        return False
    pairs = product(finder.answers(Reading(reading.sentence), scope, {})[:1], places.values())
    return any(a.video == b.video and max(covered(a.span, b.span), covered(b.span, a.span)) > 0.5 for a, b in pairs)
