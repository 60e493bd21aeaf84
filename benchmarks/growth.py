"""CPU time and memory at the usual size of each input and at ten times that. Both should grow no faster than it.

Name some of the inputs to measure only those.
"""

import logging
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
from PIL import Image

import timespot
from common import write_lines
from timespot.core.rows import Features
from timespot.media.decode.photo import read_photo
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.notes.attach import placed_notes
from timespot.notes.step_lists import as_steps
from timespot.notes.subtitles import as_speech, read_cues
from timespot.search.zero_shot.method import zero_shot
from timespot.store.catalogue import Entry

NOTES_A_VIDEO = 20
LEAST_SECONDS = 1.0
"""Of CPU time, over which quick work is repeated."""


def scoring(folder, count):
    labels = [{"id": n, "video": f"v{n // 20}", "text": f"step {n}", "start": 1, "end": 5} for n in range(count)]
    answers = [{"id": n, "moments": [[0, 4, 0.5]] * 5} for n in range(count)]
    return partial(timespot.evaluate, write_lines(folder / "p.jsonl", answers), write_lines(folder / "a.jsonl", labels))


def placing(file, count):
    """Reading a file of notes and matching it to a library that grows with it."""
    paths = (file.parent / "footage" / f"v{n}.mp4" for n in range(count // NOTES_A_VIDEO))
    entries = [Entry(n, str(path), str(n), 3600.0, 0, 0, ready=True) for n, path in enumerate(paths)]
    assert len(placed_notes(file, entries)) == count
    return partial(placed_notes, file, entries)


def note_rows(count):
    return [(f"v{n // NOTES_A_VIDEO}.mp4", f"{n % 60}:05", f"café, step {n}") for n in range(count)]


def notes(folder, count):
    (folder / "n.csv").write_text("video;time;text\n" + "\n".join(map(";".join, note_rows(count))), "cp1252")
    return placing(folder / "n.csv", count)


def timed_lines(folder, count):
    (folder / "n.txt").write_text("\n".join(map(" ".join, note_rows(count))), "utf-8")
    return placing(folder / "n.txt", count)


def workbook(folder, count):
    book = openpyxl.Workbook()
    for row in [("video", "time", "text"), *note_rows(count)]:
        book.active.append(row)
    book.save(folder / "n.xlsx")
    return placing(folder / "n.xlsx", count)


def subtitles(folder, count):
    clocks = [f"{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02},000" for n in range(count + 1)]
    cues = (f"{n + 1}\n{clocks[n]} --> {clocks[n + 1]}\n<i>Line {n}</i> of the film\n\n" for n in range(count))
    (folder / "a.srt").write_text("".join(cues))
    return lambda: as_speech(read_cues(folder / "a.srt"))


def steps(folder, count):
    (folder / "steps.txt").write_text("".join(f"{n + 1}. Stir the pot {n} times\n" for n in range(count)))
    return partial(as_steps, folder / "steps.txt")


def picture(folder, count):
    """`count` is its pixels. Pillow's own memory is not traced."""
    side = round(count**0.5)
    Image.radial_gradient("L").resize((side, side)).convert("RGB").save(folder / "a.png", compress_level=1)
    return partial(read_photo, folder / "a.png")


def grounding(folder, count):
    grounder, rows = zero_shot(DEFAULT_ENCODER), np.random.default_rng(0).standard_normal((count, 768), "f")
    texts = grounder.text.embed(["a dog"])
    return lambda: grounder.answer(grounder.prepare(Features(rows, 1, count)), texts, 5)


USUAL = {
    scoring: 2000,
    notes: 2000,
    timed_lines: 2000,
    workbook: 2000,
    subtitles: 2000,
    steps: 50,
    picture: 12_000_000,
    grounding: 3600,
}


def cost(work):
    """The least CPU seconds of three runs or more, and the most megabytes that Python held."""
    times = []
    while len(times) < 3 or sum(times) < LEAST_SECONDS:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(times), peak / 1e6


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        for prepare, usual in USUAL.items():
            if prepare.__name__ in (sys.argv[1:] or [prepare.__name__]):
                (before, held), (after, most) = (cost(prepare(Path(scratch), count)) for count in (usual, 10 * usual))
                times = f"{before:.4f} to {after:.4f} s of CPU ({after / before:.1f} times)"
                print(f"{prepare.__name__}, {usual:,} to {10 * usual:,}: {times}, {held:.1f} to {most:.1f} MB")
