"""Search by example on raw video: photos, moments pointed at, unwanted examples, and the vector index.

A snapshot stands in for a phone photo of a filmed scene: a label's middle frame, tilted, cropped, dimmed and saved as
JPEG. An absent example is one from another set.
"""

import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from footage_sets import open_sets, percent, print_table
from likeness import middle, snapshot
from notes import library_of
from timespot.core.spans import iou
from timespot.search.picture import retriever as picture

SETS = ["kitchen", "charades", "activities", "fixed", "reel", "objects"]
PER_SET = 40


def pointed(row):
    return row["video"], row["start"], row["end"]


def holds(moment, row):
    return Path(moment.video).stem == row["video"] and moment.start < row["end"] and row["start"] < moment.end


def drawn_examples(sets, library, work):
    """{kind: {set: [(label, example)]}}."""
    rng, examples = np.random.default_rng(0), defaultdict(lambda: defaultdict(list))
    for footage in sets:
        for number in rng.permutation(len(footage.labels))[:PER_SET]:
            row, file = footage.labels[number], work / f"{footage.name}-{number}.jpg"
            examples["Snapshot"][footage.name].append((row, snapshot(library, row, rng, file)))
            examples["Moment"][footage.name].append((row, pointed(row)))
    return examples


def own_and_absent(examples, library):
    rng, table = np.random.default_rng(0), defaultdict(dict)
    for kind, by_set in examples.items():
        for name, own in by_set.items():
            firsts = [library.search(like=example, video=row["video"], top=1)[0] for row, example in own]
            foreign = [example for other, theirs in by_set.items() if other != name for _, example in theirs]
            absent = [library.search(like=foreign[rng.integers(len(foreign))], video=r["video"])[0] for r, _ in own]
            cells = {
                "first in its own video": [holds(first, row) for first, (row, _) in zip(firsts, own, strict=True)],
                "a match there": [first.match for first in firsts],
                "absent, a match": [first.match for first in absent],
            }
            for measure, values in cells.items():
                table[f"{kind}: {measure}"][name] = f"{100 * np.mean(values):.0f}"
    print_table("%", table)


def through_the_index(examples, library):
    """The library is small, so its limit for an exact scan is lifted."""
    table, usual = {}, picture.LIMITS
    for kind, by_set in examples.items():
        asked = [example for own in by_set.values() for _, example in own[:10]]
        exact = [library.search(like=example, top=5) for example in asked]
        picture.LIMITS = picture.Limits(exact_seconds=0)
        indexed = [library.search(like=example, top=5) for example in asked]
        picture.LIMITS = usual
        kept = [
            [any(m.video == o.video and iou((m.start, m.end), (o.start, o.end)) > 0.5 for o in ours) for m in theirs]
            for theirs, ours in zip(exact, indexed, strict=True)
        ]
        table[kind] = {"The first": percent(np.array(kept)[:, 0]), "The first five": percent(np.mean(kept, axis=1))}
    print_table("% of an exact scan's moments that the vector index gives", table)


def same_step_elsewhere(kitchen):
    """Examples of a step come from the other videos. An unwanted one is the first answer, where that is wrong."""
    fits, matches = defaultdict(list), defaultdict(list)
    for video, text in product(kitchen.durations, dict.fromkeys(row["text"] for row in kitchen.labels)):
        others = [row for row in kitchen.labels if row["text"] == text and row["video"] != video]
        for example in others:
            ways = {
                "The sentence": {"sentence": text},
                "One frame": {"like": f"{example['video']}@{middle(example):.2f}"},
                "One frame and the sentence": {"sentence": text, "like": f"{example['video']}@{middle(example):.2f}"},
                "One moment": {"like": pointed(example)},
                "One moment and the sentence": {"sentence": text, "like": pointed(example)},
                "Every other video's moments": {"like": list(map(pointed, others))},
            }
            for name, way in ways.items():
                first, row = kitchen.library.search(video=video, top=1, **way)[0], {"video": video, "text": text}
                matches[name, (video, text) in kitchen.truths].append(first.match)
                if (video, text) in kitchen.truths:
                    fits[name].append(kitchen.iou(row, (first.start, first.end)))
                    if fits[name][-1] == 0:
                        first = kitchen.library.search(video=video, top=1, unlike=first, **way)[0]
                    fits[name, "unlike"].append(kitchen.iou(row, (first.start, first.end)))
    table = {
        name: {"mIoU": percent(fits[name]), "With a miss as unwanted": percent(fits[name, "unlike"])}
        | {"% match: present, absent": ", ".join(f"{100 * np.mean(matches[name, is_in]):.0f}" for is_in in (1, 0))}
        for name in ways
    }
    print_table(f"Kitchen, {len(fits['One moment'])} pairs", table)


def same_kind_of_thing(objects):
    """Photos in which one thing is large are the examples. Three are drawn, and the first other answer is judged."""
    rng, table = np.random.default_rng(0), defaultdict(lambda: defaultdict(list))
    for text in dict.fromkeys(row["text"] for row in objects.labels):
        rows = [row for row in objects.labels if row["text"] == text]
        large = [row for row in rows if not row["small"]]
        for _ in range(3 if 4 <= len(large) < 30 else 0):
            given = [large[number] for number in rng.permutation(len(large))[:3]]
            frames = [f"{row['video']}@{middle(row):.2f}" for row in given]
            for count, words in ((1, ""), (3, ""), (0, text), (1, text), (3, text)):
                found = objects.library.search(words, like=frames[:count], top=10)
                first = next(moment for moment in found if not any(holds(moment, row) for row in given))
                cells = table[f"{count}{' and its name' if words else ''}"]
                cells["Shows the thing"].append(any(holds(first, row) for row in rows))
                cells["A match"].append(first.match)
    print_table("Other photos, %", {name: {k: percent(v) for k, v in cells.items()} for name, cells in table.items()})


if __name__ == "__main__":
    every = {footage.name: footage for footage in open_sets(__doc__, SETS)}
    scenes = [footage for name, footage in every.items() if name != "objects"]
    if len(scenes) > 1:
        with library_of(*scenes) as joined, tempfile.TemporaryDirectory() as scratch:
            drawn = drawn_examples(scenes, joined, Path(scratch))
            own_and_absent(drawn, joined)
            through_the_index(drawn, joined)
    if "kitchen" in every:
        same_step_elsewhere(every["kitchen"])
    if "objects" in every:
        same_kind_of_thing(every["objects"])
