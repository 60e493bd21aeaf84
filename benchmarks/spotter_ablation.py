"""Switch off each of Spotter's options in turn, on CaptainCook4D's val split. A finished run in WORK is not repeated.

DATA holds features/, spans.jsonl, points.jsonl and absent.jsonl. Only the public API is used, so PYTHONPATH may name
the source of 0.2.0, the last release with a switch for every part. Give each release its own WORK.
"""

import argparse
import json
import re
import time
from pathlib import Path

import numpy as np

import timespot

SMALL = {"depths": [1], "epochs": 12, "validate_every": 12}
"""One network for a third of the epochs. Only the last is validated, so val does not choose among epochs."""
CHANGES = {
    "spans": [
        {"likeness": 0},
        {"stretch": 0},
        {"order": 0},
        {"absent": False},
        {"position": False},
        {"edges": False},
        {"centre": 0},
        {"shift": 0},
        {"gaps": 0},
        {"dropout": 0},
        {"depths": [1, 1, 3]},
    ],
    "points": [{"likeness": 0}, {"refine": 0}, {"align": 0}],
}


def first_scores(predictions):
    return np.array([json.loads(line)["moments"][0][2] for line in predictions.read_text().splitlines()])


def measure(data, work, labels, settings, seed, splits):
    """By split: R1@0.5, mIoU, and the AUC with which the first score tells present steps from skipped ones."""
    folder = work / re.sub(r"[^\w.]+", "-", f"{labels} {settings} {seed}")
    if not (folder / "figures.json").exists():
        began, features, figures = time.process_time(), data / "features", {}
        model = timespot.train(
            "spotter", data / f"{labels}.jsonl", features, folder, stride=1, seed=seed, settings=settings
        )
        for split in splits:
            present, absent = folder / f"{split}.jsonl", folder / f"{split}-absent.jsonl"
            for queries, out in (("spans.jsonl", present), ("absent.jsonl", absent)):
                timespot.predict(model, data / queries, out, features=features, stride=1, split=split)
            metrics = timespot.evaluate(present, data / "spans.jsonl", split=split).metrics
            auc = 100 * np.mean(first_scores(present)[:, None] > first_scores(absent))
            figures[split] = [metrics["R1@0.5"], metrics["mIoU"], auc]
        (folder / "figures.json").write_text(json.dumps(figures))
        print(folder.name, figures, f"{time.process_time() - began:.0f} s of CPU", flush=True)
    return json.loads((folder / "figures.json").read_text())


def print_table(rows):
    """Each row has (seeds, 3) figures. The cells give their mean and their range."""
    print("| | R1@0.5 | mIoU | AUC |\n|---|---|---|---|")
    for name, figures in rows.items():
        cells = (f"{column.mean():.1f} ({column.min():.1f} to {column.max():.1f})" for column in np.array(figures).T)
        print("|", " | ".join([name, *cells]), "|")


def options(data, work, seeds):
    """The small model's figures, and each switch's change to those of the same seed."""
    rows = {}
    for seed in range(seeds):
        for labels, switches in CHANGES.items():
            whole = measure(data, work, labels, SMALL, seed, ["val"])["val"]
            rows.setdefault(f"From {labels}", []).append(whole)
            for switch in switches:
                without = measure(data, work, labels, SMALL | switch, seed, ["val"])["val"]
                rows.setdefault(f"{labels} {json.dumps(switch)}", []).append(np.subtract(without, whole))
    print_table(rows)


def recipe(data, work, seeds):
    """The recipe as it ships, on val and on test."""
    rows = {}
    for seed in range(seeds):
        for labels in CHANGES:
            for split, figures in measure(data, work, labels, {}, seed, ["val", "test"]).items():
                rows.setdefault(f"From {labels}, {split}", []).append(figures)
    print_table(rows)


if __name__ == "__main__":
    suites = {"options": options, "recipe": recipe}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    suites[arguments.suite](arguments.data, arguments.work, arguments.seeds)
