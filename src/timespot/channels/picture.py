"""What is seen: an encoder's vector for each row, scored by a grounder."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache

from timespot.channels.base import Block, Candidate, Channel, Extractor, Question
from timespot.common.progress import Progress
from timespot.common.report import reading
from timespot.encoders.spec import DEFAULT_ENCODER, encoder_spec
from timespot.encoders.video import encode_video, sample_rows
from timespot.encoders.vision import Vision, load_vision
from timespot.grounders.base import Answer, Searchable, logit
from timespot.grounders.zero_shot.method import ZeroShot, zero_shot
from timespot.media.identity import VideoFile
from timespot.media.proxy import cheapest_source
from timespot.store.catalogue import Entry
from timespot.store.folder import PICTURE, DamagedTrack, LibraryFolder
from timespot.timeline.spans import Span

if TYPE_CHECKING:
    from timespot.store.vectors import VectorIndex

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
    curve_spans: int = 20
    """Spans from which a curve is drawn, for a method that scores no rows."""


BUDGET = Budget()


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

    def __init__(self, folder: LibraryFolder) -> None:
        super().__init__(folder)
        self._lock = threading.Lock()
        self._prepared: LRUCache[tuple, tuple[float, object]] = LRUCache(BUDGET.cached_seconds, lambda kept: kept[0])
        self._indexes: LRUCache[str, VectorIndex] = LRUCache(2)

    def after_indexing(self, progress: Progress, *, from_videos: bool) -> None:
        if from_videos:
            progress("Preparing to search", 0, 1)
            self._zero_shot.warm_up()
        if _too_long_to_scan(videos := self.folder.catalogue.ready()):
            self._index(self._zero_shot).build(videos, progress)

    @property
    def _zero_shot(self) -> ZeroShot:
        return zero_shot(self.folder.encoder or DEFAULT_ENCODER)

    def propose(self, question: Question) -> Iterator[Candidate]:
        for video, stretch in self._stretches(question):
            try:
                answer = self._answer(question, video, stretch, question.top)
            except DamagedTrack as error:
                if len(question.videos) == 1:
                    raise
                log.warning("%s", error)
                continue
            for span, log_odds in zip(answer.spans.tolist(), logit(answer.scores).tolist(), strict=True):
                yield Candidate(video, Span(*span), log_odds, self.name)

    def curve(self, question: Question, video: Entry) -> np.ndarray:
        """(n, 2) times and scores. A method that scores only spans gives each time its best span's."""
        answer = self._answer(question, video, Span(0, video.duration), BUDGET.curve_spans)
        if answer.curve is not None:
            return answer.curve
        times = np.arange(0, video.duration, self.folder.stride)[:, None]
        inside = (times + self.folder.stride > answer.spans[:, 0]) & (times < answer.spans[:, 1])
        return np.column_stack([times, (inside * answer.scores).max(1)])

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

    def _stretches(self, question: Question) -> Iterator[tuple[Entry, Span]]:
        """What the grounder gets to see. One without keys of its own sees what zero-shot finds likely."""
        grounder = question.grounder
        if not _too_long_to_scan(question.videos):
            return ((video, Span(0, video.duration)) for video in question.videos)
        guide = grounder if isinstance(grounder, Searchable) else self._zero_shot
        query_vector = guide.query_vector(*guide.text.embed([question.sentence]))
        count = BUDGET.places + BUDGET.places_per_moment * question.top
        return _around(self._index(guide).nearest(question.videos, query_vector, count), grounder.reach)

    def _index(self, grounder: Searchable) -> "VectorIndex":
        from timespot.store.vectors import VectorIndex  # loads FAISS, which a small library never needs

        folder = self.folder.vector_index_folder(grounder.identity)
        index = VectorIndex(folder, lambda video: grounder.keys(self.folder.features(video)))
        with self._lock:
            return self._indexes.setdefault(grounder.identity, index)


def _too_long_to_scan(videos: Sequence[Entry]) -> bool:
    return len(videos) > 1 and sum(video.duration for video in videos) > BUDGET.exact_seconds


def _around(places: list[tuple[Entry, float]], reach: float) -> Iterator[tuple[Entry, Span]]:
    """The stretches within `reach` seconds of the places, joined where they meet."""
    times = defaultdict(list)
    for video, time in places:
        times[video].append(time)
    for video, unsorted in times.items():
        ordered = np.sort(unsorted)
        for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 2 * reach) + 1):
            yield video, Span(max(0.0, run[0] - reach), min(video.duration, run[-1] + reach))
