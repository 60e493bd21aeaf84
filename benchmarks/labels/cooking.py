"""CaptainCook4D's labels."""

from collections import defaultdict

from harness.footage import read_lines


def cooking_labels(bench):
    """The steps of the training videos, those of the test videos, and those that the latter's cooks skipped."""
    spans, absent = (read_lines(bench.needed("captaincook") / f"{name}.jsonl") for name in ("spans", "absent"))
    parts = (spans, "train"), (spans, "test"), (absent, "test")
    return [[row for row in rows if row["split"] == split] for rows, split in parts]


def dish(video):
    return video.split("_")[0]


def of_some_videos(labels, count, rng):
    """The labels of `count` videos of each dish."""
    videos = defaultdict(dict)
    for row in labels:
        videos[dish(row["video"])][row["video"]] = None
    chosen = {video for own in videos.values() for video in rng.permutation(list(own))[:count]}
    return [row for row in labels if row["video"] in chosen]
