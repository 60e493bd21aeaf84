"""Notes with their footage, and what they have to say about a sentence."""

import logging
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.grounder import Grounder, sigmoid
from timespot.core.rows import Features
from timespot.core.spans import Span
from timespot.search.by_example.method import ByExample
from timespot.search.by_example.target import LEAST_SAY, Advice, Shown, Target
from timespot.search.by_example.template import Example, example_from, mean_picture, surroundings_of
from timespot.search.notes.relevance import Related, Wordings
from timespot.search.notes.timestamps import span_at
from timespot.search.zero_shot.method import zero_shot_for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Consulting:
    """In zero-shot's log-odds on a note's own footage."""

    recognised: tuple[float, float] = -3.0, -1.0
    """Of the note's words or the sentence's: where the encoder begins to know the thing, and where it does."""
    shortfall: float = 1.1
    """The sentence may fit so much worse than the note's words. Each further unit halves their likeness."""


CONSULTING = Consulting()
_EXAMPLES = 24  # at most, for one sentence
_CHECKED, _PICTURES = 3, 6  # the nearest sentences, each on so many of its notes
_TITLE_SHARE, _TITLE_SECONDS = 0.7, 40.0


class Noted(NamedTuple):
    """A note, tied to a video by its fingerprint."""

    content: str
    text: str
    start: float
    end: float | None

    @property
    def time(self) -> float:
        return self.start if self.end is None else (self.start + self.end) / 2


def is_title(span: Span, duration: float) -> bool:
    """A note on most of a video is no example of a moment."""
    return span.length > max(_TITLE_SHARE * duration, _TITLE_SECONDS)


Footage = Callable[[str, Span], Features]
"""The rows of a stretch of the video with a fingerprint."""


class Notebook:
    """Nothing is done for a note until a sentence calls for it, so one with many notes is quick to make."""

    def __init__(
        self, notes: Sequence[Noted], wordings: Wordings, footage: Footage, usual: np.ndarray, encoder: str
    ) -> None:
        """`usual` is the mean row of ordinary footage."""
        self.notes, self.footage, self.usual, self._wordings, self._encoder = notes, footage, usual, wordings, encoder
        self.zero_shot = zero_shot_for(encoder, len(usual))
        self._saying, self._times = defaultdict(list), defaultdict(set)
        for note in notes:
            self._saying[note.text].append(note)
            self._times[note.content].add(note.time)
        self.span, self._example = lru_cache(4096)(self._span_of), lru_cache(128)(self._example_of)

    def of(self, notes: Sequence[Noted], footage: Footage | None = None) -> "Notebook":
        """One with only some of the notes, and perhaps only some of their footage."""
        return Notebook(notes, self._wordings, footage or self.footage, self.usual, self._encoder)

    def target(self, sentence: str) -> Target:
        return Target(self.zero_shot, sentence, Shown(self.usual), self.advice(sentence))

    def grounder(self, sentence: str) -> Grounder:
        """Plain zero-shot, unless the notes have something to say about the sentence or there is nothing else."""
        target = self.target(sentence)
        return self.zero_shot if self.zero_shot and not target.examples else ByExample(target)

    def related(self, sentence: str, within: Container[str], count: int = 0) -> Iterator[tuple[Related, list[Noted]]]:
        """The nearest sentences noted on some videos, at least `count`, nearest first. Each has its notes there."""
        saying = defaultdict(list)
        for note in self.notes:
            if note.content in within:
                saying[note.text].append(note)
        return ((each, saying[each.sentence]) for each in self._nearest(sentence, saying, count))

    def advice(self, sentence: str) -> Advice:
        """Among notes that say the same, each video has its turn, so that the examples are varied."""
        nearest = self._nearest(sentence, self._saying)
        best_odds = max((each.log_odds for each in nearest), default=0)
        least = np.log(LEAST_SAY) + (max(best_odds, 0) if self.zero_shot else best_odds)
        cited = (
            (example, related)
            for related in nearest
            if related.log_odds >= least
            for note in _in_turn(self._saying[related.sentence])
            if (example := self._example(note))
        )
        if not (examples := dict(islice(cited, _EXAMPLES))):
            return Advice()
        best = next(iter(examples.values()))
        recognised = max(self._fits([sentence, best.sentence], self._saying[best.sentence]))
        return Advice(
            {example: float(np.exp(related.log_odds - best.log_odds)) for example, related in examples.items()},
            list(dict.fromkeys(related.sentence for related in examples.values())),
            float(sigmoid(best.log_odds)),
            float(np.interp(recognised, CONSULTING.recognised, (0, 1))),
        )

    def _nearest(self, sentence: str, among: Mapping[str, list[Noted]], count: int = 0) -> list[Related]:
        """Notes that only sound like the sentence are checked against their footage.

        "A man in a black jacket" and "a woman in a black dress" are near as sentences, but a note's own words fit its
        footage far better than the other's do. A private word fits as badly in both, and passes.
        """
        nearest, share = self._wordings.related(sentence, among, count), 1.0
        for rank, each in enumerate(nearest):
            if not each.holds_the_words:
                if rank < _CHECKED and sigmoid(each.log_odds) >= LEAST_SAY:  # the rest fare as the last of these did
                    own, asked = self._fits([each.sentence, sentence], among[each.sentence])
                    share = 0.5 ** max(0, own - asked - CONSULTING.shortfall)
                nearest[rank] = each._replace(likeness=share * each.likeness)
        return sorted(nearest, key=lambda each: -each.likeness)

    def _fits(self, sentences: Sequence[str], notes: Sequence[Noted]) -> list[float]:
        """Zero-shot's log-odds for each sentence on the footage of some notes; 0 where it cannot tell."""
        pictures = []
        for note in notes[:_PICTURES] if self.zero_shot else ():
            span = Span(note.start - 1, note.start + 1) if note.end is None else Span(note.start, note.end)
            with suppress(TimespotError):  # it is reported if the note is used
                pictures.append(mean_picture(self.footage(note.content, span), span))
        if not (self.zero_shot and pictures):
            return [0.0] * len(sentences)
        texts = self.zero_shot.text.embed(sentences)
        return [float(self.zero_shot.picture_fits(np.array(pictures), text).mean()) for text in texts]

    def _span_of(self, note: Noted) -> Span:
        if note.end is not None:
            return Span(note.start, note.end)
        return span_at(note.start, sorted(self._times[note.content]), partial(self.footage, note.content), self.usual)

    def _example_of(self, note: Noted) -> Example | None:
        try:
            span = self.span(note)
            video = self.footage(note.content, surroundings_of(span))
            return None if is_title(span, video.duration) else example_from(video, span, self.usual)
        except TimespotError as error:  # one video's damaged features must not stop a search of the others
            log.warning("%s", error)
            return None


def _in_turn(notes: Sequence[Noted]) -> Iterator[Noted]:
    by_video = defaultdict(list)
    for note in notes:
        by_video[note.content].append(note)
    return (note for turn in zip_longest(*by_video.values()) for note in turn if note)
