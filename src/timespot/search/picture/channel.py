"""What is seen: an encoder's vector for each row, scored by a grounder."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from timespot.core.channels import NOTES, PICTURE
from timespot.core.errors import TimespotError
from timespot.core.grounder import CURVE_SPANS, Answer, Grounder, Searchable, logit
from timespot.core.progress import Progress
from timespot.core.rows import Features
from timespot.core.spans import Evidence, Span, iou
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.search.by_example.method import ByExample
from timespot.search.picture.closer import CloserLook
from timespot.search.picture.encoding import Lens
from timespot.search.picture.filling import FILLING, Filler
from timespot.search.picture.next_event import near_part, next_event
from timespot.search.picture.occurrences import occurrences
from timespot.search.picture.stretches import Stretch, around, sample_of, whole_videos
from timespot.search.question import HOPELESS, Candidate, Channel, Question, agreement
from timespot.search.zero_shot.method import ZeroShot, zero_shot
from timespot.search.zero_shot.searched import Searched, whole
from timespot.store.catalogue import Entry, one_each
from timespot.store.derived.vectors import VectorIndex
from timespot.store.folder import LibraryFolder
from timespot.store.tracks import DamagedTrack

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Budget:
    exact_seconds: float = 4 * 3600
    """Up to this much video the grounder sees everything; above it, what the vector index picks."""
    exact_videos: int = 200
    """And up to this many videos, however short."""
    places: int = 32
    """Keys taken from the vector index, besides those for each moment wanted."""
    places_per_moment: int = 4
    """Several keys tend to fall in one moment."""
    spare_stretches: int = 15
    """Zero-shot's keys foretell its moments well, so it sees only this many more stretches than moments wanted."""
    first_reach: float = 48.0
    """And at first only this many seconds on each side of a key. A long moment then gets its full reach."""
    sample: int = 12
    """Stretches of twice that length, by which the rest of the footage is judged when the line for a match is drawn."""
    trained_seconds: float = 12 * 3600
    """A trained model sees the whole videos of the best keys, and so answers as in a small library: up to this much."""
    trained_videos: int = 3
    """But at least so many."""
    cached_seconds: float = 5 * 3600
    """Of whole videos that are kept prepared between searches."""
    cached_excerpts: float = 3600
    """The same for parts of videos."""


BUDGET = Budget()
_WORTH_A_LOOK = -0.5  # log-odds of another channel's moment, below which the picture is not asked about it
_GLANCE = 10.0  # seconds on each side of that moment, in which some row must fit before the picture is asked more


class PictureChannel(Channel):
    name = PICTURE
    nothing_here = "No picture has been indexed here."

    def __init__(self, folder: LibraryFolder) -> None:
        super().__init__(folder)
        self._lock = threading.Lock()
        self._prepared: dict[bool, LRUCache[tuple, tuple[float, Any]]] = {
            is_whole: LRUCache(seconds, lambda kept: kept[0])
            for is_whole, seconds in ((True, BUDGET.cached_seconds), (False, BUDGET.cached_excerpts))
        }
        self._indexes: LRUCache[str, VectorIndex] = LRUCache(2)

    def after_indexing(self, progress: Progress, *, from_videos: bool) -> None:
        videos = one_each(self.folder.videos.pictured())
        if from_videos and videos:
            progress("Preparing to search", 0, 1)
            self._zero_shot.warm_up()
        if _too_long_to_scan(videos):
            try:
                self._index(self._zero_shot).build(videos, self.folder.pictures.stamps(), progress)
            except TimespotError as error:  # features from elsewhere may have no text tower, and need none to be kept
                log.warning("Indexed, but not ready for zero-shot search: %s", error)

    @property
    def _zero_shot(self) -> ZeroShot:
        return zero_shot(self.folder.encoder or DEFAULT_ENCODER)

    def has_any(self, question: Question) -> bool:
        return bool(question.videos)

    def propose(self, question: Question) -> Iterable[Candidate]:
        if any(video.coarse for video in question.videos):
            wider = replace(question, top=max(question.top, FILLING.candidates))
            found = Filler(self.folder, self.lens, wider).best(lambda asked: list(self._proposed(asked)))
            question.found.update(wider.found)
            return found
        return self._proposed(question)

    def _proposed(self, question: Question) -> Iterator[Candidate]:
        wanted = self._stretches(question)
        answers, searched = self._answers(question, wanted)
        seconds = question.seconds or _seconds(question)
        if _uses_index(question) and isinstance(question.grounder, ZeroShot):
            sample = sample_of(question.videos, BUDGET.sample, 2 * BUDGET.first_reach)
            searched = [part for _, (_, part) in self._each(question, sample, self._survey) if part] or searched
        line = question.found[self.name] = whole(searched, seconds).line if searched else 0.0
        for stretch, answer in answers.items():
            shift = answer.searched.line - line if answer.searched else 0.0  # from the line of its own stretch
            reasons = answer.evidence or [(Evidence(self.name, question.sentence),)] * len(answer.spans)
            for span, log_odds, why in zip(answer.spans.tolist(), logit(answer.scores).tolist(), reasons, strict=True):
                yield Candidate(stretch.video, Span(*span), log_odds + shift, self.name, why)

    def score(self, question: Question, candidate: Candidate) -> float:
        """Notes have had their say in the picture's own score, so only words can agree with it."""
        if candidate.channel == NOTES or candidate.log_odds < _WORTH_A_LOOK or not candidate.video.has_picture:
            return 0.0
        grounder, own = question.grounder, Stretch(candidate.video, candidate.span)
        try:
            if isinstance(grounder, ZeroShot):
                best = grounder.best_fit(
                    self.folder.pictures.features(*own.widened(_GLANCE)), *grounder.text.embed([question.sentence])
                )
                if not agreement(best - question.found[self.name], candidate.log_odds):
                    return 0.0
            answer = self._answer(question, *own.widened(grounder.reach if isinstance(grounder, Searchable) else 60), 3)
        except DamagedTrack:  # reported when it proposed
            return 0.0
        shift = answer.searched.line - question.found[self.name] if answer.searched else 0.0
        there = logit(answer.scores)[iou(answer.spans, candidate.span) > 0]
        return agreement(there.max(initial=-np.inf) + shift, candidate.log_odds)

    def next_to(self, question: Question, anchor: Candidate, room: Span) -> Candidate | None:
        if not anchor.video.has_picture:
            return None
        features = self.folder.pictures.features(anchor.video, near_part(anchor.span, room))
        return replace(anchor, span=next_event(features, anchor.span, room))

    def curve(self, question: Question, video: Entry) -> np.ndarray:
        """(n, 2) times and scores."""
        return self._curve_of(self._answer(question, video, Span(0, video.duration), CURVE_SPANS), video)

    def look_closer(self, question: Question, candidates: list[Candidate]) -> list[Candidate]:
        grounder = question.grounder.brief.zero_shot if isinstance(question.grounder, ByExample) else question.grounder
        if not isinstance(grounder, ZeroShot) or not question.sentence:
            reason = "that works with zero-shot only" if question.sentence else "that needs a sentence"
            log.warning("Not looking closer: %s.", reason)
            return candidates
        seen = [candidate for candidate in candidates if candidate.channel == self.name]
        others = [candidate for candidate in candidates if candidate.channel != self.name]
        closer = CloserLook(self.folder, self.lens, grounder, question).at(seen) if seen else []
        return sorted([*others, *closer], key=lambda candidate: -candidate.log_odds)

    @cached_property
    def lens(self) -> Lens:
        return Lens(self.folder.encoder or DEFAULT_ENCODER)

    def _curve_of(self, answer: Answer, video: Entry) -> np.ndarray:
        return answer.curve_over(np.arange(0, video.duration, self.folder.stride), self.folder.stride)

    def _answers(self, question: Question, wanted: dict[Stretch, int]) -> tuple[dict[Stretch, Answer], list[Searched]]:
        """Up to so many moments of each stretch, if any could be among the best; and what was searched."""
        if question.all or len(question.videos) == 1 or question.grounder.reads_whole_videos:
            ask = self._occurrences if question.all else partial(self._answer, top=question.candidates)
            answers = dict(self._each(question, wanted, lambda question, stretch: ask(question, *stretch)))
            return answers, [answer.searched for answer in answers.values() if answer.searched]
        surveys, answers, best = dict(self._each(question, wanted, self._survey)), {}, list[float]()
        for stretch in sorted(surveys, key=lambda stretch: -surveys[stretch][0]):
            if len(best) >= question.candidates and surveys[stretch][0] <= best[question.candidates - 1]:
                break
            answer = answers[stretch] = self._bounded(question, stretch, wanted[stretch])
            if stretch.video.state() != "changed":  # else its moments will be left out
                best = sorted([*best, *_fits(answer).tolist()], reverse=True)
        return answers, [searched for _, searched in surveys.values() if searched]

    def _each(
        self, question: Question, stretches: Iterable[Stretch], work: Callable[[Question, Stretch], T]
    ) -> Iterator[tuple[Stretch, T]]:
        for stretch in stretches:
            try:
                yield stretch, work(question, stretch)
            except DamagedTrack as error:
                if len(question.videos) == 1:
                    raise
                log.warning("%s", error)

    def _survey(self, question: Question, stretch: Stretch) -> tuple[float, Searched | None]:
        """The most that any of its moments can have of `_fits`."""
        if isinstance(grounder := question.grounder, ZeroShot):
            return grounder.survey(self._prepare(grounder, stretch), *grounder.text.embed([question.sentence]))
        answer = self._answer(question, *stretch, 1)
        return float(_fits(answer)[0]), answer.searched

    def _bounded(self, question: Question, stretch: Stretch, top: int) -> Answer:
        answer, grounder = self._answer(question, *stretch, top), question.grounder
        is_first_look = isinstance(grounder, ZeroShot) and stretch.video not in question.windows
        if is_first_look and not stretch.is_whole and answer.curve is not None:
            curve = answer.curve[:, 0], logit(answer.curve[:, 1])
            if not all(stretch.has_room_for(Span(*span), *curve) for span in answer.spans.tolist()):
                return self._answer(question, *stretch.widened(grounder.reach), top)
        return answer

    def _occurrences(self, question: Question, video: Entry, stretch: Span) -> Answer:
        """Asks for ever more spans, until the last of them is hopeless."""
        top, grounder = question.candidates, question.grounder
        template = grounder.brief.template if isinstance(grounder, ByExample) else None
        given = template.own_spans(video.fingerprint) if template else []
        while True:
            answer = self._answer(question, video, stretch, top)
            if len(answer.spans) < top or logit(answer.scores)[-1] < HOPELESS:
                return occurrences(answer, self._curve_of(answer, video), given)
            top *= 4

    def _answer(self, question: Question, video: Entry, stretch: Span, top: int) -> Answer:
        grounder = question.grounder
        prepared = self._prepare(grounder, Stretch(video, stretch))
        return grounder.answer(prepared, grounder.text.embed([question.sentence]), top)[0]

    def _prepare(self, grounder: Grounder, stretch: Stretch) -> Any:
        video, cache = stretch.video, self._prepared[stretch.is_whole]
        coarse = self.folder.pictures.coarse(video.fingerprint) if video.coarse else None
        key = grounder.identity, video.fingerprint, stretch.span, None if coarse is None else len(coarse)
        with self._lock:
            kept = cache.get(key)
        if kept is None:
            kept = min(stretch.span.length, cache.maxsize), grounder.prepare(self._features(grounder, stretch))
            with self._lock:
                cache[key] = kept
        return kept[1]

    def _features(self, grounder: Grounder, stretch: Stretch) -> Features:
        if grounder.reads_whole_videos and not stretch.is_whole:
            return replace(self.folder.pictures.features(stretch.video), wanted=stretch.span)
        return self.folder.pictures.features(*stretch)

    def _stretches(self, question: Question) -> dict[Stretch, int]:
        """What the grounder gets to see, and how many moments are wanted of each.

        One without keys of its own sees what zero-shot finds likely.
        """
        grounder, top = question.grounder, question.candidates
        entire = [video for video in question.videos if video not in question.windows] if _uses_index(question) else []
        scanned = (video for video in question.videos if not entire or video in question.windows)
        wanted = {Stretch(video, question.window(video)): top for video in scanned}
        if not entire:
            return wanted
        guide = grounder if isinstance(grounder, Searchable) else self._zero_shot
        ways, stamps = guide.query_vector(*guide.text.embed([question.sentence])), self.folder.pictures.stamps()
        places = self._index(guide).nearest(entire, stamps, ways, BUDGET.places + BUDGET.places_per_moment * top)
        if grounder.reads_whole_videos:
            return wanted | dict.fromkeys(whole_videos(places, BUDGET.trained_seconds, BUDGET.trained_videos), top)
        if not isinstance(grounder, ZeroShot):
            return wanted | dict.fromkeys(around(places, grounder.reach), top)
        stretches = around(places, BUDGET.first_reach, top + BUDGET.spare_stretches)
        return wanted | {each: min(count, top) if len(stretches) >= top else top for each, count in stretches.items()}

    def _index(self, grounder: Searchable) -> VectorIndex:
        with self._lock:
            if grounder.identity not in self._indexes:
                self._indexes[grounder.identity] = self.folder.vector_index(
                    grounder.identity, lambda v: grounder.keys(self.folder.pictures.features(v))
                )
            return self._indexes[grounder.identity]


def _fits(answer: Answer) -> np.ndarray:
    """Its moments' log-odds before any line for a match is taken off, so that they compare across stretches."""
    return logit(answer.scores) + (answer.searched.line if answer.searched else 0)


def _seconds(question: Question) -> float:
    unsearched = sum(video.duration - part.length for video, part in question.windows.items() if video.has_picture)
    return sum(video.duration for video in question.videos) - unsearched


def _uses_index(question: Question) -> bool:
    return not question.all and _too_long_to_scan(question.videos)


def _too_long_to_scan(videos: Sequence[Entry]) -> bool:
    is_long = sum(video.duration for video in videos) > BUDGET.exact_seconds
    return len(videos) > (1 if is_long else BUDGET.exact_videos)
