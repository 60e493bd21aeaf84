"""A track of words: what was said or shown, line by line, as one array of records.

Besides words it holds marks. Each says how far the video has been gone through, so that a stopped run can resume, and
where the words came from. So no track and no block of one is ever empty.

Speech may come in several versions, such as subtitles in three languages. The first is the transcript.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

_GOES_ON, _OPENS, _MARK = range(3)  # in version n after the first, a line opens with _MARK + n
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


def language_in(labels: str) -> str | None:
    """The two letters of the first language that something like "pt-BR", "ger.forced" or "2_English" names."""
    from iso639 import Lang, is_language

    words = (form for word in re.findall(r"[^\W\d_]+", labels) for form in (word.lower(), word.title()))
    return next(filter(None, (Lang(word).pt1 for word in words if is_language(word))), None)


def as_rows(lines: Iterable[Sequence[Word]], until: float, source: str = "", version: int = 0) -> np.ndarray:
    """A block of a track. `until` is the time up to which it is complete, and `source` has up to 32 letters."""
    records, opens = [], min(_MARK + version, 255) if version else _OPENS
    for line in lines:
        pieces = ((start, end, piece) for start, end, text in line for piece in _PIECE.findall(text.replace("\0", "")))
        records += [
            (start, end, _GOES_ON if place else opens, piece.encode(errors="replace"))
            for place, (start, end, piece) in enumerate(pieces)
        ]
    return np.array([*records, (until, until, _MARK, source.encode())], _RECORD)


def last_mark(rows: np.ndarray) -> tuple[float, str]:
    """The `until` and `source` of the last block."""
    return float(rows["end"][-1]), rows["text"][-1].decode()


def utterances_in(rows: np.ndarray, *, every_version: bool = False) -> list[Utterance]:
    """Of the first version, or of one after another."""
    words = rows[rows["kind"] != _MARK]
    starts, ends, texts = (words[name].tolist() for name in ("start", "end", "text"))
    return [
        Utterance(round(starts[first], 2), round(ends[stop - 1], 2), b"".join(texts[first:stop]).decode().strip())
        for first, stop in _line_bounds(words, every_version)
    ]


def timed_lines(rows: np.ndarray) -> list[list[Word]]:
    """The first version's lines, word by word. The words of a subtitle share its time by their lengths."""
    words, lines = rows[rows["kind"] != _MARK], []
    for first, stop in _line_bounds(words, every_version=False):
        timed = groupby(words[first:stop].tolist(), key=lambda record: record[:2])
        parts = (Word(start, end, b"".join(each[3] for each in records).decode()) for (start, end), records in timed)
        lines.append([word for part in parts for word in _split(part)])
    return list(filter(None, lines))


def _line_bounds(words: np.ndarray, every_version: bool) -> list[tuple[int, int]]:
    """In the order of their starts; those that start together, as they were written."""
    kinds, starts = words["kind"].tolist(), words["start"].round(2).tolist()
    bounds = pairwise([*np.flatnonzero(words["kind"] != _GOES_ON).tolist(), len(words)])
    ordered = sorted(bounds, key=lambda line: (kinds[line[0]], starts[line[0]]))
    return [line for line in ordered if every_version or kinds[line[0]] == kinds[ordered[0][0]]]


def _split(part: Word) -> Iterable[Word]:
    pace = (part.end - part.start) / max(1, len(part.text.rstrip()))
    for word in re.finditer(r"\s*\S+", part.text):
        yield Word(round(part.start + word.start() * pace, 2), round(part.start + word.end() * pace, 2), word[0])
