"""Time and memory at the usual size of each input and at ten times that. Both should grow no faster than it."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import timespot
from common import seconds, write_lines
from timespot.datasets.notes import read_notes
from timespot.encoders.spec import DEFAULT_ENCODER
from timespot.grounders.zero_shot.method import zero_shot
from timespot.timeline.rows import Features


def scoring(folder, count):
    labels = [{"id": n, "video": f"v{n // 20}", "text": f"step {n}", "start": 1, "end": 5} for n in range(count)]
    answers = [{"id": n, "moments": [[0, 4, 0.5]] * 5} for n in range(count)]
    return partial(timespot.evaluate, write_lines(folder / "p.jsonl", answers), write_lines(folder / "a.jsonl", labels))


def notes(folder, count):
    (folder / "n.csv").write_text("video;time;text\n" + "".join(f"v;{n};step {n}\n" for n in range(count)))
    return partial(read_notes, folder / "n.csv")


def grounding(folder, count):
    grounder, rows = zero_shot(DEFAULT_ENCODER), np.random.default_rng(0).standard_normal((count, 768), "f")
    texts = grounder.text.embed(["a dog"])
    return lambda: grounder.answer(grounder.prepare(Features(rows, 1, count)), texts, 5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for prepare, usual in ((scoring, 2000), (notes, 2000), (grounding, 3600)):
            for count in (usual, 10 * usual):
                work = prepare(Path(scratch), count)
                tracemalloc.start()
                work()
                _, peak = tracemalloc.get_traced_memory()
                tracemalloc.stop()
                print(f"{prepare.__name__}, {count:,} rows: {seconds(work):.2f} s, {peak / 1e6:.0f} MB")
