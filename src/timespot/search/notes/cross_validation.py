"""Judging notes on footage whose own notes are held back.

Each video is searched with only the other videos' notes. A lone video is cut in two instead.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from timespot.core.grounder import MATCH, Grounder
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
        for note in {note.text: note for note in part if note in wanted}.values():
            if (target := others.target(note.text)).advice.support >= MATCH:
                true = truths(whole, note, part)
                found.append([_overlap(each, video, note.text, true) for each in (ByExample(target), whole.zero_shot)])
    return np.reshape(found, (-1, 2))


def _overlap(grounder: Grounder | None, video: Features, sentence: str, true: Sequence[Span]) -> float:
    if grounder is None:
        return 0.0
    (answer,) = grounder.answer(grounder.prepare(video), grounder.text.embed([sentence]), 1)
    return float(iou(answer.spans[0], true).max())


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
