"""Runs of lines that are searched together, since a phrase may be split over two subtitles or two lines of a slide."""

from collections.abc import Iterator, Sequence

from timespot.core.spans import Span
from timespot.core.terms import terms_of
from timespot.core.words import Utterance

MOST_LINES = 3
BREATH, TOGETHER = 2.0, -0.5
"""The longest pause inside a passage, in seconds: of speech; and of text on screen, whose lines must overlap."""
_SENTENCE = 10  # terms that make a thought, and need no more lines
_TICKS = 5  # in a second
_PHRASE = 3  # terms that a line needs to have a meaning


def passage_at(lines: Sequence[Utterance], first: int, pause: float) -> range:
    stop, terms = first + 1, 0
    while stop < min(len(lines), first + MOST_LINES) and terms < _SENTENCE:
        is_next_version = lines[stop].start < lines[stop - 1].start
        if is_next_version or lines[stop].start - lines[stop - 1].end > pause:
            break
        stop, terms = stop + 1, terms + len(terms_of(lines[stop].text))
    return range(first, stop)


def joined(lines: Sequence[Utterance]) -> tuple[str, Span]:
    """A passage's text and time. For lines that are on screen together, that is the time in which they all are."""
    starts, ends = [line.start for line in lines], [line.end for line in lines]
    span = Span(max(starts), min(ends)) if min(ends) - max(starts) >= 1 else Span(min(starts), max(ends))
    return " ".join(line.text for line in lines), span


class Listed:
    """What a video's better results hold. A translation has other lines, so speech is also compared by its time."""

    def __init__(self) -> None:
        self._lines, self._ticks = set[int](), set[int]()

    def takes(self, lines: range, said: Span | None) -> bool:
        """Whether a passage is new. If so, it is listed from now on."""
        ticks = range(round(said.start * _TICKS), round(said.end * _TICKS)) if said else range(0)
        if not self._lines.isdisjoint(lines) or len(self._ticks.intersection(ticks)) > min(len(ticks) / 2, _TICKS):
            return False
        self._lines.update(lines)
        self._ticks.update(ticks)
        return True


def meaningful(lines: Sequence[Utterance], pause: float) -> Iterator[range]:
    """The passages that get a sentence vector."""
    for first, line in enumerate(lines):
        count, passage = len(terms_of(line.text)), passage_at(lines, first, pause)
        if count >= _PHRASE:
            yield range(first, first + 1)
        if count < _SENTENCE and len(passage) > 1:
            yield passage
