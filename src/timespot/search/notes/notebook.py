"""Notes with their footage, and what they have to say about a sentence."""

import logging
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.grounder import MATCH, Grounder, sigmoid
from timespot.core.rows import Features
from timespot.core.spans import LIKE_NOTE, LikeNote, Span
from timespot.search.by_example.method import ByExample
from timespot.search.by_example.target import LEAST_SAY, Advice, Shown, Target
from timespot.search.by_example.template import Example, example_from, mean_picture, surroundings_of
from timespot.search.notes.relevance import Related, Wordings, shares_most_words
from timespot.search.notes.timestamps import span_at
from timespot.search.zero_shot.method import zero_shot_for

log = logging.getLogger(__name__)

_RECOGNISED = -3.0, -1.0  # fits to a note's own footage: where the encoder begins to know the thing, and where it does
_EXAMPLES = 24  # at most, for one sentence
_PICTURES = 6  # notes of one sentence on which the encoder is tried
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
        self,
        notes: Sequence[Noted],
        wordings: Wordings,
        footage: Footage,
        usual: np.ndarray,
        encoder: str,
        paths: Mapping[str, str] = {},
    ) -> None:
        """`usual` is the mean row of ordinary footage, and `paths` has the library's videos by their fingerprints."""
        self.notes, self.footage, self.usual, self._wordings, self._encoder = notes, footage, usual, wordings, encoder
        self.zero_shot, self._paths = zero_shot_for(encoder, len(usual)), paths
        self._saying, self._on = defaultdict(list), defaultdict(list)
        for note in notes:
            self._saying[note.text].append(note)
            self._on[note.content].append(note)
        self.span, self._example = lru_cache(4096)(self._span_of), lru_cache(128)(self._example_of)

    def of(self, notes: Sequence[Noted], footage: Footage | None = None) -> "Notebook":
        """One with only some of the notes, and perhaps only some of their footage."""
        return Notebook(notes, self._wordings, footage or self.footage, self.usual, self._encoder, self._paths)

    def target(self, sentence: str) -> Target:
        return Target(self.zero_shot, sentence, Shown(self.usual), self.advice(sentence))

    def grounder(self, sentence: str) -> Grounder:
        """Plain zero-shot, unless the notes have something to say about the sentence or there is nothing else."""
        target = self.target(sentence)
        return self.zero_shot if self.zero_shot and not target.examples else ByExample(target)

    def related(self, sentence: str, within: Container[str], count: int = 0) -> Iterator[tuple[Related, list[Noted]]]:
        """As `Wordings.related`, of the sentences noted on some videos. Each has its notes there."""
        there = {note.text for content, notes in self._on.items() if content in within for note in notes}
        for each in self._wordings.related(sentence, there, count):
            yield each, [note for note in self._saying[each.sentence] if note.content in within]

    def says_otherwise(self, sentence: str, content: str, span: Span) -> bool:
        """Whether a moment is noted in much the same words as the sentence, but never as what that says."""
        near = (note for note in self._on.get(content, ()) if span.start <= note.time <= span.end)
        there = {note.text for note in near if shares_most_words(sentence, note.text)}
        return bool(there) and all(each.log_odds < 0 for each in self._wordings.related(sentence, there))

    def advice(self, sentence: str) -> Advice:
        """From notes that more likely than not say it. Each video has its turn, so that the examples are varied."""
        nearest = self._wordings.related(sentence, self._saying)
        least = max((each.log_odds for each in nearest), default=0) + np.log(LEAST_SAY)
        cited = (
            (example, (related, note))
            for related in nearest
            if related.log_odds >= (max(least, 0) if self.zero_shot else least)
            for note in _in_turn(self._saying[related.sentence])
            if (example := self._example(note))
        )
        if not (examples := dict(islice(cited, _EXAMPLES))):
            return Advice()
        best, chances = next(iter(examples.values()))[0], sigmoid([each.log_odds for each in nearest])
        says = {each.sentence for each in nearest if each.log_odds >= min(0, best.log_odds)}
        otherwise = defaultdict[str, list[float]](list)
        for note in (note for note in self.notes if note.text not in says):
            otherwise[note.content].append(note.time)
        return Advice(
            {example: float(np.exp(related.log_odds - best.log_odds)) for example, (related, _) in examples.items()},
            {
                example: LikeNote(LIKE_NOTE, note.text, self._paths.get(note.content), note.start)
                for example, (_, note) in examples.items()
            },
            float(sigmoid(best.log_odds)),
            self._trust(sentence, best.sentence),
            float(chances[chances >= MATCH].min(initial=1)),
            otherwise,
        )

    def _trust(self, sentence: str, noted: str) -> float:
        """From 0 to 1: how well the encoder knows the notes' own footage, by their words or by the sentence's."""
        pictures = []
        for note in self._saying[noted][:_PICTURES] if self.zero_shot else ():
            span = Span(note.start - 1, note.start + 1) if note.end is None else Span(note.start, note.end)
            with suppress(TimespotError):  # it is reported if the note is used
                pictures.append(mean_picture(self.footage(note.content, span), span))
        if not (self.zero_shot and pictures):
            return 1.0
        texts = self.zero_shot.text.embed([sentence, noted])
        fit = max(self.zero_shot.picture_fits(np.array(pictures), text).mean() for text in texts)
        return float(np.interp(fit, _RECOGNISED, (0, 1)))

    def _span_of(self, note: Noted) -> Span:
        if note.end is not None:
            return Span(note.start, note.end)
        times = sorted({other.time for other in self._on[note.content]})
        return span_at(note.start, times, partial(self.footage, note.content), self.usual)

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
