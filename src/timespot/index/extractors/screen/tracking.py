"""Linking the detections of a line of text over time, without linking lines that only look alike."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq, Levenshtein

from timespot.models.ocr import Box

MAX_GAP = 2.0  # seconds for which a line may go unread and still be the same
_LEGIBLE, _CLEAR = 0.8, 0.95  # the least confidence of any detection, and of one that is surely no misreading
_ESTABLISHED = 3.0  # the support from which a line was not just glimpsed
_TYPING = 5.0  # the start of a line that has more support than this is a line of its own
_POINTER_REST = 10.0  # the most support of a long line that is garbled, and then read as before
_SIMILAR, _CLOSE = 70, 85  # likeness out of 100: of a line and its misreading, and of its start and its whole


@dataclass
class Tracklet:
    """A line of text over a stretch of time: one detection, or several that are linked."""

    votes: dict[str, float]
    """Each spelling's weight."""
    confidence: float
    support: float
    """One for each detection, and one for each second that its pixels then stayed the same."""
    start: float
    end: float
    seen: float
    """When it was first read, which may be well after its start."""
    lost: float
    """When its place was next read."""
    first_box: Box
    last_box: Box

    @property
    def text(self) -> str:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def key(self) -> str:
        return "".join(self.text.casefold().split())

    @property
    def is_credible(self) -> bool:
        """Textures and edges are read as short, unsure or fleeting text."""
        letters = sum(map(str.isalnum, self.text))
        return letters >= 2 and (letters <= 4) + (self.support < _ESTABLISHED) + (self.confidence < _CLEAR) <= 1

    def absorb(self, later: "Tracklet") -> None:
        if _is_typed_on(self, later):
            self.votes, self.support, self.confidence = {}, 0.0, 0.0
        self.votes = dict((Counter(self.votes) + Counter(later.votes)).most_common(4)) or later.votes
        if self.text in later.votes:
            self.confidence = max(self.confidence, later.confidence)
        self.support += later.support
        self.start, self.end = min(self.start, later.start), max(self.end, later.end)
        self.lost, self.last_box = max(self.lost, later.lost), later.last_box


def link(detections: Iterable[Tracklet]) -> list[Tracklet]:
    """One tracklet for each stay of each line, wherever it moves. Changes those that it is given."""
    linked, recent = [], list[Tracklet]()
    legible = (each for each in detections if each.confidence >= _LEGIBLE and any(map(str.isalnum, each.text)))
    ordered = sorted(legible, key=lambda each: each.seen)
    last_seen = {each.key: each.seen for each in ordered}
    for seen, together in groupby(ordered, lambda each: each.seen):
        recent = [old for old in recent if seen - old.lost <= MAX_GAP]
        same = {old.key: old for old in recent}
        for new in sorted(together, key=lambda new: new.key not in same):  # exact matches claim theirs first
            gone = (old for old in recent if old.lost <= seen)
            alike = (
                old for old in gone if _is_typed_on(old, new) or _is_misread(old, new, last_seen.get(old.key, 0) > seen)
            )
            if match := same.get(new.key) or max(alike, key=lambda old: fuzz.ratio(old.key, new.key), default=None):
                match.absorb(new)
            else:
                recent.append(same.setdefault(new.key, new))
                linked.append(new)
    return linked


def in_reading_order(lines: Iterable[Tracklet]) -> list[Tracklet]:
    """By start; those that start together in rows from the top, each from the left."""
    rows: list[list[Tracklet]] = []
    for line in sorted(lines, key=lambda line: (line.start, line.first_box.top)):
        middle = line.first_box.top + line.first_box.height / 2
        if not rows or line.start > rows[-1][0].start or middle > rows[-1][0].first_box.bottom:
            rows.append([])
        rows[-1].append(line)
    return [line for row in rows for line in sorted(row, key=lambda line: line.first_box.left)]


def _is_typed_on(old: Tracklet, new: Tracklet) -> bool:
    """Whether a short-lived line has grown at its end. Its last character may have been the cursor."""
    stem = old.key[:-1] or old.key
    return old.support <= _TYPING and len(new.key) > len(old.key) and fuzz.ratio(stem, new.key[: len(stem)]) >= _CLOSE


def _is_misread(old: Tracklet, new: Tracklet, comes_back: bool) -> bool:
    """Whether one text is the other under a pointer, or misread. `comes_back` is whether the old one is read again."""
    before, after = old.last_box, new.first_box
    is_in_place = max(abs(before.left - after.left), abs(before.right - after.right)) <= before.height / 4
    shorter, longer = sorted((len(old.key), len(new.key)))
    is_covered = is_in_place and 0 < longer - shorter <= 3 and LCSseq.similarity(old.key, new.key) == shorter
    digits, others = (re.findall(r"\d", line.key) for line in (old, new))
    is_same_number = digits == others or (shorter == longer and len(digits) != len(others))  # as in port and p5rt
    edits = Levenshtein.distance(old.key, new.key)
    is_slip = edits == 1 and min(old.support, new.support) < _ESTABLISHED
    is_blemish = comes_back and new.support <= _POINTER_REST and edits <= min(3, shorter // 12)
    return (is_covered or (is_same_number and (is_slip or is_blemish))) and fuzz.ratio(old.key, new.key) >= _SIMILAR
