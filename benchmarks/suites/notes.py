"""Teaching by notes and by examples."""

import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np

import timespot
from fitting.held_out import each_held_out, each_kitchen_video, likeness_without
from fitting.likeness import middle, snapshot
from fitting.wordings import REWORDINGS, WORDINGS
from harness.bench import table
from harness.figures import percent, transposed
from harness.footage import as_notes, library_of, noted
from labels import step_lists
from labels.cooking import cooking_labels, dish, of_some_videos
from labels.negatives import negatives
from suites.sentences import believed
from timespot.core.rows import unit
from timespot.core.spans import iou
from timespot.search.english.negation import is_negative
from timespot.store.folder import LibraryFolder

TIMESTAMP_DRAWS = 3


def pointed(row):
    return row["video"], row["start"], row["end"]


def nearest_mean(library, notes, asked):
    """The naive rule's IoUs: the window, as long as the same sentence's notes, that is most like their mean row.

    Each video's mean is subtracted. A note with only a timestamp is taken to last 30 s.
    """
    folder, examples, fits = LibraryFolder(library.path), defaultdict(list), []
    rows = {row["video"]: None for row in notes + asked}
    rows = {name: unit(folder.pictures.features(folder.videos.named(name)).rows) for name in rows}
    rows = {name: own - own.mean(0) for name, own in rows.items()}
    for note in notes:
        start, end = (note["start"], note["end"]) if "end" in note else (note["start"] - 15, note["start"] + 15)
        examples[note["text"]].append(rows[note["video"]][max(0, int(start)) : int(end) + 1])
    for row in asked:
        if own := examples[row["text"]]:
            length, curve = round(np.median(list(map(len, own)))), unit(rows[row["video"]]) @ np.vstack(own).mean(0)
            start = np.convolve(curve, np.ones(length), "valid").argmax()
        fits.append(float(iou((start, start + length), (row["start"], row["end"]))) if own else 0)
    return np.array(fits)


def on_test(bench, **options):
    """Cells for a search of each step of CaptainCook4D's test videos, and of each that was skipped."""
    _, asked, skipped = cooking_labels(bench)
    videos, search = [row["video"] for row in asked], bench.cooking.search
    firsts = [search(row["text"], video=row["video"], top=1, **options)[0] for row in asked + skipped]
    return {
        "**R1@0.5**": percent(np.array(step_lists.fits(asked, firsts[: len(asked)])) > 0.5, videos),
        "Steps that are a match": percent([first.match for first in firsts[: len(asked)]], videos),
        "Skipped steps that are": percent([first.match for first in firsts[len(asked) :]]),
    }


@table("% on test, with notes on")
def notes_on_cooking(bench):
    (train, asked, _), rows = cooking_labels(bench), {}
    for name, count in {"One video of each dish": 1, "All 66 training videos": None}.items():
        for kind, is_rough in {"spans": False, "timestamps": True}.items():
            labels = of_some_videos(train, count, rng := np.random.default_rng(0))
            notes = as_notes(labels, rng if is_rough else None)
            naive = percent(nearest_mean(bench.cooking, notes, asked) > 0.5, [row["video"] for row in asked])
            with noted(bench.cooking, notes):
                rows[f"{name}: {kind}"] = {"The naive rule's R1@0.5": naive} | on_test(bench)
    return rows


@table("% on test")
def trained_on_notes(bench):
    """`train --library`, with all the training videos' timestamps as notes."""
    (train, asked, _), library, rows = cooking_labels(bench), bench.cooking, {}
    lists = {video: [row["text"] for row in own] for video, own in step_lists.lists_of(asked, 1, nested=True).items()}
    foreign = {video: next(lists[other] for other in lists if dish(other) != dish(video)) for video in lists}
    with noted(library, as_notes(train, np.random.default_rng(0))):
        for recipe in ("spotter", "climer", "cone"):
            if not (out := bench.work / "trained" / f"library-{recipe}").exists():
                timespot.train(recipe, out=out, library=library)
            rows[f"`{recipe}`"] = on_test(bench, model=(model := timespot.load_model(out))) | {
                name: percent([library.steps(video, own[video], model=model).verdict == "found" for video in own])
                for name, own in {"Own lists that are `found`": lists, "Lists of another dish": foreign}.items()
            }
    return rows


@table("Kitchen, mIoU")
def notes_in_kitchen(bench):
    """Each video is searched in turn, with the labels of the others as notes."""
    fits = defaultdict(lambda: defaultdict(list))
    with library_of(bench.footage("kitchen")) as library:
        for kitchen, video, own, others in each_kitchen_video(bench):
            known, (listed,) = {row["text"] for row in others}, step_lists.lists_of(own).values()
            rough = [as_notes(others, np.random.default_rng(seed)) for seed in range(TIMESTAMP_DRAWS)]
            for way, draws in {
                "Without notes": [[]],
                "From spans": [as_notes(others)],
                "From timestamps": rough,
            }.items():
                found = defaultdict(list)
                for notes in draws:
                    with noted(library, notes):
                        for row in own:
                            kind = (
                                "**Sentences that the notes have**"
                                if row["text"] in known
                                else "Sentences that they lack"
                            )
                            found[kind].append(kitchen.first_iou(row, library))
                            for text in REWORDINGS[row["text"]][2:] if row["text"] in known else ():
                                found["Sentences like those, reworded"].append(kitchen.first_iou(row, library, text))
                        found["`steps`"] += step_lists.as_given(library.steps, {video: listed})
                for kind, values in sorted(found.items()):
                    fits[kind][way] += np.reshape(values, (len(draws), -1)).mean(0).tolist()
            naive = nearest_mean(library, as_notes(others), [row for row in own if row["text"] in known])
            fits["**Sentences that the notes have**"]["The naive rule, from spans"] += naive.tolist()
    return {kind: {way: percent(values) for way, values in own.items()} for kind, own in fits.items()}


def answered(footage, library, video, truth, sentence, **options):
    """As `believed` takes it."""
    if not (found := library.search(sentence, video=video, top=1, **options)):
        return 0.0, False, found.verdict
    row, span = {"video": video, "text": truth}, (found[0].start, found[0].end)
    return found[0].score, (video, truth) in footage.truths and footage.iou(row, span) > 0, found.verdict


@table("%")
def note_verdicts(bench):
    """First by the other videos' notes. Then every label is a note, and is asked for in other words."""
    answers = defaultdict(list)
    with library_of(bench.footage("kitchen")) as library:
        for kitchen, video, _, others in each_kitchen_video(bench):
            with noted(library, as_notes(others)):
                for text in dict.fromkeys(row["text"] for row in others):
                    kind = "true" if (video, text) in kitchen.truths else "other video"
                    answers[kind].append(answered(kitchen, library, video, text, text))
    columns = {"Kitchen, by other videos' notes": believed(answers)}
    for footage in each_held_out(bench, "kitchen", "glasses", "charades", "activities"):
        answers, texts = defaultdict(list), {text: video for video, text in footage.truths}
        with library_of(footage) as library, noted(library, as_notes(footage.labels)):
            for text, video in texts.items():
                same, other = WORDINGS[footage.name].get(text, ((), ()))
                for each in (*same, *REWORDINGS.get(text, ())[2:]):
                    answers["true"].append(answered(footage, library, video, text, each))
                for each in (each for each in other if each not in texts and not is_negative(each)):
                    answers["near miss"].append(answered(footage, library, video, None, each))
            for kind, pairs in negatives(footage).items():
                answers[kind] += [answered(footage, library, video, None, text) for video, text in pairs[::6]]
        columns[f"{footage.title}, reworded"] = believed(answers)
    return transposed(columns)


@table("Change in mIoU, with as notes")
def other_notes(bench):
    """What notes on other things cost: every second label is asked for."""
    columns, every = {}, bench.footages("glasses", "kitchen", "charades", "activities", "reel")
    for footage in each_held_out(bench, "glasses", "charades", "activities", "reel"):
        others, asked = [other for other in every if other is not footage], footage.labels[::2]
        ways = {"The other sets' labels": [row for other in others for row in other.labels]}
        plain, cells = np.array([footage.first_iou(row) for row in asked]), {}
        with library_of(footage, *others) as library:
            for way, labels in (ways | {"Its own labels that are not asked for": footage.labels[1::2]}).items():
                with noted(library, as_notes(labels)):
                    cells[way] = percent(
                        [footage.first_iou(row, library) for row in asked] - plain, footage.videos[::2]
                    )
        columns[footage.title] = cells
    return transposed(columns)


def ways_to_ask(example, same):
    """A search's options by name, from a label of another video and all such."""
    return {
        "The sentence alone": {"sentence": example["text"]},
        "One frame": {"like": f"{example['video']}@{middle(example):.2f}"},
        "One moment": {"like": pointed(example)},
        "One moment and the sentence": {"like": pointed(example), "sentence": example["text"]},
        "The moments of all the other videos": {"like": list(map(pointed, same))},
    }


@table("Kitchen, by another video's")
def examples(bench):
    fits, matches = defaultdict(list), defaultdict(list)
    for kitchen, video, _, others in each_kitchen_video(bench):
        for example in others:
            row = {"video": video, "text": example["text"]}
            for way, options in ways_to_ask(example, [each for each in others if each["text"] == row["text"]]).items():
                (first,) = kitchen.library.search(video=video, top=1, **options)
                matches[way, is_there := (video, row["text"]) in kitchen.truths].append(first.match)
                if is_there:
                    fits[way].append(kitchen.iou(row, (first.start, first.end)))
    return {
        way: {
            "mIoU": percent(own),
            "% a match": percent(matches[way, True]),
            "Where absent": percent(matches[way, False]),
        }
        for way, own in fits.items()
    }


@table("% of snapshots")
def photos(bench):
    """A snapshot is a label's middle frame, tilted, cropped, dimmed and saved as JPEG."""
    rng, rows, sets = np.random.default_rng(1), {}, bench.footages("kitchen", "charades")
    with tempfile.TemporaryDirectory() as scratch:
        for footage, other in (sets, sets[::-1]):
            found = []
            with likeness_without(bench, footage.name):
                for number, row in enumerate(islice(footage.labels, 1, None, 2)):
                    photo = snapshot(footage.library, row, rng, Path(scratch, f"{footage.name}-{number}.jpg"))
                    (own,) = footage.library.search(like=photo, video=row["video"], top=1)
                    (absent,) = other.library.search(like=photo, video=str(rng.choice(other.videos)), top=1)
                    found.append((footage.iou(row, (own.start, own.end)) > 0, own.match, absent.match))
            names = "Their own moment is first", "It is a match", "A match in the other set"
            rows[footage.title] = dict(zip(names, map(percent, np.transpose(found)), strict=True))
    return rows
