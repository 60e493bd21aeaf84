"""Kills `timespot index` at random points of its writing, and checks that every library resumes to the same answers.

The footage is generated: slides with text and synthesised speech, a copy, and five hours of features, so that every
pass, channel and search index is at work. Each library is killed again and again until a run ends by itself. Speech and
text are read by the real models; the pictures by the tests' tiny encoder.
"""

import shutil
import tempfile
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np

import timespot
from harness.bench import table
from support.killing import run
from support.palette import write_encoder
from support.slides import slide
from support.videos import write_video
from support.voice import soundtrack
from timespot.core.rows import unit
from timespot.core.spans import PICTURE, SCREEN, SPEECH
from timespot.store import feature_folder as extracted
from timespot.store.folder import QUICK, LibraryFolder

LINES = ["Tighten the valve.", "The budget is approved.", "Replace the battery.", "Close the kitchen window."]
QUESTIONS = [*LINES, "a dark screen", "something red", '"the battery"']
KILLS = 30
DELAYS = [0, 0.001, 0.01, 0.1]
"""Seconds from the chosen write to the kill, so that some land inside SQLite or a model."""


def write_footage(folder, encoder, rng):
    """The paths to index."""
    for number, seconds in enumerate((100, 40)):
        lines = LINES[2 * number :][:2]
        slides = [slide([line], (320, 96), dark=bool(n)) for n, line in enumerate(lines) for _ in range(seconds // 2)]
        sound = soundtrack(seconds, zip((3, seconds - 8), lines, strict=True), folder)
        write_video(folder / "card" / f"{number}.mp4", slides, fps=1, sound=sound, options={"g": "4"})
    shutil.copy(folder / "card" / "1.mp4", folder / "card" / "copy.mp4")
    timespot.extract(folder / "card" / "1.mp4", features := folder / "features", encoder=encoder)
    real = np.load(features / "1.npy")
    for name in map(str, range(1, 6)):
        rows = unit(real[rng.integers(len(real), size=360)] + rng.normal(0, 0.1, (360, real.shape[1]))).repeat(10, 0)
        seconds = len(rows) * extracted.read_manifest(features)["stride"]
        record = extracted.Extracted(name, f"/elsewhere/{name}.mp4", name, seconds)
        extracted.write_video(features, record, rows.astype(np.float16))
    return [features, folder / "card"]


def answers(path):
    library = timespot.Library(path)
    found = [asdict(video) for video in library.videos()], [library.search(question) for question in QUESTIONS]
    return found, [library.transcript(video.path) for video in library.videos() if not video.missing]


def stored_files(path):
    """SQLite leaves it to the next writer to delete a journal that it does not need."""
    files = (file for file in path.rglob("*") if file.is_file() and not file.name.endswith("-journal"))
    return {file.relative_to(path) for file in files}


def stage(path, whole):
    """How far a killed library had come, going by the finished one."""
    ours, theirs = LibraryFolder(path), LibraryFolder(whole)

    def lacks(channel):
        return len(ours.tracks(channel).stamps()) < len(theirs.tracks(channel).stamps())

    if len(ours.catalogue.entries()) < len(theirs.catalogue.entries()):
        return "Importing and cataloguing"
    if lacks(PICTURE):
        waiting = {entry.fingerprint for entry in ours.catalogue.entries() if not entry.ready}
        return "Full pass" if waiting <= ours.tracks(QUICK).stamps().keys() else "Quick pass"
    return "Speech" if lacks(SPEECH) else "Screen" if lacks(SCREEN) else "Sweeping and search indexes"


def kill_until_done(command, path, whole, writes, rng):
    """The stage of each kill. After each, the library must open, and be searched if it holds a video."""
    while status := (outcome := run([*command, path], kill_at=rng.integers(1, writes), delay=rng.choice(DELAYS)))[0]:
        if status > 0:
            raise SystemExit(f"A resumed run failed: {outcome[2]}")
        if timespot.Library(path).videos():
            timespot.Library(shutil.copytree(path, copy := path.with_name("copy"))).search(LINES[0])
            shutil.rmtree(copy)
        yield stage(path, whole)


@table("Kills")
def kills(bench):
    rng, stages, same = np.random.default_rng(0), Counter(), []
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary).resolve()
        encoder = str(write_encoder(Path(tempfile.mkdtemp(dir=work))))
        command = ["index", *write_footage(work, encoder, rng), "--channels", "picture,speech,screen", "--library"]
        status, writes, printed = run([*command, whole := work / "whole"])
        if status:
            raise SystemExit(printed)
        expected = stored_files(whole), answers(whole)
        while stages.total() < KILLS:
            stages.update(kill_until_done(command, path := work / "killed", whole, writes // 3, rng))
            same.append((stored_files(path), answers(path)) == expected)
            shutil.rmtree(path)
    return {"In each stage": dict(stages) | {"Libraries that ended the same": f"{sum(same)} of {len(same)}"}}
