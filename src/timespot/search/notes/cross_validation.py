"""Judging a taught model on notes that it is not given, and fitting its weights to them.

Each video is searched with only the other videos' notes. A lone video is cut in two instead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from timespot.core.grounder import MATCH, Grounder
from timespot.core.progress import Progress
from timespot.core.rows import Features
from timespot.core.spans import Span, iou
from timespot.search.by_example.method import ByExample
from timespot.search.by_example.spans import WEIGHTS, Weights
from timespot.search.by_example.target import Target
from timespot.search.notes.fitting import Trial, fit_weights
from timespot.search.notes.notebook import Notebook, Noted
from timespot.search.notes.relevance import COMPARING

ENOUGH_TO_FIT, FOLDS = 60, 4
"""Weights are fitted only to this many notes held back, on so many videos."""
_LEAD = 3  # standard errors by which they must then win, since the model is to be no worse than the notes alone
_INERTIA = 10.0
_MOST_ASKED = 400  # notes, spread evenly over all
_MOST_SPANS = 1500  # of each search that are fitted to, which bounds memory on long videos
_ALL = Span(0, np.inf)


class Judgement(NamedTuple):
    """The arrays hold the IoU of the first answer for each note held back."""

    taught: np.ndarray
    notes_alone: np.ndarray
    zero_shot: np.ndarray
    weights: Weights

    @property
    def margin(self) -> float:
        return 2 * _standard_error(self.taught - self.zero_shot)


class _Asked(NamedTuple):
    target: Target
    video: Features
    truths: list[Span]

    def overlap(self, grounder: Grounder | None) -> float:
        if grounder is None:
            return 0.0
        texts = grounder.text.embed([self.target.sentence])
        return float(iou(grounder.answer(grounder.prepare(self.video), texts, 1)[0].spans[0], self.truths).max())

    def trial(self) -> Trial:
        """Of the spans that are likeliest by the usual weights, and those that are nearest the truth."""
        grounder = ByExample(self.target)
        spans = grounder.span_terms(grounder.prepare(self.video))
        terms, table = spans.terms(), spans.table(WEIGHTS)
        firsts, lengths = np.nonzero(table > -np.inf)
        times = spans.seconds(np.column_stack([firsts, firsts + spans.lengths[lengths]]))
        overlaps = iou(times[:, None], self.truths).max(1)
        kept = np.union1d(np.argsort(-table[firsts, lengths])[:_MOST_SPANS], np.argsort(-overlaps)[: _MOST_SPANS // 5])
        columns = [np.broadcast_to(terms[name], table.shape)[firsts[kept], lengths[kept]] for name in vars(WEIGHTS)]
        return Trial(np.column_stack(columns).astype(np.float32), overlaps[kept])


def judge(notebook: Notebook, progress: Progress) -> Judgement:
    """The fitted weights are kept only if they clearly win, on videos that they were not fitted to."""
    asked, alone, untaught = list[_Asked](), list[float](), list[float]()
    for done, each in _questions(notebook):
        progress("Trying the notes", done, 1.5)
        asked.append(each)
        alone.append(each.overlap(ByExample(each.target, WEIGHTS)))
        untaught.append(each.overlap(notebook.zero_shot))
    plain = Judgement(np.array(alone), np.array(alone), np.array(untaught), WEIGHTS)
    videos = list(dict.fromkeys(each.video.content for each in asked))
    if len(asked) < ENOUGH_TO_FIT or len(videos) < FOLDS:
        return plain
    folds = np.array([videos.index(each.video.content) % FOLDS for each in asked])
    trials, fitted = [each.trial() for each in asked], np.zeros(len(asked))
    for fold in range(FOLDS):
        progress("Fitting", 1 + fold / FOLDS / 2, 1.5)
        weights = _fitted([trials[number] for number in np.flatnonzero(folds != fold)])
        for number in np.flatnonzero(folds == fold):
            fitted[number] = asked[number].overlap(ByExample(asked[number].target, weights))
    if np.mean(fitted - alone) <= _LEAD * _standard_error(fitted - alone):
        return plain
    return plain._replace(taught=fitted, weights=_fitted(trials))


def _fitted(trials: Sequence[Trial]) -> Weights:
    return Weights(*fit_weights(trials, np.array(astuple(WEIGHTS)), _INERTIA).tolist())


def _standard_error(differences: np.ndarray) -> float:
    return float(differences.std(ddof=1) / len(differences) ** 0.5) if len(differences) > 1 else 1.0


def _questions(whole: Notebook) -> Iterator[tuple[float, _Asked]]:
    """With the share of the work that is done. Only what the other notes speak of is asked for, once for each video."""
    notes = sorted(whole.notes, key=lambda note: (note.content, note.time))
    by_video = [list(own) for _, own in groupby(notes, lambda note: note.content)]
    parts = by_video if len(by_video) > 1 else [notes[-max(2, round(len(notes) / 4)) :]]
    held = [note for part in parts for note in part]
    wanted = set(held[:: -(-len(held) // _MOST_ASKED)])
    for number, part in enumerate(filter(wanted.intersection, parts)):
        others, video = _without(whole, notes, part)
        for note in {note.text: note for note in part if note in wanted}.values():
            if (target := others.target(note.text)).advice.support >= MATCH:
                yield number / len(parts), _Asked(target, video, _truths(whole, note, part))


def _without(whole: Notebook, notes: Sequence[Noted], held: Sequence[Noted]) -> tuple[Notebook, Features]:
    """The other notes, and the footage that is held back. The last notes of a lone video take theirs with them."""
    video, out = whole.footage(held[0].content, _ALL), set(held)
    rest = [note for note in notes if note not in out]
    if rest[-1].content != held[0].content:
        return whole.of(rest), video
    cut = (rest[-1].time + held[0].time) / 2
    before, after = video.excerpt(Span(0, cut)), replace(video.excerpt(Span(cut, np.inf)), content="")
    return whole.of(rest, lambda _, stretch: before.excerpt(stretch)), after


def _truths(whole: Notebook, note: Noted, held: Sequence[Noted]) -> list[Span]:
    """A rough timestamp's bounds are estimated from its own video alone, so they favour neither side."""
    related = whole.related(note.text, within={note.content})
    same = {other for each, others in related if each.likeness > COMPARING.same_words for other in others}
    return [whole.span(other) for other in held if other == note or other in same]
