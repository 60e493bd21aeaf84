"""Checks `evaluate`'s intervals against SciPy's bootstrap and by simulation, and times it on 70,000 queries.

GOLDEN holds QVHighlights' highlight_val_release.jsonl and Moment-DETR's sample_val_preds.jsonl.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats

import timespot
from common import read_lines, write_lines
from timespot.core.spans import iou
from timespot.research.evaluation.bootstrap import intervals

TRIALS = 1000


def against_scipy(golden, scratch):
    """The second run ends each span a second later. The queries are dealt into videos of unequal sizes."""
    labels, first = read_lines(golden / "highlight_val_release.jsonl"), read_lines(golden / "sample_val_preds.jsonl")
    spans = {row["qid"]: np.array(row["pred_relevant_windows"][:1]) for row in first}
    runs = [[spans[row["qid"]] + [0, later, 0] for row in labels] for later in (0, 1)]
    fits = np.array(
        [[iou(s[:, :2], row["relevant_windows"]).max() for s, row in zip(run, labels, strict=True)] for run in runs]
    )
    files = [
        write_lines(
            scratch / f"{n}.jsonl", [{"id": r["qid"], "moments": s.tolist()} for r, s in zip(labels, run, strict=True)]
        )
        for n, run in enumerate(runs)
    ]
    for count in (15, 100, 1000):
        videos = (count * np.linspace(0, 1, len(labels), endpoint=False) ** 1.2).astype(int)
        dealt = [row | {"vid": f"v{video}"} for row, video in zip(labels, videos, strict=True)]
        one, other = timespot.evaluate_many(files, write_lines(scratch / "labels.jsonl", dealt))
        level = 1 - 2 * stats.norm.cdf(np.sqrt(count / (count - 1)) * stats.t.ppf(0.025, count - 1))
        for name, ours, values in (
            ("mIoU", one.intervals, fits[0]),
            ("its difference", other.difference_intervals, fits[1] - fits[0]),
        ):
            theirs = stats.bootstrap(
                (np.bincount(videos, 100 * values), np.bincount(videos)),
                lambda sums, sizes, axis: sums.sum(axis) / sizes.sum(axis),
                paired=True,
                method="percentile",
                confidence_level=level,
                rng=1,
            ).confidence_interval
            gap = np.abs(np.subtract(ours["mIoU"], theirs)).max() / (theirs.high - theirs.low)
            print(f"{count} videos, {name}: {np.round(ours['mIoU'], 3)}, SciPy {np.round(theirs, 3)}; {gap:.1%} apart")


def coverage(count, recall, rng):
    """Videos differ in size and in difficulty. An equally good second run answers a fifth of the queries anew."""
    held = np.zeros(3)
    for _ in range(TRIALS // 10):
        videos = np.repeat(np.arange(count), np.ceil(rng.lognormal(2.3, 0.6, count)).astype(int))
        chances = rng.beta(6 * recall, 6 * (1 - recall), (count, 10))[videos]
        first, anew = (rng.random(chances.shape) < chances for _ in range(2))
        gains = np.where(rng.random(chances.shape) < 0.2, anew.astype(float) - first, 0)
        bounds = intervals(np.column_stack([first, gains]), videos, int(rng.integers(1 << 30))).reshape(2, 10, 2)
        held[:2] += [
            ((low <= true) & (true <= high)).sum() for (low, high), true in zip(bounds.mT, (recall, 0), strict=True)
        ]
        held[2] += (abs(first.mean(0) - recall) <= 1.96 * stats.sem(first)).sum()
    metric, difference, naive = 100 * held / TRIALS
    print(f"{count} videos, recall {recall:.0%}: {metric:.0f}%, difference {difference:.0f}%; by queries {naive:.0f}%")


def speed(scratch, rng, queries=70_000):
    ends = rng.uniform(1, 60, queries).round(1).tolist()
    answers = [{"id": n, "moments": [[0, rank + end / 2, 0.5] for rank in range(10)]} for n, end in enumerate(ends)]
    files = [write_lines(scratch / "p.jsonl", answers)] * 2
    for videos in (112, 5000):
        said = [{"id": n, "video": f"v{n % videos}", "text": "word " * (1 + n % 19)} for n in range(queries)]
        labels = write_lines(scratch / "a.jsonl", [r | {"start": 0, "end": e} for r, e in zip(said, ends, strict=True)])
        began = time.process_time()
        timespot.evaluate_many(files, labels, protocol="mad")
        print(f"Two files of {queries} queries in {videos} videos: {time.process_time() - began:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("golden", type=Path)
    golden, rng = parser.parse_args().golden, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        against_scipy(golden, Path(scratch))
        for recall in (0.3, 0.05):
            for count in (10, 30, 100, 300):
                coverage(count, recall, rng)
        speed(Path(scratch), rng)
