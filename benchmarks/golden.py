"""Checks our metrics against the official evaluators' output, and fails if any differs.

GOLDEN holds QVHighlights' highlight_val_release.jsonl, Moment-DETR's sample_val_preds.jsonl, and CliMer's
EPIC_test.csv and EPIC_metadata.csv.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import timespot
from common import read_lines, write_lines
from timespot.core.rows import Features
from timespot.core.spans import iou
from timespot.research.datasets.annotations import read_annotations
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


def agrees(name, found, expected, tolerance=0.006):
    """Prints each figure beside the one that it should equal."""
    close = {key: abs(found[key] - value) <= tolerance for key, value in expected.items()}
    for key, value in expected.items():
        print(f"{name}, {key}: {found[key]:.3f}, expected {value}", "" if close[key] else "DIFFERS")
    return all(close.values())


def evaluators(folder):
    labels, predictions = folder / "highlight_val_release.jsonl", folder / "sample_val_preds.jsonl"
    scores = timespot.evaluate(predictions, labels, protocol="qvhighlights")
    for name, expected in QVHIGHLIGHTS.items():
        group = scores.metrics if name == "all" else next(g for key, g in scores.groups.items() if name in key)
        yield agrees(f"QVHighlights, {name}", group, dict(zip(QVHIGHLIGHTS_METRICS, expected, strict=True)))
    with tempfile.TemporaryDirectory() as scratch:
        firsts = [row | {"relevant_windows": row["relevant_windows"][:1]} for row in read_lines(labels)]
        found = timespot.evaluate(predictions, write_lines(Path(scratch, "a.jsonl"), firsts)).metrics
    yield agrees("Ego4D rules, first windows", found, EGO4D)


def random_baseline(folder):
    queries = read_annotations(folder / "EPIC_test.csv", clamp=False).queries
    for sort, expected in RANDOM_ON_EPIC.items():
        chance, fits = Chance(sort=sort, seed=0), []
        for query in queries:
            video = chance.prepare(Features(np.empty((1, 0)), 16 / 30, query.duration))
            fits.append(iou(chance.ground(video, [None], 2000)[0].spans, query.spans[0]))
        found = {threshold: 100 * np.mean(np.array(fits) > threshold) for threshold in expected}
        yield agrees(f"Random on EPIC, {sort=}", found, expected, tolerance=0.02)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("golden", type=Path)
    folder = parser.parse_args().golden
    if not all([*evaluators(folder), *random_baseline(folder)]):
        raise SystemExit("Some figures differ.")
