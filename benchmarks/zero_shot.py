"""Zero-shot accuracy on raw video, beside two naive rules, and how well `match` rejects absent sentences.

SET is a folder of videos and their labels.jsonl. Features are kept in WORK, so only the first run is slow.
"""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np

import timespot
from common import read_lines, write_lines
from timespot.datasets.annotations import read_annotations
from timespot.datasets.features import FeatureStore
from timespot.encoders import accelerated
from timespot.encoders.text import tower
from timespot.timeline.spans import iou, min_max, runs


def without_int8_instructions():
    """Has the default choose as it would on an older processor."""
    report = accelerated.report
    return mock.patch.object(accelerated, "report", lambda *a: report(*a) and report(*a) | {"int8_instructions": False})


def naive_rules(labels, features, work):
    store, queries = FeatureStore(features), read_annotations(labels).queries
    rows = {"run around the peak": [], "9 s at the peak": []}
    for query, vector in zip(queries, tower(store.encoder).remembered_vectors([q.text for q in queries]), strict=True):
        video = store.features(query)
        similarity = video.rows.astype(np.float32) @ vector
        peak = similarity.argmax()
        run = next(run for run in runs(min_max(similarity) > 0.6) if run[0] <= peak < run[1])
        for found, edges in zip(rows.values(), (run, peak + 0.5 + np.array([-4.5, 4.5]) / video.stride), strict=True):
            found.append({"id": query.id, "moments": [video.seconds(edges).tolist()]})
    return {name: write_lines(work / f"{name}.jsonl", found) for name, found in rows.items()}


def matching(labels, predictions, elsewhere, features, work):
    truths = read_lines(labels)
    firsts = np.array([row["moments"][0] for row in read_lines(predictions)])
    hits = firsts[iou(firsts[:, :2], [(row["start"], row["end"]) for row in truths]) > 0.3, 2]
    asked = [{"video": truths[0]["video"], "text": row["text"]} for row in read_lines(elsewhere)]
    timespot.predict(
        "zero-shot", write_lines(work / "absent.jsonl", asked), work / "no.jsonl", features=features, top=1
    )
    absent = np.array([row["moments"][0][2] for row in read_lines(work / "no.jsonl")])
    print(
        f"match keeps {np.mean(hits >= 0.5):.0%} of {len(hits)} correct hits and rejects {np.mean(absent < 0.5):.0%} "
        f"of {len(absent)} sentences from {elsewhere}; AUC {np.mean(hits[:, None] > absent):.2f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--precision", choices=["auto", "int8", "blended", "half", "fp32"], default="auto")
    parser.add_argument("--absent", type=Path, nargs="*", default=[], help="labels of other footage")
    arguments = parser.parse_args()
    labels, work = arguments.set / "labels.jsonl", arguments.work / f"{arguments.set.name}-{arguments.precision}"
    features, ours = work / "features", work / "zero-shot.jsonl"
    if arguments.precision == "blended":
        with without_int8_instructions():
            timespot.extract(arguments.set, features)
    else:
        timespot.extract(arguments.set, features, precision=arguments.precision)
    timespot.predict("zero-shot", labels, ours, features=features)
    for name, predictions in {"zero-shot": ours, **naive_rules(labels, features, work)}.items():
        scores = timespot.evaluate(predictions, labels)
        print(
            f"{name:22}",
            *(f"{k} {scores.metrics[k]:.1f} " for k in ("mIoU", "R1@0.3", "R1@0.5", "R3@0.3")),
            scores.queries,
        )
    for elsewhere in arguments.absent:
        matching(labels, ours, elsewhere, features, work)
