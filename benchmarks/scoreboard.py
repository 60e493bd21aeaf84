"""Untaught accuracy on raw video, through `Library.search`, beside chance and naive rules on the same features.

To score another release, put its `src` first on PYTHONPATH.
"""

from collections import defaultdict

import numpy as np

from footage_sets import open_sets, percent, print_table
from timespot.core.spans import runs

SETS = ["glasses", "kitchen", "charades", "activities", "fixed", "reel", "talk", "objects"]


def level(cosines, share):
    """That share of the way from the lower quartile to the peak."""
    floor = np.quantile(cosines, 0.25)
    return floor + share * (cosines.max() - floor)


def fixed_window(cosines):
    return cosines.argmax() + 0.5 + np.array([-4.5, 4.5])


def run_around_peak(cosines):
    return next(run for run in runs(cosines >= level(cosines, 0.6)) if run[0] <= cosines.argmax() < run[1])


def greatest_sum(cosines, share):
    sums = np.append(0, np.cumsum(cosines - level(cosines, share)))
    stop = 1 + (sums[1:] - np.minimum.accumulate(sums[:-1])).argmax()
    return sums[:stop].argmin(), stop


NAIVE_RULES = {
    "9 s at the peak": fixed_window,
    "Run above 0.6": run_around_peak,
    "Greatest sum above 0.5": lambda cosines: greatest_sum(cosines, 0.5),
    "Greatest sum above 0.7": lambda cosines: greatest_sum(cosines, 0.7),
}


def first_moment(footage, row):
    return footage.library.search(row["text"], video=row["video"], top=1)[0]


def bounds(footage, firsts):
    """IoUs by method. The naive rules take one row as one second, as the default encoder has it."""
    fits, rng = defaultdict(list), np.random.default_rng(0)
    for row, first in zip(footage.labels, firsts, strict=True):
        duration, cosines = footage.durations[row["video"]], footage.cosines(row)
        fits["timespot"].append(footage.iou(row, (first.start, first.end)))
        for name, rule in NAIVE_RULES.items():
            fits[name].append(footage.iou(row, np.clip(rule(cosines), 0, duration)))
        fits["Random span"].append(np.mean([footage.iou(row, s) for s in np.sort(rng.uniform(0, duration, (50, 2)))]))
    return fits


def photo_recall(footage, scores_of):
    """The share of labels with fewer than five wrong photos ranked above, or level with, their own."""
    length = footage.labels[0]["end"] - footage.labels[0]["start"]
    middles = np.arange(length / 2, footage.durations[footage.labels[0]["video"]], length)
    hits = defaultdict(list)
    for text in dict.fromkeys(row["text"] for row in footage.labels):
        rows = [row for row in footage.labels if row["text"] == text]
        scores = scores_of(rows[0], middles)
        right = [round(row["start"] / length) for row in rows]
        for row, photo in zip(rows, right, strict=True):
            hits["Small" if row["small"] else "Large"].append((np.delete(scores, right) >= scores[photo]).sum() < 5)
    return {f"{size} ({len(hits[size])})": percent(hits[size]) for size in ("Small", "Large")}


def photo_ranks(moments, middles):
    """For each photo, minus the rank of the first moment that holds its middle."""
    scores = np.full(len(middles), -np.inf)
    for rank, moment in enumerate(moments):
        scores[(moment.start <= middles) & (middles < moment.end) & np.isinf(scores)] = -rank
    return scores


def objects(footage):
    methods = {
        "timespot": lambda row, middles: photo_ranks(footage.library.search(row["text"], top=len(middles)), middles),
        "Raw cosine": lambda row, middles: footage.cosines(row)[middles.astype(int)],
    }
    print_table("Objects in the first five", {name: photo_recall(footage, of) for name, of in methods.items()})


if __name__ == "__main__":
    every, table = open_sets(__doc__, SETS), defaultdict(dict)
    for footage in (footage for footage in every if footage.name != "objects"):
        firsts = [first_moment(footage, row) for row in footage.labels]
        fits, column = bounds(footage, firsts), f"{footage.name} ({len(firsts)})"
        for method, values in fits.items():
            table[method][column] = percent(values)
        lengths = [first.end - first.start for first in firsts], [row["end"] - row["start"] for row in footage.labels]
        table["Median seconds, ours / true"][column] = " / ".join(f"{np.median(each):.1f}" for each in lengths)
    print_table("mIoU ± standard error", table)
    for footage in (footage for footage in every if footage.name == "objects"):
        objects(footage)
