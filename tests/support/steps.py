"""A data set that any working method can learn: each word is a direction in the features while it lasts."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support.palette import OTHER_WORDS

WORDS = OTHER_WORDS[:6]


@dataclass(frozen=True)
class Steps:
    features: Path
    spans: Path
    points: Path
    settings: dict
    """Chooses the tiny text model."""


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_steps(folder, encoder, *, videos=16, seconds=(6, 13), words=6):
    rng = np.random.default_rng(0)
    directions, spans, points = rng.normal(size=(len(WORDS), 24)), [], []
    (folder / "features").mkdir()
    for number in range(videos):
        split = "train" if number < videos - 6 else "val" if number < videos - 3 else "test"
        order, lengths = rng.permutation(len(WORDS))[np.arange(words) % len(WORDS)], rng.integers(*seconds, words)
        rows = np.repeat(directions[order], lengths, axis=0)
        np.save(folder / "features" / f"v{number}.npy", (rows + 0.3 * rng.normal(size=rows.shape)).astype(np.float16))
        for word, end, length in zip(order, lengths.cumsum().tolist(), lengths.tolist(), strict=True):
            row = {
                "id": f"q{len(spans)}",
                "video": f"v{number}",
                "text": WORDS[word],
                "split": split,
                "duration": len(rows),
            }
            spans.append(row | {"start": end - length, "end": end})
            points.append(row | {"timestamp": end - length * rng.uniform(0.3, 0.7)} if split == "train" else spans[-1])
    files = write_lines(folder / "spans.jsonl", spans), write_lines(folder / "points.jsonl", points)
    return Steps(folder / "features", *files, {"data.sentences": encoder})
