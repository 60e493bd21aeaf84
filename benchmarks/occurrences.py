"""Precision and recall of `search --all`, beside every match among a plain search's first fifty.

A moment is right if its IoU with a true occurrence is above 0.3, and each occurrence counts once.
A count's range should hold the true number, and be narrow: its width is the number of unsure moments.
"""

from collections import Counter, defaultdict

import numpy as np

from footage_sets import open_sets, print_table
from timespot.core.spans import iou

SETS = ["glasses", "kitchen", "charades", "activities", "fixed", "objects", "reel"]
BROADER = {
    "kitchen": {"I pour something": "pour", "I scoop with a spoon": "scoop", "I stir the cup": "stir"},
    "fixed": {
        "a person": "at the table",
        "someone is standing": "at the table",
        "a person stands at the table": "at the table",
        "a man": "a man",
        "a man stands at the table": "a man",
        "a woman": "woman",
        "a woman stands at the table": "woman",
        "a blonde woman": "blonde",
        "a car": " car ",
        "a car drives by": " car ",
        "a white car": "white car",
    },
}
"""Model-written sentences that several labels answer: all those that hold the words given."""


def joined(spans):
    """Labels that meet are one occurrence."""
    events = []
    for start, end in sorted(spans):
        if events and start <= events[-1][1]:
            events[-1][1] = max(end, events[-1][1])
        else:
            events.append([start, end])
    return np.array(events)


def broader_truths(footage):
    truths = defaultdict(list)
    for sentence, words in BROADER[footage.name].items():
        for row in (row for row in footage.labels if words in row["text"]):
            truths[row["video"], sentence].append((row["start"], row["end"]))
    return truths


def precision_and_recall(truths, search):
    right = given = true = 0
    for (video, sentence), spans in truths.items():
        moments = np.reshape([(moment.start, moment.end) for moment in search(sentence, video)], (-1, 1, 2))
        hits = iou(moments, joined(spans)) > 0.3
        right += min(hits.any(0).sum(), hits.any(1).sum())
        given, true = given + hits.shape[0], true + hits.shape[1]
    return f"{100 * right / max(given, 1):.0f} / {100 * right / true:.0f} ({given / len(truths):.1f})"


def scored(library, truths):
    def matches(sentence, video):
        return [moment for moment in library.search(sentence, video=video, top=50) if moment.match]

    found = {(video, sentence): library.search(sentence, video=video, all=True) for video, sentence in truths}
    counts = [(each.understood.count, each.understood.unsure, len(joined(truths[key]))) for key, each in found.items()]
    return {
        "Occurrences a sentence": f"{np.mean([len(joined(spans)) for spans in truths.values()]):.1f}",
        "--all": precision_and_recall(truths, lambda sentence, video: found[video, sentence]),
        "Every match": precision_and_recall(truths, matches),
    } | ranges(counts)


def ranges(counts):
    """From (found, unsure, true). Most sentences happen once, which is easy, so the others are shown apart."""
    cells = {}
    for name, some in {"once": [c for c in counts if c[2] == 1], "more often": [c for c in counts if c[2] > 1]}.items():
        if some:
            low, width, true = np.transpose(some)
            holds = 100 * np.mean((low <= true) & (true <= low + width))
            cells[f"Range holds (width), {name}"] = f"{holds:.0f}% of {len(some)} ({width.mean():.1f})"
    return cells


def across_videos(footage):
    true = Counter(row["text"] for row in footage.labels)
    understood = {sentence: footage.library.search(sentence, all=True).understood for sentence in true}
    return ranges([(each.count, each.unsure, true[sentence]) for sentence, each in understood.items()])


if __name__ == "__main__":
    table = {}
    for footage in open_sets(__doc__, SETS):
        table[footage.name] = scored(footage.library, footage.truths)
        if footage.name in BROADER:
            table[f"{footage.name}, broader sentences"] = scored(footage.library, broader_truths(footage))
        if footage.name == "kitchen":
            table["kitchen, all its videos at once"] = across_videos(footage)
    print_table("Precision / recall, % (moments a sentence)", table)
