"""The track of text on screen: each line, and the time for which it stayed."""

import base64
import json
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields

import numpy as np

from timespot.core.errors import require
from timespot.core.progress import reading
from timespot.core.words import Word, as_rows, last_mark
from timespot.index.extractors.base import Block, Extractor
from timespot.index.extractors.screen.tracking import MAX_GAP, Tracklet, in_reading_order, link
from timespot.media.decode.picture import fit
from timespot.media.decode.sample import pictures
from timespot.media.discovery.identity import VideoFile
from timespot.models.ocr import Box, Ocr

STEP = 0.5  # seconds between the pictures that are compared
BLOCK_SECONDS = 60.0
LONGEST_SIDE = 1920  # pixels; a larger picture is shrunk to this
_MARK_LETTERS = 32


class ScreenExtractor(Extractor):
    activity = "Reading the text in"
    _ocr: Ocr | None = None

    def check(self) -> None:
        require("rapidocr", "screen")

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        video, duration = file.video, file.video.duration
        resumed = last_mark(done[-1])[0] if done else 0.0
        if done and resumed >= duration:
            return
        self._ocr = self._ocr or Ocr()
        from timespot.index.extractors.screen.incremental_ocr import IncrementalOcr  # OpenCV comes with the extra

        ocr, unfinished = IncrementalOcr(self._ocr), _from_checkpoint(done[-1]) if done else []
        starts = [step * STEP for step in range(round(resumed / STEP), math.ceil(duration / STEP))]
        middles = [(start + min(start + STEP, duration)) / 2 for start in starts]
        with reading(video.path):
            for start, picture in zip(starts, pictures(video, middles, fit(video, LONGEST_SIDE)), strict=True):
                until = min(start + STEP, duration)
                ocr.see(picture, start, last=until == duration)
                if until == duration or until % BLOCK_SECONDS == 0:
                    lines = link([*unfinished, *ocr.take(until)])
                    # Lines that start together wait for each other, to be written in order.
                    waiting = {line.start for line in lines if until < duration and until - line.lost <= 2 * MAX_GAP}
                    unfinished = [line for line in lines if line.start in waiting]
                    ended = in_reading_order(line for line in lines if line.start not in waiting and line.is_credible)
                    words = ([Word(x.start, min(max(x.end, x.start + STEP), until), x.text)] for x in ended)
                    yield Block(np.concatenate([as_rows(words, until), *_checkpoint(unfinished, until)]), until)


def _checkpoint(unfinished: list[Tracklet], until: float) -> list[np.ndarray]:
    """Marks, which readers of a track skip, for a resumed run to finish these lines. The last counts the others."""
    packed = base64.b85encode(zlib.compress(json.dumps(list(map(asdict, unfinished))).encode())).decode()
    pieces = [packed[first : first + _MARK_LETTERS] for first in range(0, len(packed), _MARK_LETTERS)]
    return [as_rows([], until, source) for source in [*pieces, str(len(pieces))] if unfinished]


def _from_checkpoint(rows: np.ndarray) -> list[Tracklet]:
    if not (count := last_mark(rows)[1]):
        return []
    packed = "".join(last_mark(rows[:stop])[1] for stop in range(-int(count), 0))
    lines = json.loads(zlib.decompress(base64.b85decode(packed)))
    for line in lines:
        line.update({name: Box(*line[name]) for name in ("first_box", "last_box")})
    return [Tracklet(*(line[field.name] for field in fields(Tracklet))) for line in lines]
