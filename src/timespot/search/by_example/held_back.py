"""Judging a taught model on notes that it is not given, and fitting its weights to them.

Each video is searched with only the other videos' notes. A lone video is cut in two instead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from timespot.core.grounder import Grounder
from timespot.core.progress import Progress
from timespot.core.rows import Features
from timespot.core.spans import Span, iou
from timespot.search.by_example.fitting import Trial, fit_weights
from timespot.search.by_example.method import ByExample, grounder_with_notes
from timespot.search.by_example.notebook import Notebook, Noted
from timespot.search.by_example.spans import WEIGHTS, Weights
from timespot.search.by_example.taught import Taught


@dataclass(frozen=True)
class Judging:
    most_notes: int = 400
    """Held back and asked for, spread evenly over all."""
    last_share: float = 0.25
    """Of a lone video's notes, which are held back with their footage."""
    same_thing: float = 0.85
    """Any note of the video that is this like the one asked for is a right answer too."""
    support: float = 0.8
    """A note is asked for only if the others say this much about it. Otherwise zero-shot would meet itself."""
    least_notes: int = 60
    """Weights are fitted only to this many notes held back, on at least `folds` videos."""
    folds: int = 4
    lead: float = 3.0
    """Standard errors by which they must then win. The model is to be no worse than the notes alone."""
    inertia: float = 10.0
    """As `fit_weights` takes it."""


JUDGING = Judging()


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
    grounder: ByExample
    video: Features
    truths: list[Span]

    def overlap(self, grounder: Grounder | None) -> float:
        if grounder is None:
            return 0.0
        texts = grounder.text.embed([self.grounder.brief.sentence])
        return float(iou(grounder.answer(grounder.prepare(self.video), texts, 1)[0].spans[0], self.truths).max())


def judge(model: Taught, progress: Progress) -> Judgement:
    """The fitted weights are kept only if they clearly win, on videos that they were not fitted to."""
    asked, alone, untaught = list[_Asked](), list[float](), list[float]()
    for done, each in _questions(model):
        progress("Trying the notes", done, 1.5)
        asked.append(each)
        alone.append(each.overlap(each.grounder))
        untaught.append(each.overlap(each.grounder.brief.zero_shot))
    plain = Judgement(np.array(alone), np.array(alone), np.array(untaught), WEIGHTS)
    videos = list(dict.fromkeys(each.video.content for each in asked))
    if len(asked) < JUDGING.least_notes or len(videos) < JUDGING.folds:
        return plain
    folds = np.array([videos.index(each.video.content) % JUDGING.folds for each in asked])
    trials = [Trial.of(*each.grounder.span_terms(each.grounder.prepare(each.video)), each.truths) for each in asked]
    fitted = np.zeros(len(asked))
    for fold in range(JUDGING.folds):
        progress("Fitting", 1 + fold / JUDGING.folds / 2, 1.5)
        weights = fit_weights([trials[number] for number in np.flatnonzero(folds != fold)], JUDGING.inertia)
        for number in np.flatnonzero(folds == fold):
            fitted[number] = asked[number].overlap(ByExample(asked[number].grounder.brief, weights))
    if np.mean(fitted - alone) <= JUDGING.lead * _standard_error(fitted - alone):
        return plain
    return plain._replace(taught=fitted, weights=fit_weights(trials, JUDGING.inertia))


def _standard_error(differences: np.ndarray) -> float:
    return float(differences.std(ddof=1) / len(differences) ** 0.5) if len(differences) > 1 else 1.0


def _questions(model: Taught) -> Iterator[tuple[float, _Asked]]:
    """With the share of the work that is done."""
    whole, notes = model.notebook, sorted(model.notes, key=lambda note: (note.content, note.time))
    if len({note.content for note in notes}) == 1:
        count = len(notes) - max(2, round(JUDGING.last_share * len(notes)))
        splits = iter([_cut_in_two(whole, notes[:count], notes[count:])])
        wanted = set(notes[count :: -(-(len(notes) - count) // JUDGING.most_notes)])
    else:
        wanted = set(notes[:: -(-len(notes) // JUDGING.most_notes)])
        by_video = ((content, list(own)) for content, own in groupby(notes, lambda note: note.content))
        splits = (_without(whole, content, own) for content, own in by_video if wanted.intersection(own))
    done = 0
    for others, video, held in splits:
        for note in {note.text: note for note in held if note in wanted}.values():  # one question has one answer
            done += 1
            if others.support(note.text) >= JUDGING.support:
                grounder = grounder_with_notes(model.encoder, others, note.text, WEIGHTS)
                if isinstance(grounder, ByExample):
                    yield done / len(wanted), _Asked(grounder, video, _truths(whole, note, held))


_ALL = Span(0, np.inf)


def _without(whole: Notebook, content: str, own: list[Noted]) -> tuple[Notebook, Features, list[Noted]]:
    return whole.of([note for note in whole.notes if note.content != content]), whole.footage(content, _ALL), own


def _cut_in_two(whole: Notebook, early: list[Noted], late: list[Noted]) -> tuple[Notebook, Features, list[Noted]]:
    video, cut = whole.footage(early[0].content, _ALL), (early[-1].time + late[0].time) / 2
    before, after = video.excerpt(Span(0, cut)), replace(video.excerpt(Span(cut, np.inf)), content="")
    return whole.of(early, lambda _, stretch: before.excerpt(stretch)), after, late


def _truths(whole: Notebook, note: Noted, held: Sequence[Noted]) -> list[Span]:
    """A rough timestamp's bounds are estimated from its own video alone, so they favour neither side."""
    related = whole.related(note.text, within={note.content})
    same = {other for each, others in related if each.likeness >= JUDGING.same_thing for other in others}
    return [whole.span(other) for other in held if other == note or other in same]
