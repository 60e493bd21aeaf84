"""What notes add to a plain search and to `steps` on raw video, and what unrelated notes cost.

Each video is searched in turn, with the labels of the set's other videos as notes. rewordings.json is model-labelled:
the first two rewordings of each sentence guided tuning, and the last two did not.
"""

import json
import shutil
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

import step_lists
import timespot
from common import as_notes, seconds
from footage_sets import open_sets, percent, print_table
from timespot.core.spans import PICTURE
from timespot.store.folder import LibraryFolder

SETS = ["glasses", "kitchen", "charades", "activities", "fixed", "reel"]
REWORDINGS = json.loads(Path(__file__).with_name("rewordings.json").read_text())
TIMESTAMP_DRAWS = 5
MANY_NOTES = 10_000


@contextmanager
def library_of(*sets):
    """A library of their videos, whose notes do not outlast it."""
    with tempfile.TemporaryDirectory() as work:
        folder = LibraryFolder(work)
        for footage in sets:
            source = LibraryFolder(footage.library.path)
            folder.start(source.encoder, source.stride)
            shutil.copytree(source.tracks(PICTURE).folder, folder.tracks(PICTURE).folder, dirs_exist_ok=True)
            for entry in source.catalogue.ready():
                folder.catalogue.record(entry.path, entry.fingerprint, entry.duration, entry.stamp, ready=True)
        yield timespot.Library(work)


@contextmanager
def noted(library, notes):
    added = library.import_notes(notes)
    yield
    library.remove_note(*(note.id for note in added))


def first(library, row, text=None, channels=None):
    return library.search(text or row["text"], video=row["video"], top=1, channels=channels)[0]


def in_turn(footage, rng=None, channels=None):
    """{measure: values}. With `rng`, the notes have only rough timestamps."""
    found, lists = defaultdict(list), step_lists.lists_of(footage.labels)
    with library_of(footage) as library:
        ask, place = partial(first, library, channels=channels), partial(library.steps, channels=channels)
        for video in footage.durations:
            own, others = ([row for row in footage.labels if (row["video"] == video) == mine] for mine in (True, False))
            known = {row["text"] for row in others}
            with noted(library, as_notes(others, rng)):
                for row in own:
                    moment, kind = ask(row), "that the notes have" if row["text"] in known else "that they lack"
                    found[f"mIoU, sentences {kind}"].append(footage.iou(row, (moment.start, moment.end)))
                    found[f"% match, sentences {kind}"].append(moment.match)
                    for number, text in enumerate(REWORDINGS.get(row["text"], ()) if row["text"] in known else ()):
                        moment, part = ask(row, text), "tuning" if number < 2 else "held-out"
                        found[f"mIoU, {part} rewordings of those"].append(footage.iou(row, (moment.start, moment.end)))
                for text in sorted(known - {row["text"] for row in own})[:40] if footage.name == "kitchen" else ():
                    found["% match, absent steps"].append(ask({"video": video}, text).match)
                if video in lists:
                    found["mIoU of steps"] += step_lists.as_given(place, {video: lists[video]})
    return found


def taught_in_turn(footage):
    draws = [
        in_turn(footage, np.random.default_rng(seed))
        for seed in range(TIMESTAMP_DRAWS if footage.name == "kitchen" else 1)
    ]
    rough = {measure: np.mean([draw[measure] for draw in draws], axis=0) for measure in draws[0]}
    table = defaultdict(dict)
    for column, found in (
        ("Untaught", in_turn(footage, channels="picture")),
        ("Spans", in_turn(footage)),
        ("Timestamps", rough),
    ):
        for measure, values in sorted(found.items()):
            table[f"{measure} ({len(values)})"][column] = percent(values)
    print_table(f"{footage.name}, with the other videos' notes", table)


def with_unrelated_notes(footage, others):
    """All the other sets' labels are notes. For a set of one video, its own alternate labels are tried as well."""
    with library_of(footage, *others) as library:

        def mean_iou(rows, channels=None):
            firsts = [first(library, row, channels=channels) for row in rows]
            return f"{100 * np.mean([footage.iou(r, (m.start, m.end)) for r, m in zip(rows, firsts, strict=True)]):.1f}"

        with noted(library, as_notes([row for other in others for row in other.labels])):
            cells = {"No notes": mean_iou(footage.labels, "picture"), "Other sets' notes": mean_iou(footage.labels)}
        asked, rest = footage.labels[::2], footage.labels[1::2]
        with noted(library, as_notes(rest)):
            cells["Every other label: no notes / the rest as notes"] = (
                f"{mean_iou(asked, 'picture')} / {mean_iou(asked)}"
            )
    return cells


def many_notes(sets):
    """Every note has a sentence of its own."""
    labels, rng = [row for footage in sets for row in footage.labels], np.random.default_rng(0)
    rows = [
        labels[n % len(labels)] | {"text": f"{labels[n % len(labels)]['text']}, take {n}"} for n in range(MANY_NOTES)
    ]
    row = sets[0].labels[0]
    with library_of(*sets) as library:
        library.search(row["text"])
        before = seconds(lambda: library.search(row["text"]), 5)
        importing = seconds(lambda: library.import_notes(as_notes(rows, rng)))
        library.search(row["text"])
        searching = seconds(lambda: library.search(row["text"]), 5)
        new = (f"{row['text']} once more, for the {n}th time" for n in range(5))
        saving = seconds(
            lambda: (library.add_note(row["video"], next(new), row["start"]), library.search(row["text"])), 5
        )
    print(
        f"\nA search takes {before:.2f} s with no notes. Importing {MANY_NOTES:,} takes {importing:.0f} s. "
        f"A search then takes {searching:.2f} s, and saving a note and searching {saving:.2f} s."
    )


if __name__ == "__main__":
    every = open_sets(__doc__, SETS)
    for footage in (footage for footage in every if footage.name in ("kitchen", "charades", "activities")):
        taught_in_turn(footage)
    if len(every) > 1:
        costs = {f.name: with_unrelated_notes(f, [other for other in every if other is not f]) for f in every}
        print_table("mIoU with unrelated notes", costs)
        many_notes(every)
