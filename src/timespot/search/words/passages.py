"""Runs of lines that are searched together, since a phrase may be split over two subtitles or two lines of a slide."""

from collections.abc import Iterator, Sequence

from timespot.core.spans import Span
from timespot.core.terms import terms_of
from timespot.core.words import Utterance

MOST_LINES = 3
_ENOUGH_MORE = 8  # terms after the first line
_ENOUGH_TO_MEAN = 3, 10  # terms that a text needs to have a meaning, and to have it without the lines after


def passage_at(lines: Sequence[Utterance], first: int, pause: float) -> range:
    """`pause` is the seconds between two lines that end it."""
    stop, terms = first + 1, 0
    while stop < min(len(lines), first + MOST_LINES) and terms < _ENOUGH_MORE:
        if lines[stop].start - lines[stop - 1].end > pause:
            break
        stop, terms = stop + 1, terms + len(terms_of(lines[stop].text))
    return range(first, stop)


def text_of(lines: Sequence[Utterance], passage: range) -> str:
    return " ".join(lines[number].text for number in passage)


def span_of(lines: Sequence[Utterance], passage: range) -> Span:
    """For lines that are on screen together, the time in which they all are."""
    starts, ends = zip(*((lines[number].start, lines[number].end) for number in passage), strict=True)
    return Span(max(starts), min(ends)) if min(ends) - max(starts) >= 1 else Span(min(starts), max(ends))


def meaningful(lines: Sequence[Utterance], pause: float) -> Iterator[range]:
    """The passages that get a sentence vector."""
    for first, line in enumerate(lines):
        count, passage = len(terms_of(line.text)), passage_at(lines, first, pause)
        if count >= _ENOUGH_TO_MEAN[0]:
            yield range(first, first + 1)
        if count < _ENOUGH_TO_MEAN[1] and len(passage) > 1:
            yield passage
