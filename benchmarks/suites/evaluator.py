"""`evaluate`: its metrics against the official evaluators' output, and its intervals in simulation."""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy import stats

import timespot
from harness.bench import table
from harness.footage import read_lines, write_lines
from timespot.core.rows import Features
from timespot.core.spans import iou
from timespot.research.datasets.annotations import read_annotations
from timespot.research.evaluation.bootstrap import intervals
from timespot.search.chance import Chance

QVHIGHLIGHTS_METRICS = "R1@0.5", "R1@0.7", "mAP@0.5", "mAP@0.75", "mAP"
QVHIGHLIGHTS = {  # from Moment-DETR's evaluator
    "all": (53.94, 34.84, 54.96, 31.01, 32.20),
    "short": (7.69, 2.33, 9.38, 1.99, 3.28),
    "middle": (50.26, 31.24, 58.81, 30.51, 32.30),
    "long": (56.10, 40.24, 64.08, 40.56, 41.11),
}
EGO4D = {  # from the Ego4D NLQ evaluator
    "R1@0.3": 55.6129,
    "R3@0.3": 74.3871,
    "R5@0.3": 79.5484,
    "R1@0.5": 44.0645,
    "R3@0.5": 57.6774,
    "R5@0.5": 61.1613,
    "mIoU": 41.7469,
}
RANDOM_ON_EPIC = {  # R1 by IoU threshold over 2,000 runs: of CliMer's rule, and of the same with its draws sorted
    False: {0.1: 0.818, 0.3: 0.144, 0.5: 0.041},
    True: {0.1: 1.640, 0.3: 0.292, 0.5: 0.081},
}


def beside(found, expected, tolerance=0.006):
    """The run fails if any figure differs."""
    if (gap := max(abs(found[key] - value) for key, value in expected.items())) > tolerance:
        raise SystemExit(f"We score {found}, where the reference has {expected}.")
    first = next(iter(expected))
    both = {"Ours": f"{found[first]:.2f}", "The reference": f"{expected[first]:.2f}"}
    return {"First metric": first} | both | {"Metrics compared": len(expected), "Largest difference": gap}


@table("Against the official evaluators")
def official_metrics(bench):
    folder, rows = bench.needed("golden"), {}
    labels, predictions = folder / "highlight_val_release.jsonl", folder / "sample_val_preds.jsonl"
    scores = timespot.evaluate(predictions, labels, protocol="qvhighlights")
    for name, expected in QVHIGHLIGHTS.items():
        group = scores.metrics if name == "all" else next(g for key, g in scores.groups.items() if name in key)
        rows[f"QVHighlights, {name} moments"] = beside(group, dict(zip(QVHIGHLIGHTS_METRICS, expected, strict=True)))
    firsts = [row | {"relevant_windows": row["relevant_windows"][:1]} for row in read_lines(labels)]
    found = timespot.evaluate(predictions, write_lines(bench.work / "firsts.jsonl", firsts)).metrics
    rows["Ego4D's rules, on each query's first window"] = beside(found, EGO4D)
    queries = read_annotations(folder / "EPIC_test.csv", clamp=False).queries
    for sort, expected in RANDOM_ON_EPIC.items():
        chance, fits = Chance(sort=sort, seed=0), []
        for query in queries:
            video = chance.prepare(Features(np.empty((1, 0)), 16 / 30, query.duration))
            fits.append(iou(chance.ground(video, [None], 2000)[0].spans, query.spans[0]))
        found = {f"R1@{least}": 100 * np.mean(np.array(fits) > least) for least in expected}
        name = f"`random{'' if sort else '-unsorted'}` on CliMer's EPIC-KITCHENS test"
        rows[name] = beside(found, dict(zip(found, expected.values(), strict=True)), tolerance=0.02)
    return rows


def coverage(count, recall, rng):
    """Of 1,000 test sets, whose videos differ in size and difficulty. An equally good run answers a fifth anew."""
    held = np.zeros(3)
    for _ in range(100):
        videos = np.repeat(np.arange(count), np.ceil(rng.lognormal(2.3, 0.6, count)).astype(int))
        chances = rng.beta(6 * recall, 6 * (1 - recall), (count, 10))[videos]
        first, anew = (rng.random(chances.shape) < chances for _ in range(2))
        gains = np.where(rng.random(chances.shape) < 0.2, anew.astype(float) - first, 0)
        bounds = intervals(np.column_stack([first, gains]), videos, int(rng.integers(1 << 30))).reshape(2, 10, 2)
        pairs = zip(bounds.mT, (recall, 0), strict=True)
        held[:2] += [((low <= true) & (true <= high)).sum() for (low, high), true in pairs]
        held[2] += (abs(first.mean(0) - recall) <= 1.96 * stats.sem(first)).sum()
    return [round(each / 10) for each in held]


@table("% of 95% intervals that hold the truth")
def interval_coverage(bench):
    rows, rng = defaultdict(dict), np.random.default_rng(0)
    for recall, count in product((0.3, 0.05), (10, 30, 100, 300)):
        ways = "", ": the difference of two runs", ", if queries were taken as independent"
        for way, held in zip(ways, coverage(count, recall, rng), strict=True):
            rows[f"A recall of {recall:.0%}{way}"][f"{count} videos"] = held
    return rows
