"""Making the picture's track, in two passes: a quick one over a quarter of the rows, and then the rest."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from timespot.core.encoder import Encoder
from timespot.core.progress import reading
from timespot.core.rows import row_count
from timespot.index.extractors.base import Block, Extractor
from timespot.media.decode.keyframes import quick_rows
from timespot.media.decode.probe import Video, inspect
from timespot.media.decode.proxy import cheapest_source
from timespot.media.discovery.identity import VideoFile
from timespot.models.encoder.rows import BLOCK, encode_rows, sample_rows
from timespot.models.encoder.spec import encoder_spec
from timespot.models.encoder.vision import load_vision
from timespot.store.pictures import sparse_rows


class PictureExtractor(Extractor):
    _vision: Encoder | None = None
    known_rows: Callable[[str], np.ndarray | None] | None = None
    """Gives the sparse rows that a content already has, which are not encoded again."""

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        vision, reached = self.vision(file.video), sum(map(len, done))
        rows = range(reached, row_count(file.video.duration, vision.spec.stride))
        coarse = self.known_rows(file.fingerprint) if self.known_rows else None
        known = {} if coarse is None else dict(zip(coarse["row"].tolist(), coarse["vector"], strict=True))
        with reading(file.video.path):
            source = self.source(file.video)
            proxy = None if source is file.video else source.path.name
            for vectors in encode_rows(source, vision, rows, known):
                reached += len(vectors)
                yield Block(vectors, reached * vision.spec.stride, {"precision": vision.precision, "proxy": proxy})

    def first_row(self, path: Path) -> np.ndarray:
        return next(iter(encode_rows(video := inspect(path), self.vision(video), [0])))[0]

    def vision(self, video: Video) -> Encoder:
        spec = encoder_spec(self.encoder)

        def sample() -> np.ndarray:
            with reading(video.path):
                return sample_rows(video, spec)

        self._vision = self._vision or load_vision(spec, self.precision, seconds=self.seconds, sample=sample)
        return self._vision

    def source(self, video: Video) -> Video:
        return cheapest_source(video, encoder_spec(self.encoder).side) if self.precision == "auto" else video


class QuickExtractor(Extractor):
    """It shares the full pass's tower."""

    activity = "Taking a first look at"

    def __init__(self, full: PictureExtractor) -> None:
        super().__init__(full.encoder, full.precision, full.seconds)
        self._full = full

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        vision, last = self._full.vision(file.video), done[-1]["row"][-1] if done else -1
        with reading(file.video.path):
            source = self._full.source(file.video)
            rows = np.array([row for row in quick_rows(source, vision.spec.stride) if row > last], int)
            for first, vectors in zip(count(0, BLOCK), encode_rows(source, vision, rows.tolist())):
                numbers = rows[first : first + BLOCK]
                yield Block(sparse_rows(numbers, vectors), (numbers[-1] + 1) * vision.spec.stride)
