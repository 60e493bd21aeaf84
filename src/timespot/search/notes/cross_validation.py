"""Judging notes on footage whose own notes are held back.

Each video is searched with only the other videos' notes. A lone video is cut in two instead.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

import numpy as np

from timespot.core.grounder import MATCH, Grounder, assign
from timespot.core.progress import Progress
from timespot.core.rows import Features
from timespot.core.spans import Span, iou
from timespot.search.by_example.method import ByExample
from timespot.search.notes.notebook import Notebook, Noted
from timespot.search.notes.relevance import COMPARING

_MOST_ASKED = 400  # notes, spread evenly over all
_ALL = Span(0, np.inf)


def overlaps(whole: Notebook, progress: Progress) -> np.ndarray:
    """(n, 2) IoUs of the first answer for each note held back: with the other notes, and with none.

    Only what the other notes speak of is asked for, and once for each video.
    """
    notes, found = sorted(whole.notes, key=lambda note: (note.content, note.time)), []
    by_video = [list(own) for _, own in groupby(notes, lambda note: note.content)]
    parts = by_video if len(by_video) > 1 else [notes[-max(2, round(len(notes) / 4)) :]]
    held = [note for part in parts for note in part]
    wanted = set(held[:: -(-len(held) // _MOST_ASKED)])
    for number, part in enumerate(filter(wanted.intersection, parts)):
        progress("Trying the notes", number, len(parts))
        others, video = _without(whole, notes, part)
        overlap = overlap_in(video)
        for note in {note.text: note for note in part if note in wanted}.values():
            if (target := others.target(note.text)).advice.support >= MATCH:
                ways, true = (ByExample(target), whole.zero_shot), truths(whole, note, part)
                found.append([overlap(way, note.text, true) if way else 0.0 for way in ways])
    return np.reshape(found, (-1, 2))


def overlap_in(video: Features) -> Callable[[Grounder, str, Sequence[Span]], float]:
    """Gives the IoU of a grounder's first answer to a sentence with its true spans. Each prepares the video once."""
    prepared = lru_cache(4)(lambda grounder: grounder.prepare(video))

    def overlap(grounder: Grounder, sentence: str, true: Sequence[Span]) -> float:
        grounder, text = assign(grounder, grounder.text.embed([sentence])[0])
        (answer,) = grounder.answer(prepared(grounder), [text], 1)
        return float(iou(answer.spans[0], true).max())

    return overlap


def margin_of(differences: np.ndarray) -> float:
    """Two standard errors of their mean, in percent as they are. Fewer than two show nothing."""
    return round(2 * float(differences.std(ddof=1)) / len(differences) ** 0.5, 1) if len(differences) > 1 else 100.0


def _without(whole: Notebook, notes: Sequence[Noted], held: Sequence[Noted]) -> tuple[Notebook, Features]:
    """The other notes, and the footage that is held back. The last notes of a lone video take theirs with them."""
    video, out = whole.footage(held[0].content, _ALL), set(held)
    rest = [note for note in notes if note not in out]
    if rest[-1].content != held[0].content:
        return whole.of(rest), video
    cut = (rest[-1].time + held[0].time) / 2
    before, after = video.excerpt(Span(0, cut)), replace(video.excerpt(Span(cut, np.inf)), content="")
    return whole.of(rest, lambda _, stretch: before.excerpt(stretch)), after


def truths(whole: Notebook, note: Noted, held: Sequence[Noted]) -> list[Span]:
    """A rough timestamp's bounds are estimated from its own video alone, so they favour neither side."""
    related = whole.related(note.text, within={note.content})
    same = {other for each, others in related if each.log_odds >= COMPARING.same_words for other in others}
    return [whole.span(other) for other in held if other == note or other in same]
