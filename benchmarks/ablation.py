"""What each rule of the search is worth: accuracy with that rule switched off, on kept features.

For zero-shot, the weights of the bounds are fitted again for every row and column, to the other sets only. The first
line gives those fitted to all the sets, which are the ones in use. The other tables go through `Library`.
"""

from collections import defaultdict
from unittest import mock

import numpy as np

import step_lists
from common import as_notes
from fitting import Trial, fit_weights
from footage_sets import open_sets, print_table
from notes import REWORDINGS, library_of, noted
from timespot.core.spans import iou
from timespot.search.by_example import spans, template
from timespot.search.steps import untaught
from timespot.search.zero_shot import bounds, method
from timespot.store.folder import LibraryFolder

SETS = ["glasses", "kitchen", "charades", "activities", "reel", "fixed", "objects"]
TOO_SMALL_OR_EASY = {"fixed", "objects"}
"""These are shown, but count for little in a fit and for nothing in a mean."""
TRIALS_PER_SET = 120
PRIOR = 0.4
"""The standard deviation of a weight; five times that for `change`, whose term is a cosine."""

ZERO_SHOT = {
    "Blurring over time": (method.SCORING, {"blur": 0.1}),
    "Blurring only within a shot": (method.SCORING, {"same_shot": 1e3}),
    "The plain cosine within a scene": (method.SCORING, {"same_scene": 2}),
    "A bar from everyday sentences": (method, {"_bars": lambda rows, _: np.zeros(len(rows))}),
    "Sharing the bar with the surroundings": (method.SCORING, {"surroundings": 0}),
    "Removing what is generic": (method.SCORING, {"generic": 0}),
    "A name ends at a cut": (method.SCORING, {"cut": 9}),
    "The highest expected IoU": (bounds, {"safest": lambda spans, log_odds: spans[log_odds.argmax()]}),
}
NOTES = {
    "Likeness to the examples": (spans.WEIGHTS, {"inside": 0, "long_inside": 0}),
    "What comes before and after": (spans.WEIGHTS, {"near": 0, "far": 0, "lasting": 0}),
    "The trend, and the change at a bound": (spans.WEIGHTS, {"trend": 0, "change": 0}),
    "The examples' length": (spans.WEIGHTS, {"length": 0, "unusual_length": 0}),
    "The sentence's own fit": (spans.WEIGHTS, {"sentence": 0}),
    "Whitening": (template.SHAPING, {"shrinkage": 1e6}),
}
STEPS = {
    "The change at a bound": (untaught.UNTAUGHT, {"change": 0}),
    "Discounting long steps": (untaught.UNTAUGHT, {"brief": np.inf}),
    "Pauses": (untaught.UNTAUGHT, {"idle_fit": -99, "idle_gap": 99}),
}


def changed(settings=None, values=()):
    """A context in which a module, or some frozen settings, have other values."""
    return mock.patch.dict({} if settings is None else vars(settings), values)


class Asked:
    """A set's sentences against their own videos, by zero-shot as it is now set."""

    def __init__(self, footage):
        folder, self.footage = LibraryFolder(footage.library.path), footage
        self.grounder = method.ZeroShot(folder.encoder)
        features = {name: folder.pictures.features(folder.videos.named(name)) for name in footage.durations}
        self.videos = {name: self.grounder.prepare(rows) for name, rows in features.items()}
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

    def miou(self):
        def first(row):
            return self.grounder.ground(self.videos[row["video"]], self.grounder.text.embed([row["text"]]), 1)[0]

        return np.mean([self.footage.iou(row, first(row).spans[0]) for row in self.footage.labels])


def fitted(asked, names):
    """Weights for the named terms, and 0 for the others."""
    columns = [list(vars(bounds.WEIGHTS)).index(name) for name in names]
    trials = [trial._replace(terms=trial.terms[:, columns]) for each in asked for trial in each.trials]
    weights = fit_weights(trials, np.array([PRIOR * (5 if name == "change" else 1) for name in names]))
    return dict.fromkeys(vars(bounds.WEIGHTS), 0.0) | dict(zip(names, weights.tolist(), strict=True))


def zero_shot(sets, without=None):
    asked, names, cells = list(map(Asked, sets)), [name for name in vars(bounds.WEIGHTS) if name != without], {}
    for each in asked:
        with changed(bounds.WEIGHTS, fitted([other for other in asked if other is not each], names)):
            cells[each.footage.name] = each.miou()
    return cells


def with_notes(kitchen, glasses):
    """Each kitchen video with the others' labels as notes; and half of the glasses' labels with the other half."""
    found = defaultdict(list)

    def ask(footage, library, column, row, text):
        (first,) = library.search(text, video=row["video"], top=1)
        found[column].append(footage.iou(row, (first.start, first.end)))

    with library_of(kitchen) as library:
        for video in kitchen.durations:
            others = [row for row in kitchen.labels if row["video"] != video]
            with noted(library, as_notes(others)):
                for row in kitchen.labels:
                    if row["video"] == video and any(row["text"] == other["text"] for other in others):
                        ask(kitchen, library, "kitchen", row, row["text"])
                        for text in REWORDINGS.get(row["text"], ())[2:]:
                            ask(kitchen, library, "reworded", row, text)
    with library_of(glasses) as library, noted(library, as_notes(glasses.labels[1::2])):
        for row in glasses.labels[::2]:
            ask(glasses, library, "glasses", row, row["text"])
    return {column: np.mean(values) for column, values in found.items()}


def with_steps(sets):
    return {f.name: np.mean(step_lists.as_given(f.library.steps, step_lists.lists_of(f.labels))) for f in sets}


def show(title, rules, measure, more=()):
    rows = {}
    for name, change in {"Nothing": (), **rules}.items():
        with changed(*change):
            rows[name] = measure()
    rows |= dict(more)
    for cells in rows.values():
        cells["mean"] = np.mean([value for name, value in cells.items() if name not in TOO_SMALL_OR_EASY])
    print_table(title, {name: {k: f"{100 * v:.1f}" for k, v in cells.items()} for name, cells in rows.items()})


if __name__ == "__main__":
    every = {footage.name: footage for footage in open_sets(__doc__, SETS)}
    sets = list(every.values())
    print(fitted(list(map(Asked, sets)), list(vars(bounds.WEIGHTS))), flush=True)
    terms = ((f"Bounds: {name}", zero_shot(sets, name)) for name in list(vars(bounds.WEIGHTS)))
    show("Zero-shot mIoU without", ZERO_SHOT, lambda: zero_shot(sets), terms)
    show("mIoU with notes, without", NOTES, lambda: with_notes(every["kitchen"], every["glasses"]))
    listed = [every[name] for name in ("glasses", "kitchen", "activities")]
    show("mIoU of steps without", STEPS, lambda: with_steps(listed))
