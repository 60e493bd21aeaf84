"""Encoding, during a search, what the library holds no rows for."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache, cachedmethod

from timespot.core.encoder import EncoderSpec, Vision
from timespot.core.rows import Features, row_count
from timespot.core.spans import Span
from timespot.media.decode.probe import Video
from timespot.media.decode.sample import pictures
from timespot.models.encoder.blocks import encode_block
from timespot.models.encoder.registry import encoder_named, encoder_spec
from timespot.models.encoder.rows import row_pictures, sample_rows
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.store.folder import LibraryFolder

if TYPE_CHECKING:
    from PIL.Image import Image

FRAMES_PER_ROW = 3
"""In a closer look."""
_CROP = 0.4  # a crop's share of the frame's width and height; three by three of them overlap a little


class LiveEncoder:
    """It keeps the vision tower between searches, and what a closer look has encoded."""

    def __init__(self, folder: LibraryFolder) -> None:
        self._folder, self._lock, self._kept = folder, threading.Lock(), LRUCache[tuple, np.ndarray](1024)
        self._vision: Vision | None = None

    @property
    def name(self) -> str:
        return self._folder.encoder or DEFAULT_ENCODER

    @property
    def spec(self) -> EncoderSpec:
        return encoder_spec(self.name, self._folder.stride)

    def load(self, sample: Video | np.ndarray) -> Vision:
        """The tower. If it has to be converted, it is checked on the video or the rows of pictures."""

        def pictures() -> np.ndarray:
            return sample_rows(sample, self.spec) if isinstance(sample, Video) else sample

        with self._lock:
            self._vision = self._vision or encoder_named(self.name).vision("auto", 0, pictures)
            return self._vision

    def rows(self, video: Video, numbers: Sequence[int], per_row: int = 1) -> np.ndarray:
        """The vectors of some rising rows, or of rows that are `per_row` times as short."""
        spec = self.spec.at(self.spec.stride / per_row)
        return encode_block(np.stack(list(row_pictures(video, spec, numbers))), spec, self.load(video))

    def photo(self, photo: "Image") -> np.ndarray:
        """The (width,) vector of a still picture, scaled and cropped as a video's frames are."""
        picture = self.spec.square(np.array(photo.resize(self.spec.scaled_size(*photo.size))))
        row = np.tile(picture, (1, self.spec.frames, 1, 1, 1))
        return encode_block(row, self.spec, self.load(row))[0]

    def stretch(self, video: Video, span: Span) -> Features:
        """The rows that indexing would give for a part of a video."""
        stride, count = self.spec.stride, row_count(video.duration, self.spec.stride)
        first = min(max(0, int(span.start / stride)), count - 1)
        rows = range(first, min(int(span.end / stride) + 1, count))
        return Features(self.rows(video, rows), stride, video.duration, first * stride)

    @cachedmethod(lambda self: self._kept, lambda _, content, video, at: (content, at), lambda self: self._lock)
    def crops(self, content: str, video: Video, middle: float) -> np.ndarray:
        """(9, width) vectors for parts of the row around the time `middle`. `content` is the video's fingerprint."""
        side, whole = self.spec.side, round(self.spec.side / _CROP)
        times = middle + (self.spec.clip or self.spec.stride) * (
            (np.arange(self.spec.frames) + 0.5) / self.spec.frames - 0.5
        )
        frames = np.stack(list(pictures(video, times.tolist(), (whole, whole), method=self.spec.method)))
        corners = 0, (whole - side) // 2, whole - side
        parts = [frames[:, top : top + side, left : left + side] for top in corners for left in corners]
        return encode_block(np.stack(parts), self.spec, self.load(video))

    @cachedmethod(lambda self: self._kept, lambda _, content, video, rows: (content, rows), lambda self: self._lock)
    def finer_rows(self, content: str, video: Video, rows: range) -> np.ndarray:
        return self.rows(video, rows, FRAMES_PER_ROW)
