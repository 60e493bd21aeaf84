"""Notes with their footage, and what they have to say about a sentence."""

import logging
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.rows import Features, unit
from timespot.core.spans import Span
from timespot.models.sentence import phrasebook
from timespot.search.by_example.checking import CHECKING, checked
from timespot.search.by_example.relevance import Related, Wordings
from timespot.search.by_example.template import Example, example_from, surroundings_of
from timespot.search.by_example.timestamps import span_at
from timespot.search.zero_shot.method import zero_shot_for
from timespot.search.zero_shot.wording import as_description

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Consulting:
    """On the scale of `Related.likeness`."""

    sharpness: float = 0.06
    """A note counts e times less for each such step below the likeness of the nearest."""
    least_weight: float = 0.03
    """Of an example, against one from the nearest."""
    title: tuple[float, float] = 0.7, 40.0
    """A note that covers this share of its video, and this many seconds, is a title. It is no example of a moment."""
    examples: int = 24
    """At most, for one sentence."""
    support: tuple[float, float] = 0.3, 0.55
    """The usefulness of the best note at which the notes begin to count, and at which they count fully."""
    names: tuple[float, float] = 0.36, 0.5
    """The likeness of the nearest note at which it may be about the very thing, and is taken to be."""


CONSULTING = Consulting()
_PICTURES = 6  # notes with one sentence whose footage zero-shot is shown


class Noted(NamedTuple):
    """A note, tied to a video by its fingerprint."""

    content: str
    text: str
    start: float
    end: float | None

    @property
    def time(self) -> float:
        return self.start if self.end is None else (self.start + self.end) / 2


class Cited(NamedTuple):
    """A note that serves as an example for a sentence."""

    note: Noted
    span: Span
    example: Example
    related: Related
    weight: float


class Advice(NamedTuple):
    cited: Sequence[Cited] = ()
    """The nearest first."""
    support: float = 0.0
    """How much they say about the sentence, from 0 to 1."""
    names: float = 0.0
    """How surely one of them is about the very thing, from 0 to 1."""
    recognised: float = 0.0
    """Zero-shot's log-odds on the nearest note's footage, for its words or the sentence, whichever is higher."""


def is_title(span: Span, duration: float) -> bool:
    return span.length > max(CONSULTING.title[0] * duration, CONSULTING.title[1])


Footage = Callable[[str, Span], Features]
"""The rows of a stretch of the video with a fingerprint."""


class Notebook:
    """Nothing is done for a note until a sentence calls for it, so one with many notes is quick to make."""

    def __init__(
        self, notes: Sequence[Noted], wordings: Wordings, footage: Footage, usual: np.ndarray, encoder: str
    ) -> None:
        """`usual` is the mean row of ordinary footage."""
        self.notes, self.footage, self.usual, self._encoder = notes, footage, usual, encoder
        self._saying, self._times = defaultdict(list), defaultdict(set)
        for note in notes:
            self._saying[note.text].append(note)
            self._times[note.content].add(note.time)
        self._wordings, self._related = wordings, lru_cache(64)(partial(self._nearest, among=self._saying))
        self.span = lru_cache(4096)(self._span)
        self._illustrated = lru_cache(128)(self._illustrate)

    def of(self, notes: Sequence[Noted], footage: Footage | None = None) -> "Notebook":
        """One with only some of the notes, and perhaps only some of their footage."""
        return Notebook(notes, self._wordings, footage or self.footage, self.usual, self._encoder)

    def related(self, sentence: str, within: Container[str], count: int = 0) -> Iterator[tuple[Related, list[Noted]]]:
        """The nearest sentences noted on some videos, at least `count`, nearest first. Each has its notes there."""
        saying = defaultdict(list)
        for note in self.notes:
            if note.content in within:
                saying[note.text].append(note)
        return ((each, saying[each.sentence]) for each in self._nearest(sentence, saying, count))

    def _nearest(self, sentence: str, among: Mapping[str, list[Noted]], count: int = 0) -> list[Related]:
        def shortfall(noted: str) -> float:
            own, asked = self._fits([noted, sentence], among[noted])
            same_verb = phrasebook.read(as_description(sentence))[0] & phrasebook.read(noted)[0]
            return own - asked - CHECKING.same_verb * bool(same_verb)

        return checked(self._wordings.related(sentence, among, count), shortfall)

    def _fits(self, sentences: Sequence[str], notes: Sequence[Noted]) -> list[float]:
        """Zero-shot's log-odds for each sentence on the footage of some notes; 0 where it cannot tell."""
        zero_shot, pictures = zero_shot_for(self._encoder, len(self.usual)), []
        for note in notes[:_PICTURES] if zero_shot else ():
            span = Span(note.start - 1, note.start + 1) if note.end is None else Span(note.start, note.end)
            with suppress(TimespotError):  # it is reported if the note is used
                pictures.append(unit(self.footage(note.content, span).rows).mean(0))
        if not (zero_shot and pictures):
            return [0.0] * len(sentences)
        texts = (zero_shot.text.embed([sentence])[0] for sentence in sentences)
        return [float(zero_shot.picture_fits(np.array(pictures), text).mean()) for text in texts]

    def _span(self, note: Noted) -> Span:
        if note.end is not None:
            return Span(note.start, note.end)
        return span_at(note.start, sorted(self._times[note.content]), partial(self.footage, note.content), self.usual)

    def support(self, sentence: str) -> float:
        """How much the notes say about a sentence, from 0 to 1."""
        return _support(self._related(sentence))

    def advice(self, sentence: str) -> Advice:
        cited, names = list[Cited](), _names(self._related(sentence))
        for note, related, weight in self._weighted_notes(sentence, names):
            if len(cited) == CONSULTING.examples or (cited and weight < CONSULTING.least_weight * cited[0].weight):
                break
            if illustrated := self._illustrated(note):
                cited.append(Cited(note, *illustrated, related, weight))
        if not cited:
            return Advice()
        cited = [each._replace(weight=each.weight / cited[0].weight) for each in cited]
        nearest = cited[0].related
        wordings = [sentence] if nearest.likeness == 1 else [sentence, nearest.sentence]
        usable = [each.related for each in cited]
        return Advice(
            cited, _support(usable), _names(usable), max(self._fits(wordings, self._saying[nearest.sentence]))
        )

    def _weighted_notes(self, sentence: str, names: float) -> Iterator[tuple[Noted, Related, float]]:
        """The heaviest first. Among those that say the same, each video has its turn, so that examples are varied."""
        worths = {each: names * each.likeness + (1 - names) * each.usefulness for each in self._related(sentence)}
        for related in sorted(worths, key=lambda each: -worths[each]):
            weight = float(np.exp((worths[related] - max(worths.values())) / CONSULTING.sharpness))
            by_video = defaultdict(list)
            for note in self._saying[related.sentence]:
                by_video[note.content].append(note)
            yield from ((note, related, weight) for turn in zip_longest(*by_video.values()) for note in turn if note)

    def _illustrate(self, note: Noted) -> tuple[Span, Example] | None:
        try:
            span = self.span(note)
            video = self.footage(note.content, surroundings_of(span))
            return None if is_title(span, video.duration) else (span, example_from(video, span, self.usual))
        except TimespotError as error:  # one video's damaged features must not stop a search of the others
            log.warning("%s", error)
            return None


def _support(related: Sequence[Related]) -> float:
    by_meaning = np.interp(max((each.usefulness for each in related), default=0), CONSULTING.support, (0, 1))
    return float(max(by_meaning, _names(related), any(each.shares_rare_word for each in related)))


def _names(related: Sequence[Related]) -> float:
    return float(np.interp(max((each.likeness for each in related), default=0), CONSULTING.names, (0, 1)))
