"""Making the picture's track, in two passes: a quick one over an eighth of the rows, and then the rest."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from timespot.core.encoder import EncoderSpec, Vision
from timespot.core.progress import reading
from timespot.core.rows import row_count
from timespot.index.extractors.base import Block, Extractor
from timespot.media.decode.keyframes import quick_rows
from timespot.media.decode.probe import Video, inspect
from timespot.media.decode.proxy import cheapest_source
from timespot.media.discovery.identity import VideoFile
from timespot.models.encoder.registry import encoder_named, encoder_spec
from timespot.models.encoder.rows import encode_rows, sample_rows
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.store.pictures import sparse_rows

TOLERANCE = 0.045
"""For blending rows, in the default encoder's cosines: a little less than a head camera loses from frame to frame."""


class PictureExtractor(Extractor):
    _vision: Vision | None = None
    known_rows: Callable[[str], np.ndarray | None] | None = None
    """Gives the sparse rows that a content already has, which are not encoded again."""

    @property
    def spec(self) -> EncoderSpec:
        return encoder_spec(self.encoder, self.stride)

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        spec, vision, reached = self.spec, self.vision(file.video), sum(map(len, done))
        rows = range(reached, row_count(file.video.duration, spec.stride))
        coarse = self.known_rows(file.fingerprint) if self.known_rows else None
        known = {} if coarse is None else dict(zip(coarse["row"].tolist(), coarse["vector"], strict=True))
        with reading(file.video.path):
            source = self.source(file.video)
            proxy = None if source is file.video else source.path.name
            blends = (self.precision, self.encoder, vision.device) == ("auto", DEFAULT_ENCODER, "cpu")
            for vectors in encode_rows(source, spec, vision, rows, known, TOLERANCE * blends):
                origin = {"precision": vision.precision, "proxy": proxy, "rows": "blended" if blends else "encoded"}
                reached += len(vectors)
                yield Block(vectors, reached * spec.stride, origin)

    def first_row(self, path: Path) -> np.ndarray:
        return next(iter(encode_rows(video := inspect(path), self.spec, self.vision(video), [0])))[0]

    def vision(self, video: Video) -> Vision:
        def sample() -> np.ndarray:
            with reading(video.path):
                return sample_rows(video, self.spec)

        self._vision = self._vision or encoder_named(self.encoder).vision(self.precision, self.seconds, sample)
        return self._vision

    def source(self, video: Video) -> Video:
        return cheapest_source(video, self.spec.side) if self.precision == "auto" else video


class QuickExtractor(Extractor):
    """It shares the full pass's tower."""

    activity = "Taking a first look at"

    def __init__(self, full: PictureExtractor) -> None:
        super().__init__(full.encoder, full.precision, full.seconds, stride=full.stride)
        self._full = full

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        spec, vision, last = self._full.spec, self._full.vision(file.video), done[-1]["row"][-1] if done else -1
        with reading(file.video.path):
            source = self._full.source(file.video)
            rows = np.array([row for row in quick_rows(source, spec.stride) if row > last], int)
            for first, vectors in zip(count(0, spec.block), encode_rows(source, spec, vision, rows.tolist())):
                numbers = rows[first : first + spec.block]
                yield Block(sparse_rows(numbers, vectors), (numbers[-1] + 1) * spec.stride)
