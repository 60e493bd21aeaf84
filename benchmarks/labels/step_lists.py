"""Lists of steps made from labels, spoiled in the ways that real lists are, and scored through `Library.steps`."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from timespot.core.spans import iou


def lists_of(labels, least=3, nested=False):
    """{video: its labels in order}. Unless `nested`, one that lies mostly inside the one before is left out."""
    lists = defaultdict(list)
    for row in sorted(labels, key=lambda row: row["start"]):
        rows = lists[row["video"]]
        if nested or not rows or rows[-1]["end"] < (row["start"] + row["end"]) / 2:
            rows.append(row)
    return {video: rows for video, rows in lists.items() if len(rows) >= least}


def fits(rows, steps):
    """Each step's IoU with its own label. A skipped step has 0."""
    pairs = zip(rows, steps, strict=True)
    return [0 if s.start is None else float(iou((s.start, s.end), (r["start"], r["end"]))) for r, s in pairs]


def as_given(place, lists):
    """IoUs. `place` takes a video and sentences."""
    return [fit for video, rows in lists.items() for fit in fits(rows, place(video, [row["text"] for row in rows]))]


def equal_parts(lists, durations):
    parts = {video: pairwise(np.linspace(0, durations[video], len(rows) + 1)) for video, rows in lists.items()}
    return [float(iou(next(parts[video]), (row["start"], row["end"]))) for video in lists for row in lists[video]]


def swapped(place, lists, apart, every=1):
    """IoUs of the two steps that changed places, and of the others."""
    moved, others = [], []
    for video, rows in lists.items():
        for first in range(0, len(rows) - apart, every):
            listed, second = list(rows), first + apart
            listed[first], listed[second] = rows[second], rows[first]
            for number, fit in enumerate(as_given(place, {video: listed})):
                (moved if number in (first, second) else others).append(fit)
    return moved, others
