"""Fits the two log-linear models of a moment's bounds: zero-shot's, and that of examples."""

from unittest import mock

import numpy as np

from fitting.likelihood import Trial, fit_weights
from timespot.core.rows import unit
from timespot.core.spans import Span, iou
from timespot.search.by_example import spans
from timespot.search.by_example.confidence import Compared
from timespot.search.by_example.target import Advice, Shown, Target
from timespot.search.by_example.template import example_from
from timespot.search.zero_shot import bounds, method

TOO_SMALL_OR_EASY = {"fixed", "objects"}
"""These count for little in a fit."""
TRIALS_PER_SET = 120
PRIOR = 0.4
"""The standard deviation of a zero-shot weight; five times that for `change`, whose term is a cosine."""
EXAMPLE_PRIOR = 2.0


def changed(settings=None, values=()):
    """A context in which a module, or some frozen settings, have other values."""
    return mock.patch.dict({} if settings is None else vars(settings), values)


class Asked:
    """A set's sentences against their own videos, by zero-shot as it is now set."""

    def __init__(self, footage):
        self.footage, self.grounder = footage, method.ZeroShot(footage.library.encoder)
        self.videos = {name: self.grounder.prepare(rows) for name, rows in footage.features.items()}
        rng, count = np.random.default_rng(0), TRIALS_PER_SET // (4 if footage.name in TOO_SMALL_OR_EASY else 1)
        near = [trial for key in footage.truths if (trial := self._trial(*key, rng))]
        self.trials = [near[number] for number in np.resize(rng.permutation(len(near)), count)]

    def _trial(self, name, sentence, rng):
        """The spans around the best row of the truth. Long ones are many and alike, so a sample stands for them."""
        video, truths = self.videos[name], self.footage.truths[name, sentence]
        fits = self.grounder.fits(video, *self.grounder.text.embed([sentence]))
        true = np.concatenate([video.features.rows_in(span) for span in truths])
        peak = fits.argmax() if fits.argmax() in true else true[fits[true].argmax()]
        if peak != fits.argmax() and rng.random() > 0.25:  # bounds matter mostly where the peak is right
            return None
        rows, terms = bounds.span_terms(fits, video.changes, peak, range(len(fits)), video.features.stride)
        overlaps = np.max([iou(video.features.seconds(rows), truth) for truth in truths], axis=0)
        chances = np.minimum(1, np.maximum(10 / np.diff(rows)[:, 0], overlaps**4) ** 2 + terms["change"] ** 4)
        kept = rng.random(len(rows)) < chances
        return Trial(np.column_stack(list(terms.values()))[kept], overlaps[kept], -np.log(chances[kept]))

    def overlaps(self):
        def first(row):
            return self.grounder.ground(self.videos[row["video"]], self.grounder.text.embed([row["text"]]), 1)[0]

        return np.array([self.footage.iou(row, first(row).spans[0]) for row in self.footage.labels])


def fitted(asked, without=None):
    """`bounds.WEIGHTS` by name, with 0 for the term that it is `without`."""
    names = [name for name in vars(bounds.WEIGHTS) if name != without]
    columns = [list(vars(bounds.WEIGHTS)).index(name) for name in names]
    trials = [trial._replace(terms=trial.terms[:, columns]) for each in asked for trial in each.trials]
    weights = fit_weights(trials, np.array([PRIOR * (5 if name == "change" else 1) for name in names]))
    return dict.fromkeys(vars(bounds.WEIGHTS), 0.0) | dict(zip(names, weights.tolist(), strict=True))


def example_trials(features, labels, grounder=None, every=1):
    """Each label is sought by the same sentence's labels in up to three other videos."""
    usual, none = (
        np.mean([unit(own.rows).mean(0) for own in features.values()], 0),
        dict.fromkeys(vars(spans.WEIGHTS), 0),
    )
    for row in labels[::every]:
        if others := [each for each in labels if each["text"] == row["text"] and each["video"] != row["video"]][:3]:
            examples = {str(r): example_from(features[r["video"]], Span(r["start"], r["end"]), usual) for r in others}
            video = (grounder.prepare if grounder else method.Prepared)(features[row["video"]])
            terms, tables = Compared(Target(grounder, row["text"], Shown(usual, examples), Advice()), video).terms, []
            for name in none:  # the table is linear in the weights
                with changed(spans.WEIGHTS, none | {name: 1}):
                    tables.append(terms.table())
            starts, are_inside = np.arange(terms.count)[:, None], np.isfinite(tables[0])
            seconds = terms.seconds(np.stack(np.broadcast_arrays(starts, starts + terms.lengths), axis=-1))
            yield Trial(np.stack(tables, -1)[are_inside], iou(seconds[are_inside], (row["start"], row["end"])))


def fitted_to_examples(trials):
    """`spans.WEIGHTS` by name."""
    names = list(vars(spans.WEIGHTS))
    return dict(zip(names, fit_weights(trials, np.full(len(names), EXAMPLE_PRIOR)).tolist(), strict=True))
