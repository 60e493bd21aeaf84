"""What notes add to a plain search and to `steps` on raw video, how far their answers hold, and what others cost.

Each video is searched in turn, with the labels of the set's other videos as notes. The rewordings are model-labelled.
In the table of verdicts, the weights for wordings are fitted on the other sets, and those for a likeness without the
video that is searched.
"""

import shutil
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import likeness
import step_lists
import timespot
import wordings
from common import as_notes, seconds
from footage_sets import open_sets, percent, print_table
from negatives import negatives
from timespot.core.spans import PICTURE
from timespot.search.by_example import confidence
from timespot.search.english.negation import is_negative
from timespot.search.notes import relevance
from timespot.store.folder import LibraryFolder
from verdicts import cells
from wordings import REWORDINGS, WORDINGS

SETS = ["glasses", "kitchen", "charades", "activities", "fixed", "reel"]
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
                    for text in REWORDINGS.get(row["text"], ())[2:] if row["text"] in known else ():
                        moment = ask(row, text)
                        found["mIoU, rewordings of those"].append(footage.iou(row, (moment.start, moment.end)))
                if video in lists:
                    steps = place(video, [row["text"] for row in lists[video]])
                    found["mIoU of steps"] += step_lists.fits(lists[video], steps)
                    found["% match, steps of its list"] += [step.match for step in steps]
                    fits = zip(steps, step_lists.fits(lists[video], steps), strict=True)
                    found["% right, of those matches"] += [fit > 0 for step, fit in fits if step.match]
                for other in lists.keys() - {video} if footage.name == "kitchen" else ():
                    steps = place(video, [row["text"] for row in lists[other]])
                    undone = [step.match for step in steps if (video, step.text) not in footage.truths]
                    found["% match, steps of another list that were not done"] += undone
    return found


def taught_in_turn(footage):
    draws = [
        in_turn(footage, np.random.default_rng(seed))
        for seed in range(TIMESTAMP_DRAWS if footage.name == "kitchen" else 1)
    ]
    rough = {measure: [value for draw in draws for value in draw[measure]] for measure in draws[0]}
    table = defaultdict(dict)
    for column, found in (
        ("Untaught", in_turn(footage, channels="picture")),
        ("Spans", in_turn(footage)),
        ("Timestamps", rough),
    ):
        for measure, values in sorted(found.items()):
            table[measure][column] = f"{percent(values)} ({len(values)})"
    print_table(f"{footage.name}, with the other videos' notes", table)


def answered(footage, library, video, truth, sentence, **options):
    """As `verdicts.cells` takes it. With no `video`, the whole library is searched."""
    found = library.search(sentence, video=video, top=1, **options)
    if not found:
        return 0.0, False, found.verdict
    row, span = {"video": Path(found[0].video).stem, "text": truth}, (found[0].start, found[0].end)
    return found[0].score, (row["video"], truth) in footage.truths and footage.iou(row, span) > 0, found.verdict


def by_own_notes(footage):
    """Every label is a note. Near misses and other videos' sentences are absent."""
    answers, worded = {"": defaultdict(list), ", as one library": defaultdict(list)}, WORDINGS[footage.name]
    with library_of(footage) as library, noted(library, as_notes(footage.labels)):
        ask, texts = partial(answered, footage, library), {text: video for video, text in footage.truths}
        for text, video in texts.items():
            same, other = worded.get(text, ((), ()))
            other = [each for each in other if each not in texts and not is_negative(each)]  # a denial is refused
            for way, scope in zip(answers, (video, None), strict=True):
                answers[way]["true"] += [ask(scope, text, each) for each in (*same, *REWORDINGS.get(text, ())[2:])]
                answers[way]["near miss"] += [ask(scope, None, each) for each in other]
        for kind, pairs in negatives(footage).items():
            answers[""][kind] += [ask(video, None, text) for video, text in pairs[::3]]
    return {f"{footage.name}, its own notes reworded{way}": own for way, own in answers.items()}


def by_other_videos(kitchen, trials):
    """A step that the other videos have is asked for by its notes there, or by pointing at one of its moments."""
    answers = defaultdict(lambda: defaultdict(list))
    with library_of(kitchen) as library:
        for video in kitchen.durations:
            others, ask = [row for row in kitchen.labels if row["video"] != video], partial(answered, kitchen, library)
            kinds = {row["text"]: "true" if (video, row["text"]) in kitchen.truths else "other video" for row in others}
            with mock.patch.object(confidence, "WEIGHTS", likeness.fitted(trials, without=video)):
                for row in others:
                    text, like = row["text"], (row["video"], row["start"], row["end"])
                    answers["--like a moment"][kinds[text]].append(ask(video, text, "", like=like))
                    frame = f"{row['video']}@{likeness.middle(row):.2f}"
                    answers["--like a frame"][kinds[text]].append(ask(video, text, "", like=frame))
                with noted(library, as_notes(others)):
                    for text, kind in kinds.items():
                        answers["other videos' notes"][kind].append(ask(video, text, text))
                        answers["other videos' notes reworded"][kind] += [ask(video, text, REWORDINGS[text][-1])]
    return {f"kitchen, {way}": own for way, own in answers.items()}


def verdicts(sets):
    answers, cues = {}, wordings.cues_by_set(sets)
    for footage in (footage for footage in sets if footage.name in WORDINGS):
        with mock.patch.object(relevance, "COMPARING", wordings.fitted(cues, without=footage.name)):
            answers |= by_own_notes(footage)
            if footage.name == "kitchen":
                trials = [trial for each in sets if each.name in likeness.SETS for trial in likeness.trials_of(each)]
                answers |= by_other_videos(footage, trials)
    print_table("First results, %", {name: cells(own)[0] for name, own in answers.items()})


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
    wordings.keep_readings(every[0].library.path.parents[1])
    verdicts(every)
    for footage in (footage for footage in every if footage.name in ("kitchen", "charades", "activities")):
        taught_in_turn(footage)
    if len(every) > 1:
        costs = {f.name: with_unrelated_notes(f, [other for other in every if other is not f]) for f in every}
        print_table("mIoU with unrelated notes", costs)
        many_notes(every)
