"""What each rule of the search is worth, as the change in mIoU when it is switched off; and the fitted weights."""

import numpy as np

from fitting import held_out
from fitting.bounds import Asked, changed, fitted
from harness.bench import table
from harness.figures import percent
from harness.footage import as_notes, library_of, noted
from labels import step_lists
from timespot.search.by_example import spans, template
from timespot.search.steps import untaught
from timespot.search.zero_shot import bounds, method

ZERO_SHOT = {
    "Averaging over time": (method.SCORING, {"blur": 0.1}),
    "Averaging only within a shot": (method.SCORING, {"same_shot": 1e3}),
    "Removing what is generic in the query": (method.SCORING, {"generic": 0}),
    "A threshold from everyday sentences": (method, {"_bars": lambda rows, _: np.zeros(len(rows))}),
    "Averaging the thresholds": (method.SCORING, {"surroundings": 0}),
    "The plain cosine within a scene": (method.SCORING, {"same_scene": 2}),
    "The highest expected IoU, for the likeliest span": (bounds, {"safest": lambda own, odds: own[odds.argmax()]}),
    "A thing's end at a cut": (method.SCORING, {"cut": 2}),
}
BOUNDS = {
    "Bounds: the prior on the length": "unusual_length",
    "The summed fit": "fit",
    "The video's end": "cut_off",
    "The change in the picture": "change",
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
    "Discounting a long step's evidence": (untaught.UNTAUGHT, {"brief": np.inf}),
    "Pauses": (untaught.UNTAUGHT, {"idle_fit": -99, "idle_gap": 99}),
}


def changes(whole, without):
    """Cells from two {column: IoUs}. The last weighs every sentence alike."""
    differences = {column: np.subtract(without[column], whole[column]) for column in whole}
    cells = {column: f"{100 * own.mean():+z.1f}".replace("-", "−") for column, own in differences.items()}
    return (cells if len(cells) > 1 else {}) | {"All their sentences": percent(np.concatenate([*differences.values()]))}


def each_without(rules, measure):
    whole, rows = measure(), {}
    for name, change in rules.items():
        with changed(*change):
            rows[name] = changes(whole, measure())
    return whole, rows


@table("Zero-shot without")
def zero_shot_rules(bench):
    """The weights of the bounds are fitted again for every cell, to the other sets only."""

    def measure(without=None):
        asked, fits = list(map(Asked, bench.footages(*held_out.SETS))), {}
        for each in asked:
            with changed(bounds.WEIGHTS, fitted([other for other in asked if other is not each], without)):
                fits[each.footage.title] = each.overlaps()
        return fits

    whole, rows = each_without(ZERO_SHOT, measure)
    return rows | {name: changes(whole, measure(term)) for name, term in BOUNDS.items()}


@table("Notes in the kitchen without")
def note_rules(bench):
    """With the weights as they ship."""
    kitchen = bench.footage("kitchen")

    def measure():
        fits = []
        with library_of(kitchen) as library:
            for video in kitchen.durations:
                others = [row for row in kitchen.labels if row["video"] != video]
                asked = [r for r in kitchen.labels if r["video"] == video and r["text"] in {o["text"] for o in others}]
                with noted(library, as_notes(others)):
                    fits += [kitchen.first_iou(row, library) for row in asked]
        return {"Kitchen": fits}

    return each_without(NOTES, measure)[1]


@table("`steps` without")
def step_rules(bench):
    def measure():
        sets = bench.footages("glasses", "kitchen", "activities")
        return {f.title: step_lists.as_given(f.library.steps, step_lists.lists_of(f.labels)) for f in sets}

    return each_without(STEPS, measure)[1]


@table("Fitted to all the sets")
def weights(bench):
    """To be copied into the source after a change to what they weigh. The manual does not show this table."""
    (of_bounds, *others), (of_examples, of_likeness) = (
        held_out.by_set(bench)[None],
        held_out.by_kitchen_video(bench)[None],
    )
    fits = {"Bounds": of_bounds, "Bounds by examples": of_examples, "Likeness": of_likeness["WEIGHTS"]}
    return {name: {"Weights": str(fit)} for own in (fits, *others) for name, fit in own.items()}
