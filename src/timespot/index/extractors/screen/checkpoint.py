"""The lines that are unfinished at the end of a block, kept in its marks so that a resumed run can finish them.

Readers of a track skip marks. The last one says how many of those before it hold the lines.
"""

import base64
import json
import zlib
from dataclasses import asdict

import numpy as np

from timespot.core.words import as_rows, last_mark
from timespot.index.extractors.screen.joining import Sighting
from timespot.models.ocr.reader import Box

_LETTERS = 32  # in a mark


def with_checkpoint(rows: np.ndarray, unfinished: list[Sighting]) -> np.ndarray:
    if not unfinished:
        return rows
    until, _ = last_mark(rows)
    packed = base64.b85encode(zlib.compress(json.dumps([asdict(line) for line in unfinished]).encode())).decode()
    pieces = [packed[first : first + _LETTERS] for first in range(0, len(packed), _LETTERS)]
    return np.concatenate([rows, *(as_rows([], until, source) for source in [*pieces, str(len(pieces))])])


def unfinished_in(rows: np.ndarray) -> list[Sighting]:
    if not (count := last_mark(rows)[1]):
        return []
    packed = "".join(last_mark(rows[:stop])[1] for stop in range(-int(count), 0))
    lines = json.loads(zlib.decompress(base64.b85decode(packed)))
    return [Sighting(**line | {name: Box(*line[name]) for name in ("first_box", "last_box")}) for line in lines]
