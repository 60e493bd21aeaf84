"""Notes and examples on CaptainCook4D, through `Library.search` and `steps`: a learning curve on new videos.

Notes and examples come from the training videos. DATA and WORK are as for captaincook.py. Each figure is over three
draws of them.
"""

import argparse
import logging
from collections import defaultdict
from pathlib import Path

import numpy as np

import step_lists
import timespot
from captaincook import Runs
from common import as_notes, read_lines
from footage_sets import print_table
from notes import noted
from timespot.cli.research import parse_override
from timespot.core.spans import iou

DRAWS = 3


def dish(row):
    return row["video"].split("_")[0]


def of_some_videos(train, count, rng):
    """The labels of `count` videos of each dish."""
    videos = defaultdict(dict)
    for row in train:
        videos[dish(row)][row["video"]] = None
    chosen = {video for own in videos.values() for video in rng.permutation(list(own))[:count]}
    return [row for row in train if row["video"] in chosen]


def overlaps(rows, moments):
    return [float(iou((m.start, m.end), (row["start"], row["end"]))) for row, m in zip(rows, moments, strict=True)]


def recall(draws):
    """R1@0.5, and its range over the draws."""
    values = [100 * np.mean(np.array(draw) > 0.5) for draw in draws]
    return f"{np.mean(values):.1f} ({min(values):.1f}–{max(values):.1f})"


def learning_curve(library, train, asked, absent):
    table, lists = defaultdict(dict), step_lists.lists_of(asked, least=1, nested=True)
    for count, rough in ((count, rough) for rough in (False, True) for count in (1, 2, 4, None)):
        searches, steps, present, missing = [], [], [], []
        for rng in map(np.random.default_rng, range(DRAWS if count or rough else 1)):
            with noted(library, as_notes(of_some_videos(train, count, rng), rng if rough else None)):
                firsts = [library.search(row["text"], video=row["video"], top=1)[0] for row in asked + absent]
                searches.append(overlaps(asked, firsts[: len(asked)]))
                steps.append(step_lists.as_given(library.steps, lists))
                present += [first.match for first in firsts[: len(asked)]]
                missing += [first.match for first in firsts[len(asked) :]]
        table[f"{count or 'All'}, {'timestamps' if rough else 'spans'}"] = {
            "search": recall(searches),
            "steps": recall(steps),
            "% match: present, skipped": f"{100 * np.mean(present):.0f}, {100 * np.mean(missing):.0f}",
        }
    print_table("R1@0.5 by noted videos of each dish", table)


def by_example(library, train, asked):
    """A step with no example in the training videos counts as missed."""
    examples, table = defaultdict(list), {}
    for row in train:
        examples[row["text"]].append((row["video"], row["start"], row["end"]))

    def first(row, count, rng):
        own = examples[row["text"]]
        like = [own[number] for number in rng.permutation(len(own))[:count]]
        return library.search(like=like, video=row["video"], top=1)[0] if like else timespot.Moment("", 0, 0, 0, False)

    for count in (1, 3):
        draws = [[first(row, count, rng) for row in asked] for rng in map(np.random.default_rng, range(DRAWS))]
        table[count] = {"R1@0.5": recall([overlaps(asked, firsts) for firsts in draws])}
    print_table("Examples", table)


def teaching(library, train, asked, work):
    for rough in (False, True):
        notes = as_notes(train, np.random.default_rng(0) if rough else None)
        lesson = timespot.teach(notes, work / "taught", library=library)
        taught = overlaps(
            asked, [library.search(r["text"], video=r["video"], top=1, model=lesson.model)[0] for r in asked]
        )
        print(f"\n{'Timestamps' if rough else 'Spans'}: {lesson.summary}")
        print(f"  R1@0.5 {100 * np.mean(np.array(taught) > 0.5):.1f}, mIoU {100 * np.mean(taught):.1f}")


def training(library, train, asked, absent, work, recipes):
    """`train --library` on rough timestamps: what it says of itself, and how it then does against true spans."""

    def row(model):
        firsts = [library.search(r["text"], video=r["video"], top=1, model=model)[0] for r in asked + absent]
        found, matches = overlaps(asked, firsts[: len(asked)]), 100 * np.array([first.match for first in firsts])
        return {
            "R1@0.5": f"{100 * np.mean(np.array(found) > 0.5):.1f}",
            "mIoU": f"{100 * np.mean(found):.1f}",
            "% match: present, skipped": f"{matches[: len(asked)].mean():.0f}, {matches[len(asked) :].mean():.0f}",
        }

    def lists(model):
        """How many are `found`: each video's own list, and that of a video of another dish."""
        steps = step_lists.lists_of(asked, least=1, nested=True)
        others = [*steps.values(), *steps.values()]
        pairs = [
            (video, own, next(other for other in others[n:] if dish(other[0]) != dish(own[0])))
            for n, (video, own) in enumerate(steps.items())
        ]
        found = [
            [library.steps(video, [r["text"] for r in each], model=model).verdict == "found" for each in both]
            for video, *both in pairs
        ]
        return {f"Lists found, of {len(found)}: own, another dish's": ", ".join(map(str, np.sum(found, axis=0)))}

    with noted(library, as_notes(train, np.random.default_rng(0))):
        table = {"The notes alone": row("zero-shot") | lists("zero-shot")}
        for recipe, *changes in map(str.split, recipes):
            out, settings = work / "-".join(["library", recipe, *changes]), dict(map(parse_override, changes))
            is_done = (out / "model.json").exists() and timespot.load_model(out).comparison
            model = (
                timespot.load_model(out)
                if is_done
                else timespot.train(recipe, out=out, library=library, settings=settings)
            )
            print(f"\n{out.name}: {model.comparison.summary}", flush=True)
            table[out.name] = row(model) | lists(model)
    print_table("Trained on the library", table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("suites", nargs="+", choices=["notes", "examples", "teach", "train"])
    parser.add_argument("--recipes", nargs="+", default=["spotter", "climer", "cone"], help="each with any KEY=VALUE")
    parser.add_argument("--split", default="test", choices=["val", "test"])
    arguments = parser.parse_args()
    logging.getLogger("timespot").setLevel(logging.ERROR)
    library, labels = Runs(arguments.data, arguments.work).library(), read_lines(arguments.data / "spans.jsonl")
    train, asked = ([row for row in labels if row["split"] == split] for split in ("train", arguments.split))
    absent = [row for row in read_lines(arguments.data / "absent.jsonl") if row["split"] == arguments.split]
    if "notes" in arguments.suites:
        learning_curve(library, train, asked, absent)
    if "examples" in arguments.suites:
        by_example(library, train, asked)
    if "teach" in arguments.suites:
        teaching(library, train, asked, arguments.work)
    if "train" in arguments.suites:
        training(library, train, asked, absent, arguments.work, arguments.recipes)
