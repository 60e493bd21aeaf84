"""A taught model: notes with the rows of their videos.

It answers as a library with those notes would, so it can be carried to any library of the same encoder.
"""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from timespot.core.encoder import NoText, Text
from timespot.core.grounder import Answer, Grounder
from timespot.core.model_folder import damage_explained, read_config, read_weights, write_model
from timespot.core.rows import Features
from timespot.core.spans import Span
from timespot.models.sentence.meaning import sentence_model
from timespot.search.notes.notebook import Notebook, Noted
from timespot.search.notes.relevance import Wordings

METHOD = "notes"
"""Its name in model.json."""


class Taught(Grounder):
    text = NoText()

    def __init__(self, encoder: str, notes: Sequence[Noted], videos: dict[str, Features], usual: np.ndarray) -> None:
        """`videos` holds the whole features of each noted video, by fingerprint."""
        self.encoder, self.notes, self._videos, self._usual = encoder, notes, videos, usual
        self.identity = hashlib.sha256(repr((encoder, notes)).encode()).hexdigest()
        self.stride = next(iter(videos.values())).stride

    def footage(self, content: str, stretch: Span) -> Features:
        return self._videos[content].excerpt(stretch)

    @cached_property
    def notebook(self) -> Notebook:
        sentences, model = list(dict.fromkeys(note.text for note in self.notes)), sentence_model()
        wordings = Wordings(sentences, (model, model.vectors(sentences)) if model else None)
        return Notebook(self.notes, wordings, self.footage, self._usual, self.encoder)

    def stand_in(self, sentence: str) -> Grounder:
        return self.notebook.grounder(sentence)

    def prepare(self, features: Features) -> Features:
        return features

    def ground(self, video: Features, texts: Sequence[Text], top: int) -> list[Answer]:
        grounders = ((self.stand_in(text.sentence), text.sentence) for text in texts)
        return [each.answer(each.prepare(video), each.text.embed([asked]), top)[0] for each, asked in grounders]

    def write(self, folder: Path, record: dict[str, Any], *, force: bool) -> None:
        arrays = {f"rows.{content}": video.rows for content, video in self._videos.items()}
        durations = {content: video.duration for content, video in self._videos.items()}
        listed = json.dumps({"notes": self.notes, "durations": durations}).encode()
        arrays |= {"usual": self._usual, "notes": np.frombuffer(listed, np.uint8)}
        shape = {"encoder": self.encoder, "stride": self.stride}
        config = {"method": METHOD, "shape": shape, "training": record}
        write_model(folder, save(arrays), config, force=force)

    @classmethod
    def from_folder(cls, folder: Path) -> "Taught":
        config = read_config(folder)
        with damage_explained(folder):
            arrays, shape = load(read_weights(folder, config)), config["shape"]
            listed = json.loads(arrays["notes"].tobytes())
            videos = {
                content: Features(arrays[f"rows.{content}"], float(shape["stride"]), duration, content=content)
                for content, duration in listed["durations"].items()
            }
            return cls(shape["encoder"], [Noted(*note) for note in listed["notes"]], videos, arrays["usual"])
