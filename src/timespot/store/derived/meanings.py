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
        self._saved = set(self._known)

    def of(self, sentences: Sequence[str]) -> Meanings:
        """Only new sentences are computed. Nothing is written."""
        digests = list(map(_digest, sentences))
        if new := {digest: text for digest, text in zip(digests, sentences, strict=True) if digest not in self._known}:
            computed = (part.astype(np.float16) for part in self._model.meanings(list(new.values())))
            self._known.update(zip(new, map(Meanings, *computed), strict=True))
        topics, actions = zip(*(self._known[digest] for digest in digests), strict=True)
        return Meanings(np.array(topics, np.float32), np.array(actions, np.float32))

    def build(self, sentences: Sequence[str]) -> None:
        """Have the file hold just these, and none of their words."""
        digests = list(map(_digest, sentences := list(dict.fromkeys(sentences))))
        if set(digests) != self._saved:
            topics, actions = (part.astype(np.float16) for part in self.of(sentences)) if sentences else ((), ())
            keys, content = np.array([list(digest) for digest in digests], np.uint8), io.BytesIO()
            np.savez(content, digests=keys, topics=topics, actions=actions)
            with suppress(TimespotError):  # a read-only library is searched all the same
                write_bytes(self._path, content.getvalue())
            self._saved = set(digests)


def _digest(sentence: str) -> bytes:
    return hashlib.sha256(sentence.encode()).digest()[:12]
