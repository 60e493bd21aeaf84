"""What `search --closer` gains, and the seconds that it takes. Each set is searched through one open library."""

import time

import numpy as np

from footage_sets import open_sets, percent, print_table
from scoreboard import photo_ranks, photo_recall

SETS = ["objects", "kitchen", "charades", "fixed", "reel"]
MOST_SENTENCES = 56
"""For mIoU, spread evenly over a set's labels."""


def scored(footage, closer):
    times = []

    def search(text, **options):
        start = time.perf_counter()
        moments = footage.library.search(text, closer=closer, **options)
        times.append(time.perf_counter() - start)
        return moments

    if footage.name == "objects":
        cells = photo_recall(footage, lambda row, middles: photo_ranks(search(row["text"], top=len(middles)), middles))
    else:
        rows = footage.labels[:: -(-len(footage.labels) // MOST_SENTENCES)]
        firsts = [search(row["text"], video=row["video"], top=1)[0] for row in rows]
        fits = [footage.iou(row, (first.start, first.end)) for row, first in zip(rows, firsts, strict=True)]
        cells = {f"mIoU ({len(rows)})": percent(fits)}
    return cells | {"Seconds, median and most": f"{np.median(times):.1f}, {max(times):.1f}"}


if __name__ == "__main__":
    for footage in open_sets(__doc__, SETS):
        print_table(footage.name, {"Plain": scored(footage, False), "--closer": scored(footage, True)})
