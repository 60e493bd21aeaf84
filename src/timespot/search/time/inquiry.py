"""A question answered with regard to time: its anchors are found first, and they and its dates narrow the search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

from timespot.core.spans import PICTURE, Moment, Span, common, covered
from timespot.search.english.dates import Period
from timespot.search.english.reading import Reading, read
from timespot.search.pipeline import NEARLY_AS_GOOD, Pipeline, as_moments
from timespot.search.question import Candidate, Scope, matches, verdict_of
from timespot.search.time.anchors import CERTAIN, Anchor
from timespot.search.time.chronology import Chronology
from timespot.search.time.finder import Finder, place_of, videos_have
from timespot.search.time.understanding import Understanding

Places = dict[str, Candidate]
"""Where the anchors were found, by side."""

_A_THING = 15.0  # seconds at the end of a video that answer "what was the last thing I did?"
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

    @cached_property
    def _chronology(self) -> Chronology:
        placed = [anchor.video for anchor in self.anchors.values() if isinstance(anchor, Candidate)]
        return Chronology(self.pipeline.folder, [*self.scope, *placed])

    def read(self, sentence: str, now: datetime) -> Reading:
        """Words that seem to be about time are checked against what was said, shown or noted in such words."""
        if (reading := read(sentence, now)) == Reading(sentence):
            return reading
        sources = self.pipeline.sources
        of_words = replace(sources, retrievers={name: r for name, r in sources.retrievers.items() if name != PICTURE})
        pipeline = replace(self.pipeline, sources=of_words, examples=None, closer=None)
        found = matches(pipeline.ranked(pipeline.question(sentence, self.scope, _LINES)))
        return read(sentence, now, [why.text for candidate in found for why in candidate.evidence])

    def subject(self, sentence: str, now: datetime) -> str:
        """The words that the picture is mostly compared with."""
        reading = self.read(sentence, now)
        if reading.caption and not reading.is_question:  # only a search tells which reading holds
            understood = self.answer(reading)[1]
            return understood.sentence or understood.after or understood.before or sentence
        return reading.sentence or next((anchor.sentence for anchor in reading.anchors.values()), sentence)

    def answer(self, reading: Reading) -> tuple[list[Moment], Understanding]:
        finder, examples = Finder(self.pipeline, self._chronology, self.top), self.pipeline.examples
        reading = replace(reading, order=self.order or reading.order, all=self.all or reading.all)
        scope, period = self._dated_scope(reading.period, finder.remarks)
        anchors: dict[str, Anchor] = {**reading.anchors, **self.anchors}
        is_open = not (reading.sentence or examples)
        if is_open and len(anchors) == 1:
            found, places = self._beside(finder, *next(iter(anchors.items())), reading, scope)
        else:
            left, places = self._beyond(finder, reading, anchors, scope)
            found = self._whole(finder, reading, left) if is_open else finder.near(reading, left, places.values())
        if reading.caption and not self.anchors and _is_one_scene(finder, reading, scope, places, found):
            return self.answer(reading.caption)

        words = {side: anchor.sentence if isinstance(anchor, Reading) else "" for side, anchor in anchors.items()}
        finder.remarks += [
            f"“{words[side]}” was {'found only weakly, so check its place' if side in places else 'not found'}."
            for side in anchors
            if scope and words[side] and (side not in places or places[side].log_odds < 0)
        ]
        if coarse := [video for video in scope if video.coarse]:
            late = " Time ran out for encoding the frames around the best moments." * self.pipeline.filler.ran_out
            finder.remarks.append(f"{videos_have(coarse)} had only a quick pass so far.{late}")
        moments = as_moments(self.pipeline.folder, [*places.values(), *found])
        where = dict(zip(places, moments, strict=False))
        return moments[len(places) :], Understanding(
            reading.sentence or "the examples" * bool(examples),
            reading.order,
            reading.all,
            count=len(matches(found)) if reading.all else None,
            unsure=len(found) - len(matches(found)) if reading.all else None,
            verdict=verdict_of(found),
            after=words.get("after"),
            after_moment=where.get("after"),
            before=words.get("before"),
            before_moment=where.get("before"),
            since=period.since.isoformat(timespec="seconds") if period.since else None,
            until=period.until.isoformat(timespec="seconds") if period.until else None,
            not_understood=reading.not_understood,
            remarks=tuple(dict.fromkeys(finder.remarks)),
        )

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
        if undated:
            remarks.append(f"{videos_have(undated)} no recording time, so left out.")
        if not (during := chronology.during(scope, period)) and len(undated) < len(scope):
            starts = {video: chronology.times[video.path].wall_clock for video in scope.keys() - undated}
            first, last = min(starts.values()), max(at + timedelta(seconds=v.duration) for v, at in starts.items())
            remarks.append(f"Nothing here was recorded then. The footage runs from {first.date()} to {last.date()}.")
        return during, period

    def _beyond(
        self, finder: Finder, reading: Reading, anchors: dict[str, Anchor], scope: Scope
    ) -> tuple[Scope, Places]:
        """What the anchors leave of the scope, and their places. The second is sought beyond the first."""
        places, chronology = Places(), self._chronology
        for side, anchor in sorted(anchors.items(), key=lambda item: (isinstance(item[1], Reading), item[0])):
            if not (place := finder.place_for(reading, anchor, side, scope)):
                return {}, places
            places[side] = place
            unplaced = [video for video in scope if chronology.offset(video, place.video) is None]
            if any(video.path in chronology.times for video in unplaced):
                finder.remarks.append(
                    f"{place.video.path} has no recording time, so {videos_have(unplaced)} been left out."
                )
            elif unplaced:
                finder.remarks.append(f"{videos_have(unplaced)} no recording time to compare with, so left out.")
            if not (scope := chronology.beyond(scope, place, side)):
                where = "lies between those, in that order" if len(places) > 1 else f"here was recorded {side} that"
                finder.remarks.append(f"Nothing {where}.")
        return scope, places

    def _whole(self, finder: Finder, reading: Reading, scope: Scope) -> list[Candidate]:
        """With nothing to look for, all that the dates or anchors leave."""
        videos = self._chronology.videos_in(reading.order, scope)
        if not reading.all and len(videos) > self.top:
            finder.remarks.append(f"There are {len(videos)} videos from then. Ask for all to have every one.")

        def part(span: Span) -> Span:
            ends = {"first": Span(0, span.start + _A_THING), "last": Span(span.end - _A_THING, span.end)}
            return common(span, ends.get(reading.order, span))

        return [Candidate(v, part(scope[v]), CERTAIN, PICTURE) for v in videos[: None if reading.all else self.top]]

    def _beside(
        self, finder: Finder, side: str, anchor: Anchor, reading: Reading, scope: Scope
    ) -> tuple[list[Candidate], Places]:
        """What happened next to each place where the anchor may be, and the place that the first of those is beside."""
        if isinstance(anchor, Reading):
            anchor = replace(anchor, all=reading.all, order=anchor.order if reading.order == "best" else reading.order)
        if not (places := finder.places(anchor, scope, self.top)):
            return [], {}
        events = {place: finder.next_to(place, side, scope, speech=reading.asks_for_speech) for place in places}
        if not events[best := places[0]]:
            what = "said" if reading.asks_for_speech else "recorded"
            finder.remarks.append(f"Nothing was {what} just {side} the event's likeliest place, {place_of(best)}.")
            places = [place for place in places if place.log_odds >= best.log_odds - NEARLY_AS_GOOD]
        found = {place: event for place in places if (event := events[place])}
        return list(found.values()), {side: next(iter(found), best)}


def _is_one_scene(finder: Finder, reading: Reading, scope: Scope, places: Places, found: Sequence[Candidate]) -> bool:
    """Whether a statement such as "floods after heavy rain" does better as one description.

    It does if its anchor is not there; or if the rest is not beyond the anchor, but in the very same place.
    """
    if reading.is_question and all(place.channel == PICTURE for place in places.values()):
        return False
    if len(matches(list(places.values()))) < len(reading.anchors):
        return not reading.is_question
    if not reading.sentence or matches(found):
        return False
    pairs = ((best, place) for best in finder.places(Reading(reading.sentence), scope, 1) for place in places.values())
    return any(a.video == b.video and max(covered(a.span, b.span), covered(b.span, a.span)) > 0.5 for a, b in pairs)
