"""Untaught `steps` on raw video: its accuracy, what a faulty list costs, and a long list on a long video.

Matches and verdicts are scored with weights that were fitted to the other sets only. The first line gives those fitted
to all the sets, which are the ones in use.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import step_lists
import step_verdicts
import timespot
from common import command, measured
from footage_sets import open_sets, percent, print_table
from timespot.store import feature_folder as stored
from timespot.store.folder import LibraryFolder

SETS = ["glasses", "kitchen", "activities", "fixed"]
LONG_STEPS, LONG_SECONDS = 200, 3 * 3600


def drawn(lists, pool, rng):
    """Five times for each video, a sentence of `pool` that is not its own, at a random place in its list."""
    for video, rows in lists.items():
        others = sorted(set(pool) - {row["text"] for row in rows})
        for _ in range(5):
            yield video, [(rng.integers(len(rows) + 1), str(rng.choice(others)))]


def scored(footage, others):
    lists, place, rng = step_lists.lists_of(footage.labels), footage.library.steps, np.random.default_rng(0)
    rows = [row for rows in lists.values() for row in rows]
    singly = [footage.library.search(row["text"], video=row["video"], top=1)[0] for row in rows]
    cells = {
        "Steps": len(rows),
        "mIoU": percent(step_lists.as_given(place, lists)),
        "mIoU, searched one by one": percent(step_lists.fits(rows, singly)),
        "mIoU of equal parts": percent(step_lists.equal_parts(lists, footage.durations)),
    }
    for apart in (1, 5):
        if (both := step_lists.swapped(place, lists, apart))[0]:
            cells[f"Two swapped, {apart} apart: mIoU of those / the rest"] = " / ".join(
                f"{100 * np.mean(each):.1f}" for each in both
            )
    pools = {"this set": [footage], "another set": others}
    for name, sets in pools.items():
        if pool := [row["text"] for each in sets for row in each.labels]:
            absent, present, fits = step_lists.with_absent(place, lists, drawn(lists, pool, rng))
            cells[f"One absent, from {name}: % skipped of those / the rest; mIoU"] = (
                f"{step_lists.share_skipped(absent)} / {step_lists.share_skipped(present)}; {100 * np.mean(fits):.1f}"
            )
    return cells


def long_list(footage, work):
    """The command's seconds and gigabytes. The set's rows are stretched and repeated, and its steps with them."""
    folder, lists = LibraryFolder(footage.library.path), step_lists.lists_of(footage.labels)
    rows = np.concatenate([folder.pictures.features(folder.videos.named(video)).rows for video in lists])
    texts = [row["text"] for video in lists for row in lists[video]]
    picked = np.linspace(0, len(rows) * LONG_STEPS / len(texts), LONG_SECONDS).astype(int) % len(rows)
    stored.start_folder(work / "features", folder.encoder, 1.0)
    stored.write_video(work / "features", stored.Extracted("long", "/long.mp4", "long", LONG_SECONDS), rows[picked])
    timespot.Library(work / "library").index(work / "features")
    lines = (f"{n + 1}. {texts[n % len(texts)]}, round {n // len(texts) + 1}\n" for n in range(LONG_STEPS))
    (work / "steps.txt").write_text("".join(lines))
    return measured(command("steps", "long", work / "steps.txt", "--library", work / "library"))


if __name__ == "__main__":
    every, table = open_sets(__doc__, SETS), defaultdict(dict)
    step_verdicts.report(every)
    for footage in every:
        for name, cell in scored(footage, [other for other in every if other is not footage]).items():
            table[name][footage.name] = cell
    print_table("Untaught steps", table)
    with tempfile.TemporaryDirectory() as work:
        seconds, memory = long_list(every[0], Path(work))
    print(f"\n{LONG_STEPS} different steps on {LONG_SECONDS / 3600:.0f} hours: {seconds:.1f} s and {memory:.2f} GB")
