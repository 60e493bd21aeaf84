"""Encoding, during a search, what the library holds no rows for."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache

from timespot.core.rows import Features, row_count
from timespot.core.spans import Span, runs
from timespot.media.decode.probe import Video
from timespot.media.decode.sample import pictures
from timespot.models.encoder.rows import row_pictures, sample_rows
from timespot.models.encoder.shortcuts import encode_block
from timespot.models.encoder.spec import EncoderSpec, encoder_spec
from timespot.models.encoder.vision import Vision, load_vision
from timespot.store.catalogue import Entry

if TYPE_CHECKING:
    from PIL.Image import Image

FRAMES_PER_ROW = 3
"""In a closer look."""
_CROP = 0.4  # a crop's share of the frame's width and height; three by three of them overlap a little


class Lens:
    """What is kept between searches: the vision tower, and the pictures that it has encoded."""

    def __init__(self, encoder: str) -> None:
        self._encoder, self._lock = encoder, threading.Lock()
        self._vision: Vision | None = None
        self._crops: LRUCache[tuple[str, float], np.ndarray] = LRUCache(1024)
        self._finer: LRUCache[tuple[str, int], np.ndarray | None] = LRUCache(8192)

    @property
    def spec(self) -> EncoderSpec:
        return encoder_spec(self._encoder)

    def load(self, sample: Video | np.ndarray) -> Vision:
        """The tower. If it has to be converted, it is checked on the video or the rows of pictures."""

        def pictures() -> np.ndarray:
            return sample_rows(sample, self.spec) if isinstance(sample, Video) else sample

        with self._lock:
            if self._vision is None:
                self._vision = load_vision(self.spec, "auto", seconds=0, sample=pictures)
            return self._vision

    def _encode(self, video: Video | None, rows: np.ndarray) -> np.ndarray:
        return encode_block(rows, self.load(video or rows))

    def rows(self, video: Video, numbers: Sequence[int]) -> np.ndarray:
        """The vectors that indexing would give for some rising rows."""
        return self._encode(video, np.stack(list(row_pictures(video, self.spec, numbers))))

    def photo(self, photo: "Image") -> np.ndarray:
        """The (width,) vector of a still picture, scaled and cropped as a video's frames are."""
        side, (width, height) = self.spec.side, self.spec.scaled_size(*photo.size)
        left, top = (width - side) // 2, (height - side) // 2
        picture = np.asarray(photo.resize((width, height)))[top : top + side, left : left + side]
        return self._encode(None, np.tile(picture, (1, self.spec.frames, 1, 1, 1)))[0]

    def stretch(self, video: Video, span: Span) -> Features:
        """The rows that indexing would give for a part of a video."""
        stride, count = self.spec.stride, row_count(video.duration, self.spec.stride)
        first = min(max(0, int(span.start / stride)), count - 1)
        rows = range(first, min(int(span.end / stride) + 1, count))
        return Features(self.rows(video, rows), stride, video.duration, first * stride)

    def crops(self, entry: Entry, video: Video, middle: float) -> np.ndarray:
        """(9, width) vectors for parts of the row around the time `middle`."""
        with self._lock:
            vectors = self._crops.get((entry.fingerprint, middle))
        if vectors is None:
            side, whole = self.spec.side, round(self.spec.side / _CROP)
            times = middle + self.spec.stride * ((np.arange(self.spec.frames) + 0.5) / self.spec.frames - 0.5)
            frames = np.stack(list(pictures(video, times.tolist(), (whole, whole), method=self.spec.method)))
            corners = 0, (whole - side) // 2, whole - side
            parts = [frames[:, top : top + side, left : left + side] for top in corners for left in corners]
            vectors = self._encode(video, np.stack(parts))
            with self._lock:
                self._crops[entry.fingerprint, middle] = vectors
        return vectors

    def finer_rows(self, entry: Entry, video: Video, rows: range) -> np.ndarray:
        """Vectors for rows that are FRAMES_PER_ROW times as short as the stored ones."""
        with self._lock:
            vectors = {row: self._finer.get((entry.fingerprint, row)) for row in rows}
        spec = replace(self.spec, stride=self.spec.stride / FRAMES_PER_ROW)
        for first, stop in runs(np.array([vector is None for vector in vectors.values()])):
            new = rows[first:stop]
            vectors.update(zip(new, self._encode(video, np.stack(list(row_pictures(video, spec, new)))), strict=True))
        with self._lock:
            self._finer.update({(entry.fingerprint, row): vector for row, vector in vectors.items()})
        return np.array(list(vectors.values()))
