"""What an encoder gives notes and examples on the kitchen set, and what it costs. Its features are kept in WORK.

Each video is searched with the other three's labels as notes, or with one of their moments as the example.
"""

import argparse
import json
import logging
import re
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

import timespot
from common import as_notes, read_lines
from footage_sets import percent, print_table
from notes import TIMESTAMP_DRAWS, noted
from timespot.core.spans import iou


def library_with(encoder, stride, videos, work):
    """And the seconds of CPU that a second of video took."""
    folder = work / re.sub(r"\W+", "-", f"{encoder} {stride or ''}".strip())
    if not (record := folder / "cost.json").exists():
        start = time.process_time()
        timespot.extract(videos, folder / "features", encoder=encoder, stride=stride and float(stride))
        record.write_text(json.dumps(time.process_time() - start))
    (library := timespot.Library(folder / "library")).index(folder / "features")
    return library, json.loads(record.read_text()) / sum(video.duration for video in library.videos())


def measured(library, labels):
    truths, fits, matches = defaultdict(list), defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for row in labels:
        truths[row["video"], row["text"]].append((row["start"], row["end"]))

    def ask(way, video, text, *sentence, **like):
        first = library.search(*sentence, video=video, top=1, **like)[0]
        matches[way, (video, text) in truths].append(first.match)
        if (video, text) in truths:
            fits[way][video, text, str(like)].append(float(iou((first.start, first.end), truths[video, text]).max()))

    for video, draw in product({row["video"]: None for row in labels}, range(-1, TIMESTAMP_DRAWS)):
        others, way = [row for row in labels if row["video"] != video], "Notes" if draw < 0 else "Timestamps"
        with noted(library, as_notes(others, None if draw < 0 else np.random.default_rng(draw))):
            for text in dict.fromkeys(row["text"] for row in others):
                ask(way, video, text, text)
        for row in others if draw < 0 else ():
            ask("--like", video, row["text"], like=(row["video"], row["start"], row["end"]))
    means = {way: list(map(np.mean, own.values())) for way, own in fits.items()}  # over the draws
    cells = {f"{way}: mIoU": f"{percent(own)} ({len(own)})" for way, own in means.items()}
    shares = {way: [f"{100 * np.mean(matches[way, is_in]):.0f}" for is_in in (True, False)] for way in fits}
    return cells | {f"{way}: % match, present and absent": ", ".join(own) for way, own in shares.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("encoders", nargs="+", metavar="ENCODER[@STRIDE]")
    arguments, table = parser.parse_args(), defaultdict(dict)
    logging.getLogger("timespot").setLevel(logging.ERROR)
    for name in arguments.encoders:
        encoder, _, stride = name.partition("@")
        library, cost = library_with(encoder, stride or None, kitchen := arguments.sets / "kitchen", arguments.work)
        cells = measured(library, read_lines(kitchen / "labels.jsonl")) | {"CPU seconds a second": f"{cost:.2f}"}
        for measure, cell in cells.items():
            table[measure][name] = cell
    print_table("Kitchen", table)
