"""Joining the sightings of a line of text into one span, without joining lines that only look alike."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq, Levenshtein

from timespot.models.ocr.reader import Box, Reading


@dataclass(frozen=True)
class Rules:
    gap: float = 2.0
    """Seconds for which a line may go unread and still be the same."""
    typing_pause: float = 4.0
    """The start of a line that stays for longer than this is a line of its own."""
    similar: float = 70.0
    """The least likeness, out of 100, between two readings of one line."""
    close: float = 85.0
    """The same, if both are clear."""
    pointer_rest: float = 10.0
    """Seconds for which a pointer may garble a line that is then read as before."""
    established: float = 3.0
    """The support from which a sure reading is no slip."""
    sure: float = 0.9
    """The probability that every character of a sure reading has."""
    legible: float = 0.8
    """The least confidence of any reading."""
    clear: float = 0.95
    """The least confidence of one that is short or was only glimpsed."""
    short: int = 4
    """Letters and digits."""


RULES = Rules()


@dataclass
class Sighting:
    """A line of text over a stretch of time."""

    votes: dict[str, float]
    """Each spelling's weight."""
    confidence: float
    weakest: float
    support: float
    """One for each reading, and one for each second that the pixels then stayed the same."""
    start: float
    end: float
    seen: float
    """When it was first read, which may be well after its start."""
    lost: float
    """When its place was next read."""
    first_box: Box
    last_box: Box

    @classmethod
    def of(
        cls, reading: Reading, box: Box, span: tuple[float, float], read: tuple[float, float], support: float
    ) -> Self:
        votes = {reading.text: support * reading.confidence * len(reading.text) * (0.1 + reading.weakest**4)}
        return cls(votes, reading.confidence, reading.weakest, support, *span, *read, box, box)

    @property
    def text(self) -> str:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def key(self) -> str:
        """The text without case, spaces, or what a text cursor is read as."""
        return "".join(self.text.casefold().split()).rstrip("|_█■")

    @property
    def letters(self) -> int:
        return sum(map(str.isalnum, self.text))

    @property
    def is_sure(self) -> bool:
        return self.weakest >= RULES.sure

    @property
    def is_credible(self) -> bool:
        """Textures and edges are read as short, unsure or fleeting text."""
        doubts = (self.letters <= RULES.short) + (self.support < RULES.established) + (self.confidence < RULES.clear)
        return self.letters >= 2 and doubts <= 1

    def absorb(self, later: "Sighting") -> None:
        votes = Counter(self.votes)
        votes.update(later.votes)
        self.votes = dict(votes.most_common(4))
        if self.text in later.votes:
            self.confidence, self.weakest = max(self.confidence, later.confidence), max(self.weakest, later.weakest)
        self.support += later.support
        self.start, self.end = min(self.start, later.start), max(self.end, later.end)
        if later.lost >= self.lost:
            self.lost, self.last_box = later.lost, later.last_box


def join(sightings: Iterable[Sighting], until: float = math.inf) -> list[Sighting]:
    """One sighting for each stay of each line. Changes those that it is given.

    If the video goes on after `until`, a line that has only just appeared is left to be judged in the next call.
    """
    legible = (each for each in sightings if each.confidence >= RULES.legible and each.letters)
    judged, young = list[Sighting](), list[Sighting]()
    for line in _join_same(sorted(legible, key=lambda each: each.seen)):
        (young if line.lost >= until and until - line.seen <= RULES.gap else judged).append(line)
    return _join_variants(judged) + young


def in_reading_order(lines: Iterable[Sighting]) -> list[Sighting]:
    """By start; those that start together in rows from the top, each from the left."""
    ordered = []
    for _, together in groupby(sorted(lines, key=lambda line: (line.start, line.first_box.top)), lambda x: x.start):
        rows: list[list[Sighting]] = []
        for line in together:
            if not rows or line.first_box.top + line.first_box.height / 2 > rows[-1][0].first_box.bottom:
                rows.append([])
            rows[-1].append(line)
        ordered += [line for row in rows for line in sorted(row, key=lambda line: line.first_box.left)]
    return ordered


def _join_same(sightings: list[Sighting]) -> list[Sighting]:
    """The same text in one reading after another, wherever it has moved to."""
    joined, latest = [], dict[str, Sighting]()
    for sighting in sightings:
        if (earlier := latest.get(sighting.key)) and sighting.seen <= earlier.lost:
            earlier.absorb(sighting)
        else:
            latest[sighting.key] = sighting
            joined.append(sighting)
    return joined


def _join_variants(sightings: list[Sighting]) -> list[Sighting]:
    """Across gaps, misreadings and typing. Of the lines read together, the closest matches are joined first."""
    joined: list[Sighting] = []
    recent: list[Sighting] = []
    returns = {(each.key, each.seen) for each in sightings}
    for seen, group in groupby(sightings, lambda each: each.seen):
        recent, new = [each for each in recent if seen - each.lost <= RULES.gap], dict(enumerate(group))
        pairs = [(_likeness(old, later, returns), place, old) for place, later in new.items() for old in recent]
        for likeness, place, old in sorted(pairs, key=lambda pair: -pair[0]):
            if likeness and place in new and _likeness(old, new[place], returns):
                later = new.pop(place)
                if _is_typed_on(old, later):
                    old.votes, old.support, old.confidence, old.weakest = {}, 0.0, 0.0, 0.0
                old.absorb(later)
        recent += new.values()
        joined += new.values()
    return joined


def _likeness(old: Sighting, new: Sighting, returns: set[tuple[str, float]]) -> float:
    """Out of 100; 0 unless `new` goes on from `old`. `returns` has the key and `seen` of every sighting."""
    if old.key == new.key:
        return 100.0
    if new.seen < old.lost:
        return 0.0
    interrupts = (old.key, new.lost) in returns and _is_blemish(old, new)
    if interrupts or _is_typed_on(old, new) or _is_misread(old, new):
        return max(fuzz.ratio(old.key, new.key), RULES.similar)
    return 0.0


def _is_misread(old: Sighting, new: Sighting) -> bool:
    """Whether two texts in one place are one line. The longer both stayed, the less they may differ."""
    same_digits, likeness = _digits(old) == _digits(new), fuzz.ratio(old.key, new.key)
    sure = old.is_sure and new.is_sure
    if min(old.support, new.support) >= RULES.established:
        slip = not sure and same_digits and Levenshtein.distance(old.key, new.key) == 1
        return (
            old.last_box.overlaps(new.first_box) and likeness >= RULES.similar and (slip or _is_partly_hidden(old, new))
        )
    reach = 4 * old.last_box.height
    if not old.last_box.grown(reach, reach).overlaps(new.first_box):
        return False
    if min(old.letters, new.letters) >= RULES.short and (old.key in new.key or new.key in old.key):
        return True
    if min(old.confidence, new.confidence) < RULES.clear:
        return likeness >= RULES.similar
    return likeness >= RULES.close and (same_digits or not sure or _is_partly_hidden(old, new))


def _is_blemish(old: Sighting, new: Sighting) -> bool:
    """Whether a short stay changed a long line as little as a pointer does. Another number is another line."""
    other_number = _digits(old) != _digits(new) and len(_digits(old)) <= len(_digits(new))
    slight = Levenshtein.distance(old.key, new.key) <= min(3, len(old.key) // 12)
    return slight and not other_number and new.support <= RULES.pointer_rest


def _is_typed_on(old: Sighting, new: Sighting) -> bool:
    """Whether a short-lived line has grown at its end. Its last character may have been the cursor."""
    before, after, stem = old.last_box, new.first_box, old.key[:-1] or old.key
    if old.support > RULES.typing_pause + 1 or len(new.key) <= len(old.key):
        return False
    scrolled = after.top < before.top and len(stem) > 2 * RULES.short and new.key.startswith(stem)
    in_place = abs(before.top - after.top) < 2 * before.height and fuzz.ratio(stem, new.key[: len(stem)]) >= RULES.close
    grown = abs(before.left - after.left) < before.height and after.width > before.width + before.height / 4
    return grown and (in_place or scrolled)


def _digits(line: Sighting) -> list[str]:
    return re.findall(r"\d|(?<=\d)\.(?=\d)", line.text)


def _is_partly_hidden(old: Sighting, new: Sighting) -> bool:
    """Whether a line of unchanged extent has lost or regained a few characters, as under a pointer."""
    before, after = old.last_box, new.first_box
    same_extent = max(abs(before.left - after.left), abs(before.right - after.right)) <= before.height / 4
    shorter, longer = sorted((len(old.key), len(new.key)))
    return same_extent and longer - shorter <= 3 and LCSseq.similarity(old.key, new.key) == shorter
