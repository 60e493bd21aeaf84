"""Large libraries without large footage, made of mixtures of the evaluation sets' real rows and sentences.

Each scene is a run of one real video's rows, blended with runs of two others. No two scenes are alike, but a sentence
still has many near-equal answers, which is the hard case for an index. Each line of speech and each note is the start
of one real sentence and the end of another.
"""

import inspect
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from huggingface_hub.constants import HF_HOME

from timespot.core.rows import unit
from timespot.core.spans import PICTURE, SPEECH
from timespot.core.words import Word, as_rows
from timespot.media.discovery.identity import Stamp
from timespot.store.folder import LibraryFolder

SETS = ["kitchen", "charades", "activities", "fixed", "objects", "reel"]
LINES_AN_HOUR, NOTES_AN_HOUR = 200, 10
JOINT = " / "


class Mixer:
    """The reel's sentences are kept out of what is said and noted, to be asked."""

    def __init__(self, bench):
        sets = [bench.footage(name) for name in SETS]
        folders = [LibraryFolder(footage.library.path) for footage in sets]
        self.encoder = folders[0].encoder
        rows = unit(np.concatenate([f.pictures.features(entry).rows for f in folders for entry in f.catalogue.ready()]))
        self.mean = rows.mean(0)
        self.centred = rows - self.mean
        self.sentences = [row["text"].split() for each in sets if each.name != "reel" for row in each.labels]

    def rows(self, seconds, rng):
        scenes, count = [], 0
        while count < seconds:
            length, weights = int(np.clip(rng.lognormal(2.7, 0.7), 3, 120)), rng.dirichlet([1, 1, 1]) ** 0.5
            starts = rng.integers(len(self.centred) - length, size=3)
            scenes.append(sum(w * self.centred[s : s + length] for w, s in zip(weights.tolist(), starts, strict=True)))
            count += length
        return unit(self.mean + np.concatenate(scenes)[:seconds]).astype(np.float16)

    def sentence(self, rng, joint=JOINT):
        first, second = (self.sentences[n] for n in rng.integers(len(self.sentences), size=2))
        return " ".join(first[: len(first) // 2]) + joint + " ".join(second[len(second) // 2 :])

    def write(self, path, videos, seconds):
        """The videos have no files. Their names say that they were recorded an hour apart."""
        folder, notes = LibraryFolder(path), []
        folder.start(self.encoder, 1.0)
        for number in range(videos):
            rng, content = np.random.default_rng(number), f"video{number}"
            folder.tracks(PICTURE).write(content, self.rows(seconds, rng))
            starts = np.arange(0, seconds - 4, 3600 / LINES_AN_HOUR).tolist()
            lines = [[Word(start, start + 4, self.sentence(rng))] for start in starts]
            folder.tracks(SPEECH).write(content, as_rows(lines, seconds))
            name = f"/simulated/{datetime(2024, 1, 1) + timedelta(hours=number):%Y%m%d_%H%M%S}.mp4"
            folder.catalogue.record(name, content, seconds, Stamp(0, 0), ready=True)
            entry, noted = folder.catalogue.by_path(name), rng.poisson(NOTES_AN_HOUR * seconds / 3600)
            notes += [(entry, self.sentence(rng), at, at + 8) for at in rng.uniform(0, seconds - 8, noted).tolist()]
        folder.recordings.save({f"video{number}": {} for number in range(videos)})
        folder.notes.save_new(notes)


class Version:
    """The installed timespot, or the release in a `source` folder. Each has its own libraries and converted models."""

    def __init__(self, bench, source=None):
        self.bench, self.source, self.environment = bench, source, dict(os.environ)
        self.folder = bench.work / "simulated" / ("release" if source else "now")
        if source:
            paths = os.pathsep.join(filter(None, [str(source), os.environ.get("PYTHONPATH")]))
            self.environment |= {"PYTHONPATH": paths, "XDG_CACHE_HOME": str(self.folder / "cache"), "HF_HOME": HF_HOME}

    def run(self, function, *arguments):
        """In a process that does nothing else. The function imports what it needs, and takes and gives plain data."""
        call = f"print(json.dumps({function.__name__}(*json.load(sys.stdin))))"
        script = f"import json, logging, sys\nlogging.disable(logging.WARNING)\n{inspect.getsource(function)}\n{call}"
        given, command = json.dumps(arguments, default=str), [sys.executable, "-c", script]
        done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, env=self.environment, check=True)
        return json.loads(done.stdout)

    def library(self, videos, seconds):
        """Its path. It is made and indexed once, and is now in the system's cache as far as it fits."""
        path = self.folder / f"{videos}x{seconds}"
        if not (done := path.with_suffix(".done")).exists():
            shutil.rmtree(path, ignore_errors=True)
            if self.source:
                self.copy(Version(self.bench).library(videos, seconds), path)
            else:
                Mixer(self.bench).write(path, videos, seconds)
            self.run(_index, path, JOINT, bool(self.source))
            done.touch()
        for file in path.rglob("*.*"):
            file.read_bytes()
        return path

    def copy(self, library, to):
        """Of a library of the installed version, in this one's format and without indexes. Tracks are linked."""

        def place(file, copy):
            (os.link if file.endswith(".npy") else shutil.copy)(file, copy)

        shutil.copytree(library, to, ignore=shutil.ignore_patterns("search"), copy_function=place)
        if self.source:
            manifest = Path(to, "library.json")
            manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 1}))
            with closing(sqlite3.connect(Path(to, "catalogue.sqlite"))) as catalogue:
                catalogue.execute("PRAGMA user_version = 1")
        return to


def _index(path, joint, is_release):
    """A line's meaning is taken as the sum of its halves'. The model would need 20 minutes for 1,000 hours."""
    from functools import cache
    from importlib import import_module

    import numpy as np

    import timespot

    model = import_module("timespot.encoders.meaning" if is_release else "timespot.models.sentence.meaning")
    of_half = cache(lambda half, compute=model.SentenceModel.vectors: compute(model.sentence_model(), [half])[0])

    def vectors(_, sentences):
        sums = np.array([sum(map(of_half, sentence.split(joint))) for sentence in sentences])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    model.SentenceModel.vectors = vectors
    if not is_release:
        searcher = timespot.Library(path)._searcher  # noqa: SLF001 (`index` would, but for the missing files)
        searcher.prepare(lambda *_: None)
        searcher.prepare_notes()
    timespot.Library(path).search("a dog runs across the road")
