"""Figures to hold against the official evaluators and the CliMer paper's random baseline.

GOLDEN holds QVHighlights' highlight_val_release.jsonl, Moment-DETR's sample_val_preds.jsonl, and CliMer's
EPIC_test.csv and EPIC_metadata.csv.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import timespot
from common import read_lines, write_lines
from timespot.datasets.annotations import read_annotations
from timespot.grounders.chance import Chance
from timespot.timeline.rows import Features
from timespot.timeline.spans import iou


def show(name, metrics):
    print(name, {key: round(value, 2) for key, value in metrics.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("golden", type=Path)
    folder = parser.parse_args().golden
    labels, predictions = folder / "highlight_val_release.jsonl", folder / "sample_val_preds.jsonl"
    scores = timespot.evaluate(predictions, labels, protocol="qvhighlights")
    show("qvhighlights", scores.metrics)
    for name, group in scores.groups.items():
        show(name, {key: group[key] for key in ("queries", "R1@0.5", "R1@0.7", "mAP@0.5", "mAP@0.75", "mAP")})
    with tempfile.TemporaryDirectory() as scratch:
        firsts = [row | {"relevant_windows": row["relevant_windows"][:1]} for row in read_lines(labels)]
        show(
            "ego4d, first windows",
            timespot.evaluate(predictions, write_lines(Path(scratch, "a.jsonl"), firsts)).metrics,
        )
    queries = read_annotations(folder / "EPIC_test.csv", clamp=False).queries
    for sort in (False, True):
        chance, fits = Chance(sort=sort, seed=0), []
        for query in queries:
            video = chance.prepare(Features(np.empty((1, 0)), 16 / 30, query.duration))
            fits.append(iou(chance.ground(video, [None], 2000)[0].spans, query.spans[0]))
        print(
            f"random on EPIC, 2,000 runs, {sort=}:",
            [f"{100 * np.mean(np.array(fits) > t):.3f}" for t in (0.1, 0.3, 0.5)],
        )
