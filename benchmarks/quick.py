"""mIoU after `index --quick`, without and with the rows that a search fills in, beside that of a full index.

Every sentence starts from the quick pass alone, as the first search would. Only the first few really decode and encode;
the others are given the full index's rows, and are charged the time that a row took.
"""

import shutil
from itertools import count
from pathlib import Path
from time import perf_counter
from unittest import mock

import numpy as np

import timespot
from footage_sets import open_sets, percent, print_table
from timespot.search.picture import filling
from timespot.search.picture.live_encoder import LiveEncoder
from timespot.store.folder import QUICK, LibraryFolder

TIMED = 4


class Replay:
    """Stands in for `LiveEncoder.rows` and for the clock, once it has seen what rows cost."""

    def __init__(self, footage):
        full = LibraryFolder(footage.library.path)
        self.stored = {Path(entry.path): full.pictures.features(entry).rows for entry in full.catalogue.ready()}
        self.encode, self.is_live, self.rows, self.seconds = LiveEncoder.rows, True, 0, 0.0

    def __call__(self, encoder, video, numbers):
        began = perf_counter()
        vectors = self.encode(encoder, video, numbers) if self.is_live else self.stored[video.path][numbers]
        self.seconds += perf_counter() - began if self.is_live else len(numbers) * self.seconds / max(self.rows, 1)
        self.rows += len(numbers)
        return vectors


def scored(footage):
    path = footage.library.path.with_name(f"{footage.name}-quick")
    tracks, kept = LibraryFolder(path).tracks(QUICK).folder, path / "first pass"
    library, replay = timespot.Library(path), Replay(footage)
    if not kept.exists():
        library.index(list(replay.stored), precision="int8", channels="picture", quick=True)
        shutil.copytree(tracks, kept)
    share = sum(len(np.load(file)) for file in kept.glob("*.npy")) / sum(map(len, replay.stored.values()))

    def iou(library, row, **options):
        (first,) = library.search(row["text"], video=row["video"], top=1, **options)
        return footage.iou(row, (first.start, first.end))

    coarse, filled, costs, encoder = [], [], [], LiveEncoder(LibraryFolder(path))
    with (
        mock.patch.object(LiveEncoder, "rows", lambda *arguments: replay(*arguments)),
        mock.patch.object(LiveEncoder, "load", lambda _, sample, load=LiveEncoder.load: load(encoder, sample)),
        mock.patch.object(filling, "monotonic", lambda: replay.seconds),
    ):
        for number, row in zip(count(), footage.labels):
            shutil.copytree(kept, tracks, dirs_exist_ok=True)
            shutil.rmtree(path / "search" / "rows", ignore_errors=True)
            fresh, replay.is_live, before = timespot.Library(path), number < TIMED, (replay.rows, replay.seconds)
            coarse.append(iou(fresh, row, budget=0))
            filled.append(iou(fresh, row))
            costs.append(np.subtract((replay.rows, replay.seconds), before))
    rows, seconds = np.median(costs, axis=0)
    return {
        "Share of rows": f"{share:.2f}",
        "Quick pass alone": percent(coarse),
        "Filled in": percent(filled),
        "Full index": percent([iou(footage.library, row) for row in footage.labels]),
        "Median cost": f"{rows:.0f} rows, {seconds:.1f} s",
    }


if __name__ == "__main__":
    sets = open_sets(__doc__, ["reel", "activities", "kitchen", "charades", "fixed"])
    print_table("mIoU", {footage.name: scored(footage) for footage in sets})
