"""The track of text on screen: each line, and the time for which it stayed."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from timespot.core.errors import require
from timespot.core.report import reading
from timespot.core.words import Word, as_rows, last_mark
from timespot.index.extractors.base import Block, Extractor
from timespot.index.extractors.screen.checkpoint import unfinished_in, with_checkpoint
from timespot.index.extractors.screen.joining import RULES, Sighting, in_reading_order, join
from timespot.media.decode.picture import fit
from timespot.media.decode.sample import pictures
from timespot.media.discovery.identity import VideoFile
from timespot.models.ocr.reader import Reader

STEP = 0.5
"""Seconds between the pictures that are compared."""
BLOCK_SECONDS = 60.0
LONGEST_SIDE = 1920
"""Pixels. A larger picture is shrunk to this."""


class ScreenExtractor(Extractor):
    activity = "Reading the text in"
    _reader: Reader | None = None

    def check(self) -> None:
        require("rapidocr", "screen")

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        video, duration = file.video, file.video.duration
        resumed = last_mark(done[-1])[0] if done else 0.0
        if done and resumed >= duration:
            return
        if not video.width or duration <= 0:
            yield Block(as_rows([], duration), duration)
            return
        self._reader = self._reader or Reader()
        from timespot.index.extractors.screen.scanning import Scanner  # needs OpenCV, which comes with the extra

        scanner, lines = Scanner(self._reader), unfinished_in(done[-1]) if done else []
        starts = [step * STEP for step in range(round(resumed / STEP), math.ceil(duration / STEP))]
        middles = [(start + min(start + STEP, duration)) / 2 for start in starts]
        with reading(video.path):
            for start, picture in zip(starts, pictures(video, middles, fit(video, LONGEST_SIDE)), strict=True):
                until = min(start + STEP, duration)
                scanner.see(picture, start, last=until == duration)
                if until == duration or until % BLOCK_SECONDS == 0:
                    lines = join([*lines, *scanner.take(until)], until if until < duration else math.inf)
                    finished, lines = _split(lines, until) if until < duration else (lines, [])
                    yield Block(with_checkpoint(_as_block(finished, until), lines), until)


def _split(lines: list[Sighting], until: float) -> tuple[list[Sighting], list[Sighting]]:
    """The finished lines and the others. Those that start together wait for each other, to be written in order."""
    waiting = {line.start for line in lines if until - line.lost <= 2 * RULES.gap}
    return [line for line in lines if line.start not in waiting], [line for line in lines if line.start in waiting]


def _as_block(lines: list[Sighting], until: float) -> np.ndarray:
    credible = in_reading_order(line for line in lines if line.is_credible)
    return as_rows(
        [[Word(line.start, min(max(line.end, line.start + STEP), until), line.text)] for line in credible], until
    )
