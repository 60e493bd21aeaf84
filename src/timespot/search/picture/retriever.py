"""Searching the picture: every row of a small library, and what the vector index picks of a large one."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from cachetools import LRUCache

from timespot.core.encoder import Text
from timespot.core.errors import NoTextTower, TimespotError
from timespot.core.grounder import CURVE_SPANS, Answer, Calibration, Grounder, Searchable
from timespot.core.progress import Progress
from timespot.core.spans import PICTURE, Evidence, Span
from timespot.models.encoder.registry import encoder_named
from timespot.search.picture.live_encoder import LiveEncoder
from timespot.search.picture.next_event import near_part, next_event
from timespot.search.picture.occurrences import occurrences
from timespot.search.picture.stretches import Stretch, around, whole_videos
from timespot.search.question import HOPELESS, Candidate, Question, matches, possible
from timespot.search.zero_shot.method import zero_shot
from timespot.store.catalogue import Entry, one_each
from timespot.store.derived.vectors import VectorIndex
from timespot.store.folder import LibraryFolder
from timespot.store.tracks import DamagedTrack

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    """On time and memory. `benchmarks/suites/searching.py` compares the answers with those of an exact scan."""

    exact_seconds: float = 4 * 3600
    """Up to this much video the grounder sees everything; above it, what the vector index picks."""
    exact_videos: int = 200
    """And up to this many videos, however short."""
    spare_stretches: int = 10
    """It then sees so many more stretches than there are moments wanted."""
    keys_per_stretch: int = 4
    """Several keys tend to fall in one."""
    guessed_stretches: int = 100
    """For every occurrence, guesses lead on to more stretches up to so many. From there only matches do."""
    whole_seconds: float = 12 * 3600
    """A model that reads whole videos sees those of the best keys, up to this much."""
    cached_seconds: float = 5 * 3600
    """Of footage that is kept prepared between searches."""


LIMITS = Limits()
_WIDER = 3  # times as many stretches, or moments of one, where there may be more


class PictureRetriever:
    def __init__(self, folder: LibraryFolder) -> None:
        self._folder, self._lock, self.encoder = folder, threading.Lock(), LiveEncoder(folder)
        self._prepared: LRUCache[tuple, tuple[float, Any]] = LRUCache(LIMITS.cached_seconds, lambda kept: kept[0])
        self._indexes: LRUCache[str, VectorIndex] = LRUCache(2)

    def prepare(self, progress: Progress, *, load_models: bool) -> None:
        videos, grounder = one_each(self._folder.videos.pictured()), zero_shot(self.encoder.name)
        if load_models and videos:
            if not encoder_named(self.encoder.name).reads_text:
                return
            progress("Preparing to search", 0, 1)
            grounder.load()
        if too_long_to_scan(videos):
            try:
                self._index(grounder).build(videos, self._folder.pictures.stamps(), progress)
            except TimespotError as error:  # features from elsewhere may have no text tower, and need none to be kept
                log.warning("Indexed, but not ready for zero-shot search: %s", error)

    def has_any(self, question: Question) -> bool:
        return bool(question.videos)

    def retrieve(self, question: Question) -> list[Candidate]:
        """For every occurrence it looks at ever more stretches, until the last third of them hold none."""
        (text,), most = question.grounder.text.embed([question.sentence]), question.top + LIMITS.spare_stretches
        plain = replace(question, scope=question.searched or question.scope, all=False)
        shown, seconds = cache(partial(self._stretches, question)), sum(video.duration for video in plain.videos)
        searched = self._searched(plain, partial(shown if plain == question else partial(self._stretches, plain), most))
        calibration, found = question.grounder.calibration(searched, text, seconds), dict[Stretch, list[Candidate]]()
        while True:
            self._bound(question, stretches := shown(most), text, calibration, found)
            candidates = [candidate for stretch in stretches for candidate in found.get(stretch, ())]
            if not question.all or stretches == _everything(question):
                return candidates
            last = (each for stretch in stretches[len(stretches) * 2 // 3 :] for each in found.get(stretch, ()))
            worth = possible(candidates) if len(stretches) < LIMITS.guessed_stretches else matches(candidates)
            if {each for each in last if each.log_odds >= HOPELESS}.isdisjoint(worth):
                return candidates
            most *= _WIDER

    def next_to(self, question: Question, anchor: Candidate, room: Span) -> Candidate | None:
        if not anchor.video.has_picture:
            return None
        features = self._folder.pictures.features(anchor.video, near_part(anchor.span, room))
        return replace(anchor, span=next_event(features, anchor.span, room))

    def curve(self, question: Question, video: Entry) -> np.ndarray:
        """(n, 2) times and scores."""
        (text,), whole = question.grounder.text.embed([question.sentence]), Stretch(video, Span(0, video.duration))
        (answer,) = question.grounder.answer(self._prepare(question.grounder, whole), [text], CURVE_SPANS)
        return answer.curve_over(np.arange(0, video.duration, self._folder.stride), self._folder.stride)

    def _bound(
        self,
        question: Question,
        stretches: Sequence[Stretch],
        text: Text,
        calibration: Calibration,
        found: dict[Stretch, list[Candidate]],
    ) -> None:
        """Give each readable stretch that `found` lacks its moments, as far as they could be among the best."""
        share = question.top if question.all else min(question.top, 1 + math.ceil(question.top / (len(stretches) or 1)))
        waiting, best = deque((stretch, share, np.inf) for stretch in stretches if stretch not in found), list[float]()
        while waiting:
            stretch, top, most = waiting.popleft()
            least = min(best[-1], HOPELESS if question.all else np.inf) if len(best) == question.top else -np.inf
            if most <= least or (video := self._readable(question, stretch)) is None:
                continue
            known, ceiling = len(found.setdefault(stretch, [])), calibration.ceiling(video)
            if ceiling <= least:
                continue
            if ceiling == np.inf and stretch.span.length >= stretch.video.duration:  # it may be slow to ask again
                top = question.top
            answer = self._answer(question, video, text, calibration, top)
            reasons = answer.evidence or [(Evidence(PICTURE, question.sentence),)] * len(answer.spans)
            odds = calibration.log_odds(video, answer).tolist()
            found[stretch] = [
                Candidate(stretch.video, Span(*span), log_odds, PICTURE, why, calibration.present)
                for span, log_odds, why in zip(answer.spans.tolist(), odds, reasons, strict=True)
            ]
            if stretch.video.state() != "changed":  # else its moments will be left out
                best = sorted(best + odds[known:], reverse=True)[: question.top]
            if len(odds) == top < question.top:
                waiting.append((stretch, min(_WIDER * top, question.top), odds[-1]))

    def _answer(self, question: Question, video: Any, text: Text, calibration: Calibration, top: int) -> Answer:
        """For every occurrence, it asks for ever more spans until the last of them is hopeless."""
        top, stride = max(top, question.all * question.grounder.enough_for_all), self._folder.stride
        while True:
            (answer,) = question.grounder.answer(video, [text], top)
            if not question.all:
                return answer
            if len(answer.spans) < top or calibration.log_odds(video, answer)[-1] < HOPELESS:
                return occurrences(answer, answer.curve_over(np.arange(0, answer.spans.max() + stride, stride), stride))
            top *= 4

    def _searched(self, plain: Question, stretches: Callable[[], list[Stretch]]) -> Iterator[Any]:
        """What the grounder is shown of a question that has no filter. Nothing is done unless it asks."""
        for stretch in stretches():
            if stretch.video.state() != "changed":
                with suppress(DamagedTrack):  # it is reported if it lies in the scope
                    yield self._prepare(plain.grounder, stretch)

    def _readable(self, question: Question, stretch: Stretch) -> Any:
        """What the grounder has prepared of a stretch; or None, if its video is damaged and there are others."""
        try:
            return self._prepare(question.grounder, stretch)
        except DamagedTrack as error:
            if len(question.videos) == 1:
                raise
            log.warning("%s", error)
            return None

    def _prepare(self, grounder: Grounder, stretch: Stretch) -> Any:
        pictures, (video, span) = self._folder.pictures, stretch
        coarse = pictures.coarse(video.fingerprint) if video.coarse else None
        key = grounder.identity, video.fingerprint, span, None if coarse is None else len(coarse)
        with self._lock:
            kept = self._prepared.get(key)
        if kept is None:
            needs_more = grounder.reads_whole_videos and span != (0, video.duration)
            features = replace(pictures.features(video), wanted=span) if needs_more else pictures.features(video, span)
            kept = min(span.length, self._prepared.maxsize), grounder.prepare(features)
            with self._lock:
                self._prepared[key] = kept
        return kept[1]

    def _stretches(self, question: Question, most: int) -> list[Stretch]:
        """What the grounder gets to see, likeliest first. One without keys of its own sees what zero-shot finds likely.

        For every occurrence a trained model sees everything, as does any where the index would pick a quarter of it.
        """
        grounder, entire = question.grounder, list(filter(question.is_whole, question.videos))
        if not too_long_to_scan(entire):
            return _everything(question)
        guide = grounder if isinstance(grounder, Searchable) else zero_shot(self.encoder.name)
        if question.all and (guide is not grounder or grounder.reads_whole_videos):
            return _everything(question)
        parts = [Stretch(video, question.scope[video]) for video in question.videos if not question.is_whole(video)]
        try:
            queries = np.atleast_2d(guide.query_vector(*guide.text.embed([question.sentence])))
        except NoTextTower:
            return _everything(question)
        room = sum(math.ceil(video.duration / (2 * grounder.reach)) for video in entire)
        if question.all and most * len(queries) > room / 4:
            return _everything(question)
        places = self._index(guide).nearest(
            entire, self._folder.pictures.stamps(), queries, LIMITS.keys_per_stretch * most
        )
        each = max(1, len(places) // len(queries))
        in_turn = [place for rank in range(each) for place in places[rank::each]]
        if grounder.reads_whole_videos:
            return [*parts, *whole_videos(in_turn, LIMITS.whole_seconds)]
        return [*parts, *around(in_turn, grounder.reach, most * len(queries))]

    def _index(self, grounder: Searchable) -> VectorIndex:
        def keys(video: Entry) -> tuple[np.ndarray, np.ndarray]:
            return grounder.keys(self._folder.pictures.features(video))

        with self._lock:
            if grounder.identity not in self._indexes:
                self._indexes[grounder.identity] = self._folder.vector_index(grounder.identity, keys)
            return self._indexes[grounder.identity]


def _everything(question: Question) -> list[Stretch]:
    return [Stretch(video, question.scope[video]) for video in question.videos]


def too_long_to_scan(videos: Sequence[Entry]) -> bool:
    is_long = sum(video.duration for video in videos) > LIMITS.exact_seconds
    return len(videos) > (1 if is_long else LIMITS.exact_videos)
