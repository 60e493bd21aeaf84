"""What teaching on one half of a long video costs on the sentences of the other half.

FEATURES is what `extract` wrote for the video. Timestamps are simulated: a span's centre, plus noise of 0.35 lengths.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import timespot
from common import read_lines, write_lines

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("features", type=Path)
    arguments = parser.parse_args()
    rows, rng = read_lines(arguments.labels), np.random.default_rng(0)
    halves = {"taught half": rows[: len(rows) // 2], "other half": rows[len(rows) // 2 :]}
    notes = []
    for row in halves["taught half"]:
        timestamp = rng.normal((row["start"] + row["end"]) / 2, 0.35 * (row["end"] - row["start"]))
        notes.append({"video": row["video"], "text": row["text"], "timestamp": max(0, timestamp)})
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        library, start = timespot.Library(work / "library"), time.process_time()
        library.index(arguments.features)
        lesson = timespot.teach(write_lines(work / "notes.jsonl", notes), work / "model", library=library)
        print(lesson.summary, f"({time.process_time() - start:.0f} s of CPU)")
        for half, asked in halves.items():
            for name, model in (("zero-shot", "zero-shot"), ("taught", lesson.model)):
                labels = write_lines(work / "labels.jsonl", asked)
                timespot.predict(model, labels, work / "p.jsonl", features=arguments.features)
                print(f"{half}, {name}: mIoU {timespot.evaluate(work / 'p.jsonl', labels).metrics['mIoU']:.1f}")
