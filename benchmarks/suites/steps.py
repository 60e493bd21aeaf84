"""Lists of steps, runs and outlines."""

from collections import Counter, defaultdict

import numpy as np

from fitting.held_out import WITH_LISTS, each_held_out
from fitting.steps import is_right, lists_for
from harness.bench import table
from harness.figures import percent, transposed
from harness.footage import as_notes, noted
from labels import step_lists
from labels.cooking import cooking_labels, dish, of_some_videos

APART = 5
"""Places between two steps that are swapped."""


@table("mIoU, unless it says otherwise")
def steps_in_order(bench):
    """Each video's labels in their true order, without notes."""
    columns = {}
    for footage in each_held_out(bench, *WITH_LISTS):
        lists, place = step_lists.lists_of(footage.labels), footage.library.steps
        rows = [row for rows in lists.values() for row in rows]
        singly = [footage.library.search(row["text"], video=row["video"], top=1)[0] for row in rows]
        ways = {
            "**`steps`**": step_lists.as_given(place, lists),
            "Each step searched alone, against that one label": step_lists.fits(rows, singly),
            "The video cut into equal parts": step_lists.equal_parts(lists, footage.durations),
        }
        videos, (ours, _, equal) = [row["video"] for row in rows], map(np.array, ways.values())
        cells = {way: percent(fits, videos) for way, fits in ways.items()}
        moved, others = step_lists.swapped(place, lists, APART, every=2)
        swapped = {f"Two steps swapped, {APART} places apart: those": moved, "The rest": others}
        cells |= {way: percent(fits) for way, fits in swapped.items() if len(moved) > 9}
        recalls = {"`steps`: R1@0.3": percent(ours > 0.3, videos), "Equal parts: R1@0.3": percent(equal > 0.3, videos)}
        columns[footage.title] = cells | recalls
    return transposed(columns)


@table("%")
def step_verdicts(bench):
    columns = {}
    for footage in each_held_out(bench, *WITH_LISTS):
        verdicts, own, not_done = defaultdict(Counter), [], defaultdict(list)
        for kind, video, texts in lists_for(footage, bench.footages(*WITH_LISTS)):
            placed = footage.library.steps(video, texts)
            verdicts[kind][placed.verdict] += 1
            for step in placed:
                if kind == "its own":
                    right = step.start is not None and is_right(footage, video, step.text, (step.start, step.end))
                    own.append((step.match, right))
                elif (video, step.text) not in footage.truths:
                    not_done[kind].append(step)
        matches, rights = np.transpose(own)
        counts = {
            kind: ", ".join(str(each[v]) for v in ("found", "unsure", "absent")) for kind, each in verdicts.items()
        }
        columns[footage.title] = {
            "The video's own list: steps that are a match": percent(matches),
            "Those that overlap the truth": percent(rights[matches]),
            "With two hard negatives added: those that are a match": percent([s.match for s in not_done["two absent"]]),
            "That are marked skipped": percent([step.start is None for step in not_done["two absent"]]),
            "Another video's list: steps not done that are a match": percent([s.match for s in not_done["this set's"]]),
            "Own lists that are found, unsure, absent": counts["its own"],
            "Other videos' lists, likewise": counts["this set's"],
        }
    return transposed(columns)


def with_two_swapped(rows, rng):
    """Those are marked."""
    rows = list(rows)
    if len(rows) > APART:
        first = rng.integers(len(rows) - APART)
        rows[first], rows[first + APART] = (rows[n] | {"swapped": True} for n in (first + APART, first))
    return rows


def as_in(model, rows):
    """The list of the video that has notes, with this video's labels. A step that this one lacks has no `start`."""
    own = defaultdict(list)
    for row in rows:
        own[row["text"]].append(row)
    return [own[row["text"]].pop(0) if own[row["text"]] else {"text": row["text"]} for row in model]


def placings(library, lists, asked):
    """{way: [(label, step)]}, of the videos that are asked about."""
    texts, together = {video: [row["text"] for row in rows] for video, rows in lists.items()}, {}
    for name in set(map(dish, asked)):
        own = {video: each for video, each in texts.items() if dish(video) == name}
        together |= dict(zip(own, library.runs(own), strict=True))
    ways = {"One at a time": {video: library.steps(video, texts[video]) for video in asked}, "**Together**": together}
    return {
        way: [pair for video in asked for pair in zip(lists[video], placed[video], strict=True) if "start" in pair[0]]
        for way, placed in ways.items()
    }


@table("%")
def runs(bench):
    """One training video of each dish has notes, in three draws. The others are only further runs."""
    train, test, _ = cooking_labels(bench)
    every, asked = step_lists.lists_of(train + test, 1, nested=True), list(step_lists.lists_of(test, 1, nested=True))
    pairs = defaultdict(lambda: defaultdict(list))
    for draw, rng in enumerate(map(np.random.default_rng, range(3))):
        models = {dish(v): rows for v, rows in step_lists.lists_of(of_some_videos(train, 1, rng), 1, True).items()}
        kinds = {"true": every} | {
            "swapped": every | {video: with_two_swapped(every[video], rng) for video in asked},
            "one": {video: as_in(models[dish(video)], rows) for video, rows in every.items()},
        }
        with noted(bench.cooking, as_notes([row for rows in models.values() for row in rows])):
            for kind in list(kinds)[: 1 if draw else None]:
                for way, own in placings(bench.cooking, kinds[kind], asked).items():
                    pairs[way][kind] += own

    def recall(own):
        return percent(np.array(step_lists.fits(*zip(*own, strict=True))) > 0.5, [row["video"] for row, _ in own])

    def cells(true, swapped, one):
        videos, ratios = [row["video"] for row, _ in true], [(s.length or 0) / (r["end"] - r["start"]) for r, s in true]
        return {
            "Each video's true list: R1@0.5": recall(true),
            "Lengths within a quarter of the truth": percent(abs(np.array(ratios) - 1) <= 0.25, videos),
            "Steps that are a match": percent([step.match for _, step in true], videos),
            "Steps wrongly marked out of order": percent([step.out_of_order for _, step in true], videos),
            f"Two steps swapped, {APART} places apart: R1@0.5 of those": recall(
                [p for p in swapped if "swapped" in p[0]]
            ),
            "One list for all, that of the noted video: R1@0.5": recall(one),
        }

    return transposed({way: cells(**own) for way, own in pairs.items()})


def true_bounds(rows, duration, tolerance):
    """The labels' starts and ends. Those within the tolerance count as one."""
    groups = []
    for time in sorted(row[side] for row in rows for side in ("start", "end")):
        if groups and time - groups[-1][0] <= tolerance:
            groups[-1].append(time)
        elif tolerance < time < duration - tolerance:
            groups.append([time])
    return list(map(np.mean, groups))


def hits(cuts, bounds, tolerance):
    count, left = 0, list(bounds)
    for cut in cuts:
        left = [bound for bound in left if bound >= cut - tolerance]
        if left and left[0] <= cut + tolerance:
            count, left = count + 1, left[1:]
    return count


@table("%")
def outlines(bench):
    """F1 is the share of all cuts and true bounds that have a partner."""
    sets = {f.title: (f.library, f.labels) for f in bench.footages("glasses", "reel", "kitchen", "activities")}
    columns = {}
    for name, (library, labels) in (sets | {"CaptainCook4D's test": (bench.cooking, cooking_labels(bench)[1])}).items():
        tolerance, paired = max(2, 0.15 * np.median([row["end"] - row["start"] for row in labels])), defaultdict(list)
        for video, rows in step_lists.lists_of(labels, 1, nested=True).items():
            chapters = library.outline(video)
            truth, ours = true_bounds(rows, chapters[-1].end, tolerance), [each.start for each in chapters[1:]]
            equal = np.linspace(0, chapters[-1].end, len(chapters) + 1)[1:-1]
            count, chance, both = hits(ours, truth, tolerance), hits(equal, truth, tolerance), len(ours) + len(truth)
            shares = {"**F1 of the cuts**": (2 * count, both), "Of as many equal parts": (2 * chance, both)}
            for measure, (right, total) in (shares | {"Precision": (count, len(ours))}).items():
                paired[measure] += [(n < right, video) for n in range(total)]
        columns[name] = {measure: percent(*zip(*own, strict=True)) for measure, own in paired.items()}
    return transposed(columns)
