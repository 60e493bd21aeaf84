"""What is seen: an encoder's vector for each row, scored by a grounder."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from cachetools import LRUCache

from timespot.channels.base import HOPELESS, Block, Candidate, Channel, Extractor, Question, agreement
from timespot.channels.closer import CloserLook
from timespot.channels.lens import Lens
from timespot.common.errors import TimespotError
from timespot.common.progress import Progress
from timespot.common.report import reading
from timespot.encoders.spec import DEFAULT_ENCODER, encoder_spec
from timespot.encoders.video import encode_video, sample_rows
from timespot.encoders.vision import Vision, load_vision
from timespot.grounders.base import CURVE_SPANS, Answer, Searchable, logit
from timespot.grounders.by_example.method import ByExample
from timespot.grounders.next_event import near_part, next_event
from timespot.grounders.occurrences import occurrences
from timespot.grounders.searched import whole
from timespot.grounders.zero_shot.method import ZeroShot, zero_shot
from timespot.media.identity import VideoFile
from timespot.media.proxy import cheapest_source
from timespot.store.catalogue import Entry
from timespot.store.folder import NOTES, PICTURE, DamagedTrack, LibraryFolder
from timespot.timeline.spans import Evidence, Span, iou

if TYPE_CHECKING:
    from timespot.store.vectors import Place, VectorIndex

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Budget:
    exact_seconds: float = 4 * 3600
    """Up to this much video the grounder sees everything; above it, what the vector index picks."""
    places: int = 32
    """Keys taken from the vector index, besides those for each moment wanted."""
    places_per_moment: int = 4
    """Several keys tend to fall in one moment."""
    cached_seconds: float = 24 * 3600
    """Video that is kept prepared between searches."""


BUDGET = Budget()
_WORTH_A_LOOK = -0.5  # log-odds of another channel's moment, below which the picture is not asked about it


class Stretch(NamedTuple):
    """A part of a video that the grounder is shown."""

    video: Entry
    span: Span


class PictureExtractor(Extractor):
    _vision: Vision | None = None

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        spec, video, count = encoder_spec(self.encoder), file.video, sum(map(len, done))

        def sample() -> np.ndarray:
            with reading(video.path):
                return sample_rows(video, spec)

        self._vision = self._vision or load_vision(spec, self.precision, seconds=self.seconds, sample=sample)
        with reading(video.path):
            source = cheapest_source(video, spec.side) if self.precision == "auto" else video
            for rows in encode_video(source, self._vision, count):
                count += len(rows)
                yield Block(rows, count * spec.stride)


class PictureChannel(Channel):
    name, extractor = PICTURE, PictureExtractor
    nothing_here = "No picture has been indexed here."

    def __init__(self, folder: LibraryFolder) -> None:
        super().__init__(folder)
        self._lock = threading.Lock()
        self._prepared: LRUCache[tuple, tuple[float, object]] = LRUCache(BUDGET.cached_seconds, lambda kept: kept[0])
        self._indexes: LRUCache[str, VectorIndex] = LRUCache(2)

    def after_indexing(self, progress: Progress, *, from_videos: bool) -> None:
        if from_videos and self.folder.catalogue.ready():
            progress("Preparing to search", 0, 1)
            self._zero_shot.warm_up()
        if _too_long_to_scan(videos := self.folder.catalogue.ready()):
            try:
                self._index(self._zero_shot).build(videos, progress)
            except TimespotError as error:  # features from elsewhere may have no text tower, and need none to be kept
                log.warning("Indexed, but not ready for zero-shot search: %s", error)

    @property
    def _zero_shot(self) -> ZeroShot:
        return zero_shot(self.folder.encoder or DEFAULT_ENCODER)

    def has_any(self, question: Question) -> bool:
        return bool(question.videos)

    def propose(self, question: Question) -> Iterator[Candidate]:
        stretches = list(self._stretches(question))
        many = len(stretches) > 2 * question.candidates and not question.all
        answers = dict(self._answers(question, stretches, 1 if many else question.candidates))
        question.found[self.name] = _line(answers, question.seconds or _seconds(question))
        shifts = {
            at: answer.searched.line - question.found[self.name] if answer.searched else 0.0
            for at, answer in answers.items()
        }
        if many and question.candidates > 1:  # only a stretch whose best moment is wanted can have a second that is
            ranked = sorted(answers, key=lambda stretch: -logit(answers[stretch].scores[0]) - shifts[stretch])
            leaders = islice((each for each in ranked if each.video.state() != "changed"), question.candidates)
            answers.update(self._answers(question, leaders, question.candidates))
        for stretch, answer in answers.items():
            reasons = answer.evidence or [(Evidence(self.name, question.sentence),)] * len(answer.spans)
            for span, log_odds, why in zip(answer.spans.tolist(), logit(answer.scores).tolist(), reasons, strict=True):
                yield Candidate(stretch.video, Span(*span), log_odds + shifts[stretch], self.name, why)

    def score(self, question: Question, candidate: Candidate) -> float:
        """Notes have had their say in the picture's own score, so only words can agree with it."""
        (start, end), reach = (
            candidate.span,
            question.grounder.reach if isinstance(question.grounder, Searchable) else 60,
        )
        if candidate.channel == NOTES or candidate.log_odds < _WORTH_A_LOOK or not candidate.video.ready:
            return 0.0
        try:
            answer = self._answer(question, candidate.video, Span(max(0, start - reach), end + reach), 3)
        except DamagedTrack:  # reported when it proposed
            return 0.0
        shift = answer.searched.line - question.found[self.name] if answer.searched else 0.0
        there = logit(answer.scores)[iou(answer.spans, candidate.span) > 0]
        return agreement(there.max(initial=-np.inf) + shift, candidate.log_odds)

    def next_to(self, question: Question, anchor: Candidate, room: Span) -> Candidate | None:
        if not anchor.video.ready:
            return None
        features = self.folder.features(anchor.video, near_part(anchor.span, room))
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

    def _answers(self, question: Question, stretches: Iterable[Stretch], top: int) -> Iterator[tuple[Stretch, Answer]]:
        for stretch in stretches:
            try:
                if question.all:
                    yield stretch, self._occurrences(question, *stretch)
                else:
                    yield stretch, self._answer(question, *stretch, top)
            except DamagedTrack as error:
                if len(question.videos) == 1:
                    raise
                log.warning("%s", error)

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
        key = grounder.identity, video.fingerprint, stretch
        with self._lock:
            kept = self._prepared.get(key)
        if kept is None:
            kept = min(stretch.length, BUDGET.cached_seconds), grounder.prepare(self.folder.features(video, stretch))
            with self._lock:
                self._prepared[key] = kept
        return grounder.answer(kept[1], grounder.text.embed([question.sentence]), top)[0]

    def _stretches(self, question: Question) -> Iterator[Stretch]:
        """What the grounder gets to see. One without keys of its own sees what zero-shot finds likely."""
        grounder = question.grounder
        if question.all or not _too_long_to_scan(question.videos):
            return (Stretch(video, question.window(video)) for video in question.videos)
        guide = grounder if isinstance(grounder, Searchable) else self._zero_shot
        ways = np.atleast_2d(guide.query_vector(*guide.text.embed([question.sentence])))
        count = BUDGET.places + BUDGET.places_per_moment * question.candidates
        index, entire = self._index(guide), [video for video in question.videos if video not in question.windows]
        places = [place for way in ways if entire for place in index.nearest(entire, way, count)]
        parts = (Stretch(video, question.windows[video]) for video in question.videos if video in question.windows)
        return chain(_around(places, grounder.reach), parts)

    def _index(self, grounder: Searchable) -> "VectorIndex":
        from timespot.store.vectors import VectorIndex  # loads FAISS, which a small library never needs

        folder = self.folder.vector_index_folder(grounder.identity)
        index = VectorIndex(folder, lambda video: grounder.keys(self.folder.features(video)))
        with self._lock:
            return self._indexes.setdefault(grounder.identity, index)


def _line(answers: dict[Stretch, Answer], seconds: float) -> float:
    """The line for a match in all the footage searched. Each answer is moved to it from that of its own stretch."""
    parts = [answer.searched for answer in answers.values() if answer.searched]
    return whole(parts, seconds).line if parts else 0.0


def _seconds(question: Question) -> float:
    return sum(question.window(video).length for video in question.videos)


def _too_long_to_scan(videos: Sequence[Entry]) -> bool:
    return len(videos) > 1 and sum(video.duration for video in videos) > BUDGET.exact_seconds


def _around(places: "list[Place]", reach: float) -> Iterator[Stretch]:
    """The stretches within `reach` seconds of the places, joined where they meet."""
    times = defaultdict(list)
    for video, time, _ in places:
        times[video].append(time)
    for video, unsorted in times.items():
        ordered = np.sort(unsorted)
        for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 2 * reach) + 1):
            yield Stretch(video, Span(max(0.0, run[0] - reach), min(video.duration, run[-1] + reach)))
