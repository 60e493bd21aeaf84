"""A request answered with regard to time: its anchors are found first, and they and its dates narrow the search."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from timespot.core.channels import PICTURE
from timespot.core.errors import UsageError
from timespot.core.spans import Moment, Span, common
from timespot.search.channels import Channels
from timespot.search.english.dates import Period, period_between
from timespot.search.english.reading import Reading, read
from timespot.search.parse import Request, check_request, in_scope
from timespot.search.pipeline import as_moments
from timespot.search.question import Candidate
from timespot.search.time.anchors import CERTAIN, Anchor, anchor_from
from timespot.search.time.chronology import Chronology, Scope
from timespot.search.time.finder import NEARNESS, Finder, place_of, videos_have
from timespot.search.time.understanding import Understanding
from timespot.search.time.wording import Wording
from timespot.store.catalogue import Entry
from timespot.store.folder import LibraryFolder

ORDERS = ("best", "first", "last")
_A_THING = 15.0  # seconds at the end of a video that answer "what was the last thing I did?"
_OVERLAP = 1.0  # seconds that two moments must share to be in the same place


class Inquiry:
    """One search. Where an argument and the sentence disagree, the argument holds."""

    def __init__(self, folder: LibraryFolder, channels: Channels, request: Request) -> None:
        if request.order not in (None, *ORDERS):
            raise UsageError(f"The order is one of {', '.join(ORDERS)}; not {request.order!r}.")
        self._now, given = datetime.now(), {"after": request.after, "before": request.before}
        self._period = period_between(request.since, request.until, self._now)
        has_more = bool(request.like or request.unlike or any(given.values()) or self._period != Period())
        self._request = replace(request, sentence=check_request(request.sentence, request.top, may_be_empty=has_more))
        self._given = {
            side: anchor_from(folder, anchor, self._now, literal=request.literal)
            for side, anchor in given.items()
            if anchor is not None
        }
        self._folder, self._channels, self._entries = folder, channels, in_scope(folder, request.video)
        placed = [anchor.video for anchor in self._given.values() if isinstance(anchor, Candidate)]
        self._chronology = Chronology(folder, [*self._entries, *placed])
        self._finder = Finder(folder, channels, self._request, self._entries, self._chronology)

    @cached_property
    def reading(self) -> Reading:
        request = self._request
        if request.literal or not request.sentence:
            return Reading(request.sentence)
        return read(request.sentence, self._now, Wording(self._folder, self._channels, request, self._entries))

    @property
    def subject(self) -> str:
        """The words that the picture is mostly compared with."""
        if self.reading.caption and not self.reading.is_question:  # only a search tells which reading holds
            understood = self.answer()[1]
            return understood.sentence or understood.after or understood.before or self._request.sentence
        anchors = (anchor.sentence for anchor in self.reading.anchors.values())
        return self.reading.sentence or next(anchors, self._request.sentence)

    def answer(self) -> tuple[list[Moment], Understanding]:
        return self._answer(self.reading)

    def _answer(self, reading: Reading) -> tuple[list[Moment], Understanding]:
        request, self._finder.remarks = self._request, []
        reading = replace(reading, order=request.order or reading.order, all=request.all or reading.all)
        scope, period = self._dated_scope(reading.period)
        anchors: dict[str, Anchor] = {**reading.anchors, **self._given}
        is_open = not (reading.sentence or request.like or request.unlike)
        if is_open and len(anchors) == 1:
            found, places = self._beside(*next(iter(anchors.items())), reading, scope)
        else:
            narrowed, places = self._beyond(reading, anchors, scope)
            found = self._whole(narrowed, reading) if is_open else self._finder.near(reading, narrowed, places.values())
        if reading.caption and not self._given and self._is_one_scene(reading, scope, places, found):
            return self._answer(reading.caption)
        self._finder.remarks += [
            f"“{anchor.sentence}” was {'found only weakly, so check its place' if side in places else 'not found'}."
            for side, anchor in anchors.items()
            if scope and isinstance(anchor, Reading) and (side not in places or places[side].log_odds < 0)
        ]
        if coarse := [video for video in scope if video.coarse]:
            remark = f"{videos_have(coarse)} had only a quick pass; timespot index does the rest."
            if request.filling.ran_out:
                remark += " Time ran out for encoding the frames around the best moments."
            self._finder.remarks.append(remark)
        moments = as_moments(self._folder, [*places.values(), *found])
        where = dict(zip(places, moments, strict=False))
        words = {side: anchor.sentence if isinstance(anchor, Reading) else "" for side, anchor in anchors.items()}
        return moments[len(places) :], Understanding(
            reading.sentence or "the examples" * bool(request.like),
            reading.order,
            reading.all,
            count=sum(candidate.log_odds >= 0 for candidate in found) if reading.all else None,
            after=words.get("after"),
            after_moment=where.get("after"),
            before=words.get("before"),
            before_moment=where.get("before"),
            since=period.since.isoformat(timespec="seconds") if period.since else None,
            until=period.until.isoformat(timespec="seconds") if period.until else None,
            not_understood=reading.not_understood,
            remarks=tuple(dict.fromkeys(self._finder.remarks)),
        )

    def _dated_scope(self, said: Period) -> tuple[Scope, Period]:
        scope, given = {video: Span(0, video.duration) for video in self._entries}, self._period
        if said == given == Period():
            return scope, given
        undated, times = self._chronology.undated(scope), self._chronology.times
        if len(undated) == len(scope) and given == Period():
            self._finder.remarks.append("The date is ignored, since no video here has a recording time.")
            return scope, given
        said = self._chronology.meant(scope, said)
        period = Period(given.since or said.since, given.until or said.until)
        if undated:
            self._finder.remarks.append(f"{videos_have(undated)} no recording time, so left out.")
        if not (during := self._chronology.during(scope, period)) and len(undated) < len(scope):
            days = sorted(
                (times[v.path].wall_clock + timedelta(seconds=at)).date()
                for v in scope
                if v.path in times
                for at in (0, v.duration)
            )
            self._finder.remarks.append(
                f"Nothing here was recorded then. The footage runs from {days[0]} to {days[-1]}."
            )
        return during, period

    def _beyond(self, reading: Reading, anchors: dict[str, Anchor], scope: Scope) -> tuple[Scope, dict[str, Candidate]]:
        """What the anchors leave of the scope, and their places. The second is sought beyond the first."""
        places = dict[str, Candidate]()
        for side, anchor in sorted(anchors.items(), key=lambda item: (isinstance(item[1], Reading), item[0])):
            if not (place := self._finder.place_for(reading, anchor, side, scope)):
                return {}, places
            places[side] = place
            if unplaced := [video for video in scope if self._chronology.offset(video, place.video) is None]:
                self._finder.remarks.append(self._why_left_out(unplaced, place.video))
            if not (scope := self._chronology.beyond(scope, place, side)):
                self._finder.remarks.append(
                    "Nothing lies between those, in that order."
                    if len(places) > 1
                    else f"Nothing here was recorded {side} that."
                )
        return scope, places

    def _why_left_out(self, unplaced: list[Entry], origin: Entry) -> str:
        if any(video.path in self._chronology.times for video in unplaced):
            return f"{origin.path} has no recording time, so {videos_have(unplaced)} been left out."
        return f"{videos_have(unplaced)} no recording time to compare with, so left out."

    def _whole(self, scope: Scope, reading: Reading) -> list[Candidate]:
        """With nothing to look for, all that the dates or anchors leave."""
        videos = self._chronology.videos_in(reading.order, scope)
        if not reading.all and len(videos) > self._request.top:
            self._finder.remarks.append(f"There are {len(videos)} videos from then. Ask for all to have every one.")
        if reading.order != "best":  # "the last thing I did"
            ends = {
                v: Span(end - _A_THING, end) if reading.order == "last" else Span(0, start + _A_THING)
                for v, (start, end) in scope.items()
            }
            scope = {video: common(scope[video], ends[video]) for video in scope}
        return [Candidate(v, scope[v], CERTAIN, PICTURE) for v in videos[: None if reading.all else self._request.top]]

    def _beside(
        self, side: str, anchor: Anchor, reading: Reading, scope: Scope
    ) -> tuple[list[Candidate], dict[str, Candidate]]:
        """What happened next to each place where the anchor may be, and the place that the first of those is beside."""
        if isinstance(anchor, Reading):
            anchor = replace(anchor, all=reading.all, order=anchor.order if reading.order == "best" else reading.order)
        places, found = self._finder.places(anchor, scope, self._request.top), []
        for place in places:
            if event := self._finder.next_to(place, side, scope, speech=reading.asks_for_speech):
                found.append((event, place))
            elif place is places[0]:
                what, where = "said" if reading.asks_for_speech else "recorded", place_of(place)
                self._finder.remarks.append(f"Nothing was {what} just {side} the event's likeliest place, {where}.")
                places = [other for other in places if other.log_odds >= place.log_odds - NEARNESS.as_likely]
        found = [(event, place) for event, place in found if place in places]
        return [event for event, _ in found], {side: found[0][1] if found else places[0]} if places else {}

    def _is_one_scene(
        self, reading: Reading, scope: Scope, places: dict[str, Candidate], found: list[Candidate]
    ) -> bool:
        """Whether a statement such as "floods after heavy rain" does better as one description.

        It does if its anchor is not there; or if the rest is not beyond the anchor, but in the very same place.
        """
        if reading.is_question and all(place.channel == PICTURE for place in places.values()):
            return False
        if len(places) < len(reading.anchors) or any(place.log_odds < 0 for place in places.values()):
            return not reading.is_question
        if not reading.sentence or any(candidate.log_odds >= 0 for candidate in found):
            return False
        best = self._finder.places(Reading(reading.sentence), scope, 1)
        return any(
            candidate.video == place.video and common(candidate.span, place.span).length > _OVERLAP
            for candidate in best
            for place in places.values()
        )
