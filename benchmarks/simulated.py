"""Large libraries without large footage, made of mixtures of the evaluation sets' real rows.

Each scene is a run of one real video's rows, blended with runs of two others. No two scenes are alike, but a sentence
still has many near-equal answers, which is the hard case for an index.
"""

import numpy as np

from timespot.core.rows import unit
from timespot.core.spans import PICTURE, SPEECH
from timespot.core.words import Word, as_rows
from timespot.media.discovery.identity import Stamp
from timespot.store.folder import LibraryFolder

LINES_AN_HOUR = 200


class Mixer:
    DISTINCT = 1000
    """Videos. Any more are links to the rows of these, with no speech."""

    def __init__(self, sets):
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

    def speech(self, seconds, rng):
        """Each line is the start of one real sentence and the end of another."""
        for start in np.arange(0, seconds - 4, 3600 / LINES_AN_HOUR).tolist():
            first, second = (self.sentences[n] for n in rng.integers(len(self.sentences), size=2))
            yield [Word(start, start + 4, " ".join([*first[: len(first) // 2], *second[len(second) // 2 :]]))]

    def grow(self, path, videos, seconds):
        """Bring a library up to this many videos. They have no files."""
        folder = LibraryFolder(path)
        tracks = folder.tracks(PICTURE)
        folder.start(self.encoder, 1.0)
        for number in range(len(folder.catalogue.ready()), videos):
            rng, content = np.random.default_rng(number), f"video{number}"
            if number < self.DISTINCT:
                tracks.write(content, self.rows(seconds, rng))
                folder.tracks(SPEECH).write(content, as_rows(self.speech(seconds, rng), seconds))
            else:
                (tracks.folder / f"{content}.npy").hardlink_to(tracks.folder / f"video{number % self.DISTINCT}.npy")
            folder.catalogue.record(f"/simulated/{number}.mp4", content, seconds, Stamp(0, 0), ready=True)
