"""The meanings of the notes' sentences, kept between runs. The file is derived: a damaged one is made again."""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.files import write_bytes
from timespot.models.sentence.meaning import Meanings, SentenceModel


class MeaningCache:
    def __init__(self, folder: Path, model: SentenceModel) -> None:
        self._path, self._model = folder / f"meanings-{model.identity}.npz", model
        self._known: dict[bytes, Meanings] = {}
        with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(self._path) as stored:
            rows = map(Meanings, stored["topics"], stored["actions"])
            self._known = dict(zip(map(bytes, stored["digests"]), rows, strict=True))

    def of(self, sentences: Sequence[str]) -> Meanings:
        """Only new sentences are computed. The file then holds just these, and none of their words."""
        digests = [hashlib.sha256(sentence.encode()).digest()[:12] for sentence in sentences]
        new = {digest: text for digest, text in zip(digests, sentences, strict=True) if digest not in self._known}
        if new:
            computed = (part.astype(np.float16) for part in self._model.meanings(list(new.values())))
            self._known.update(zip(new, map(Meanings, *computed), strict=True))
        topics, actions = map(np.array, zip(*(self._known[digest] for digest in digests), strict=True))
        if new or len(digests) < len(self._known):
            self._known, content = {digest: self._known[digest] for digest in digests}, io.BytesIO()
            keys = np.frombuffer(b"".join(digests), np.uint8).reshape(len(digests), -1)
            np.savez(content, digests=keys, topics=topics, actions=actions)
            with suppress(TimespotError):  # a read-only library is searched all the same
                write_bytes(self._path, content.getvalue())
        return Meanings(topics.astype(np.float32), actions.astype(np.float32))
