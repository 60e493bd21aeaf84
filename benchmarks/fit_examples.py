"""Fits the weights with which notes find a moment, and checks them on videos that they were not fitted to.

Each kitchen video is searched with the other videos' notes: all of them, for `WEIGHTS`, or all but those with the
sentence itself, for `RELATED`. captaincook_notes.py's suite `teach` fits `WEIGHTS` to longer steps.
"""

from dataclasses import asdict
from typing import NamedTuple

from common import as_notes
from footage_sets import open_sets, percent, print_table
from notes import library_of
from timespot.search.notes.fitting import Trial, fit_weights
from timespot.search.by_example.method import ByExample, grounder_with_notes
from timespot.search.by_example.spans import RELATED, WEIGHTS, Weights
from timespot.search.notes_channel import NotesChannel
from timespot.store.folder import LibraryFolder

INERTIA = 1.0
NOTHING = Weights(*[0.0] * len(WEIGHTS.vector()))


class Asked(NamedTuple):
    row: dict
    grounder: ByExample
    video: object
    trial: Trial


def questions(footage, folder, usual):
    whole = NotesChannel(folder).notebook()
    for row in footage.labels:
        entry = folder.videos.named(row["video"])
        notes = [note for note in whole.notes if note.content != entry.fingerprint]
        if usual is RELATED:
            notes = [note for note in notes if note.text != row["text"]]
        elif all(note.text != row["text"] for note in notes):
            continue
        grounder = grounder_with_notes(folder.encoder, whole.of(notes), row["text"], WEIGHTS)
        if isinstance(grounder, ByExample):
            video, truths = grounder.prepare(folder.pictures.features(entry)), footage.truths[row["video"], row["text"]]
            yield Asked(row, grounder, video, Trial.of(*grounder.span_terms(video), truths, usual))


def overlap(footage, asked, weights):
    grounder = ByExample(asked.grounder.brief, weights, related=weights)
    return footage.iou(asked.row, grounder.answer(asked.video, grounder.text.embed([""]), 1)[0].spans[0])


if __name__ == "__main__":
    (kitchen,), table = open_sets(__doc__, ["kitchen"]), {}
    with library_of(kitchen) as library:
        library.import_notes(as_notes(kitchen.labels))
        for name, usual in (("WEIGHTS", WEIGHTS), ("RELATED", RELATED)):
            every = list(questions(kitchen, LibraryFolder(library.path), usual))
            print(name, asdict(fit_weights([asked.trial for asked in every], INERTIA, NOTHING)))
            without = {
                video: fit_weights([asked.trial for asked in every if asked.row["video"] != video], INERTIA, NOTHING)
                for video in kitchen.durations
            }
            table[f"{name} ({len(every)})"] = {
                "In use": percent([overlap(kitchen, asked, usual) for asked in every]),
                "Fitted to the other videos": percent([overlap(kitchen, a, without[a.row["video"]]) for a in every]),
            }
    print_table("mIoU", table)
