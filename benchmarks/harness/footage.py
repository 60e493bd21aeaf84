"""Raw-video sets as libraries."""

import hashlib
import json
import shutil
import tempfile
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from unittest import mock

import numpy as np

import timespot
from timespot.core.spans import PICTURE, iou
from timespot.index.extractors.picture import PictureExtractor
from timespot.media.decode.probe import inspect
from timespot.models.encoder.registry import encoder_spec
from timespot.models.encoder.rows import row_pictures
from timespot.store import feature_folder as stored
from timespot.store.folder import LibraryFolder


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


class KeptVision:
    device, precision = "cpu", "int8"

    def __init__(self, vectors):
        self.vectors, self.count = vectors, 0

    @staticmethod
    def key(picture):
        return hashlib.sha1(picture.tobytes()).digest()

    def __call__(self, pictures):
        self.count += len(pictures)
        return np.array([self.vectors[self.key(picture)] for picture in pictures])


class FootageSet:
    """A folder of videos and their labels.jsonl. Any row of a sentence in a video is a right answer for it."""

    def __init__(self, folder, work):
        self.folder, self.work, self.name, self.title = folder, work, folder.name, folder.name.capitalize()
        self.labels, self.truths = read_lines(folder / "labels.jsonl"), defaultdict(list)
        for row in self.labels:
            self.truths[row["video"], row["text"]].append((row["start"], row["end"]))
        self.videos = [row["video"] for row in self.labels]
        self.questions = read_lines(file) if (file := folder / "questions.jsonl").exists() else []

    @cached_property
    def every_frame(self):
        """The library with no row left out. Only this one is encoded."""
        library = timespot.Library(self.work / "int8" / self.name)
        library.index(self.folder, precision="int8", channels="picture,speech" if self.name == "talk" else "picture")
        return library

    @cached_property
    def library(self):
        """As default settings make it."""
        if self.name == "talk":
            return self.every_frame
        library = timespot.Library(self.work / "default" / self.name)
        if not (count := library.path.with_suffix(".encoded")).exists():
            shutil.rmtree(library.path, ignore_errors=True)
            count.write_text(str(self.replay(library)))
        self.encoded = int(count.read_text())
        return library

    def replay(self, library, **options):
        """`index`, with each picture's vector looked up in `every_frame`. Returns how many it asked for."""
        with mock.patch.object(PictureExtractor, "vision", return_value=(vision := KeptVision(self._vectors))):
            library.index(self.folder, channels="picture", **options)
        return vision.count

    @cached_property
    def _vectors(self):
        folder, vectors = LibraryFolder(self.every_frame.path), {}
        for entry in folder.catalogue.ready():
            rows = folder.pictures.features(entry).rows.astype(np.float32)
            pictures = row_pictures(inspect(Path(entry.path)), encoder_spec(folder.encoder), range(len(rows)))
            vectors.update(zip(map(KeptVision.key, pictures), rows, strict=True))
        return vectors

    @cached_property
    def features(self):
        """Of `library`, by the videos' names."""
        folder = LibraryFolder(self.library.path)
        return {name: folder.pictures.features(folder.videos.named(name)) for name in self.durations}

    @cached_property
    def durations(self):
        return {Path(video.path).stem: video.duration for video in self.every_frame.videos()}

    def iou(self, row, span):
        return float(iou(span, self.truths[row["video"], row["text"]]).max())

    def first_iou(self, row, library=None, text=None, **options):
        """Of the first answer to a label's sentence, or to another `text` for it, in its own video."""
        (first,) = (library or self.library).search(text or row["text"], video=row["video"], top=1, **options)
        return self.iou(row, (first.start, first.end))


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
    with ExitStack() as stack:
        if notes:
            stack.callback(library.remove_note, *(note.id for note in library.import_notes(notes)))
        yield


def as_notes(labels, rng=None):
    """With `rng`, each has only a timestamp: its centre, plus noise of 0.35 lengths."""
    if rng is None:
        return [{key: row[key] for key in ("video", "text", "start", "end")} for row in labels]
    last = {row["video"]: row["end"] for row in sorted(labels, key=lambda row: row["end"])}
    times = (rng.normal((row["start"] + row["end"]) / 2, 0.35 * (row["end"] - row["start"])) for row in labels)
    pairs = zip(labels, times, strict=True)
    return [{"video": r["video"], "text": r["text"], "start": min(max(t, 0), last[r["video"]])} for r, t in pairs]


def library_from_rows(folder, encoder, videos):
    """Of (name, rows at one a second), as if `extract` had written them."""
    library = timespot.Library(folder / "library")
    if not library.path.exists():
        stored.start_folder(folder / "extracted", encoder, 1.0)
        for name, rows in videos:
            stored.write_video(folder / "extracted", stored.Extracted(name, f"/{name}.mp4", name, len(rows)), rows)
        library.index(folder / "extracted")
    return library
