"""Sentences to vectors, by a text tower of the CLIP kind in ONNX Runtime."""

import hashlib
import threading
from collections.abc import Sequence

import numpy as np

from timespot.core.files import remembered
from timespot.models.cache import cache_folder, in_parts
from timespot.models.devices import cores
from timespot.models.encoder.background_vectors import precomputed_vectors
from timespot.models.encoder.spec import clip_spec, is_large
from timespot.models.encoder.tokenizer import TokenRows
from timespot.models.onnx import towers
from timespot.models.onnx.runtime import Network

_BATCH = 32
_PROGRESS_EVERY = 8  # sentences
_MOST_THREADS_PER_SENTENCE = 4  # its matrices have only 64 rows


class OnnxText:
    """Loaded when it is first used. A large one is in int8, unless that harms it or it is `exact`."""

    def __init__(self, name: str, *, exact: bool = False) -> None:
        self.name, self._exact, self._lock = name, exact, threading.Lock()
        self._parts: tuple[TokenRows, Network] | None = None

    def _loaded(self) -> tuple[TokenRows, Network]:
        """By one thread, and then used by all at once."""
        with self._lock:
            self._parts = self._parts or (TokenRows(clip_spec(self.name)), self._network())
            return self._parts

    def _network(self) -> Network:
        spec, threads = clip_spec(self.name), min(cores(), _MOST_THREADS_PER_SENTENCE)
        quantised = is_large(self.name) and not self._exact
        return towers.opened(
            lambda: (towers.int8_text(spec) if quantised else None) or towers.fp32(spec, "text"),
            lambda folder: Network(folder, threads),
        )

    def vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """(sentences, width) unit vectors."""
        rows, network = self._loaded()
        batches = (sentences[first : first + _BATCH] for first in range(0, len(sentences), _BATCH))
        return np.concatenate([network([rows(sentence) for sentence in batch]) for batch in batches])

    def remembered_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """`vectors` of a fixed list, kept on disk between runs."""
        digest = hashlib.sha256("\n".join(sentences).encode()).hexdigest()[:16]

        def embed() -> np.ndarray:
            if (stored := precomputed_vectors(self.name, sentences, self.vectors)) is not None:
                return stored
            self._loaded()  # so that converting is not counted as embedding
            return in_parts(self.vectors, sentences, _PROGRESS_EVERY, "Embedding background sentences")

        return remembered(cache_folder(self.name) / f"sentences-{towers.VERSION}-{digest}.npy", embed)
