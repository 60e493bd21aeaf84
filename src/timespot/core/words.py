"""A track of words: what was said or shown, line by line, as one array of records.

Besides words it holds marks. Each says how far the video has been gone through, so that a stopped run can resume, and
where the words came from. So no track and no block of one is ever empty.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

_GOES_ON, _OPENS, _MARK = range(3)
_RECORD = np.dtype([("start", "<f8"), ("end", "<f8"), ("kind", "u1"), ("text", "S32")])
_PIECE = re.compile(r"[\x00-\x7f]{1,32}|.{1,8}", re.DOTALL)  # at most 32 bytes of UTF-8


class Word(NamedTuple):
    start: float
    end: float
    text: str
    """With the space before it, if it has one."""


@dataclass(frozen=True)
class Utterance:
    """A sentence that was said, a subtitle, or a line of text on screen.

    Attributes:
        start: Seconds.
        end: Seconds.
        text: The words.
    """

    start: float
    end: float
    text: str


def as_rows(lines: Iterable[Sequence[Word]], until: float, source: str = "") -> np.ndarray:
    """A block of a track. `until` is the time up to which it is complete, and `source` has up to 32 letters."""
    records = []
    for line in lines:
        pieces = ((start, end, piece) for start, end, text in line for piece in _PIECE.findall(text.replace("\0", "")))
        records += [
            (start, end, _GOES_ON if place else _OPENS, piece.encode(errors="replace"))
            for place, (start, end, piece) in enumerate(pieces)
        ]
    return np.array([*records, (until, until, _MARK, source.encode())], _RECORD)


def last_mark(rows: np.ndarray) -> tuple[float, str]:
    """The `until` and `source` of the last block."""
    return float(rows["end"][-1]), rows["text"][-1].decode()


def utterances_in(rows: np.ndarray) -> list[Utterance]:
    """In the order of their starts; those that start together, as they were written."""
    words = rows[rows["kind"] != _MARK]
    starts, ends, texts = (words[name].tolist() for name in ("start", "end", "text"))
    found = (
        Utterance(round(starts[first], 2), round(ends[stop - 1], 2), b"".join(texts[first:stop]).decode().strip())
        for first, stop in _line_bounds(words)
    )
    return sorted(found, key=lambda utterance: utterance.start)


def timed_lines(rows: np.ndarray) -> list[list[Word]]:
    """The same lines, word by word. The words of a subtitle share its time by their lengths."""
    words, lines = rows[rows["kind"] != _MARK], []
    for first, stop in _line_bounds(words):
        timed = groupby(words[first:stop].tolist(), key=lambda record: record[:2])
        parts = (Word(start, end, b"".join(each[3] for each in records).decode()) for (start, end), records in timed)
        lines.append([word for part in parts for word in _split(part)])
    return sorted(filter(None, lines), key=lambda line: line[0].start)


def _line_bounds(words: np.ndarray) -> Iterable[tuple[int, int]]:
    return pairwise([*np.flatnonzero(words["kind"] == _OPENS).tolist(), len(words)])


def _split(part: Word) -> Iterable[Word]:
    pace = (part.end - part.start) / max(1, len(part.text.rstrip()))
    for word in re.finditer(r"\s*\S+", part.text):
        yield Word(round(part.start + word.start() * pace, 2), round(part.start + word.end() * pace, 2), word[0])
