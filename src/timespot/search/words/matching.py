"""The log-odds that some text is what a query's words were meant to find."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz import fuzz, process

from timespot.core.terms import COMMON, is_unspaced, stem, terms_of


@dataclass(frozen=True)
class Matching:
    """In log-odds, on the scale of the picture's: a fair match there has about 1. See `benchmarks/speech.py`."""

    one_word: float = 0.9
    further_word: float = 0.9
    most_words: float = 4.0
    missing: float = 8.0
    """Lost for lacking all of the query's weight, and in proportion."""
    scattered: float = 1.0
    """Lost where the words lie far apart."""
    letter: float = 0.25
    """For each letter of a phrase that is there as a whole."""
    longest_phrase: float = 7.0
    wrong_letters: float = 20.0
    """Lost for all of a phrase's letters being wrong, and in proportion."""
    wrong_word: float = 1.4
    """Lost instead for each of its words that is another."""
    required: float = 6.0
    """Lost for lacking a quoted phrase, a code or a long number."""
    other_number: float = 3.0
    """Lost for having another short number instead."""
    misheard: float = 75.0
    """The percentage of letters in common from which two words may be one."""


MATCHING = Matching()
_CODE = re.compile(r"\d[\d,]+\d[a-zA-Z]?\b|\b[a-zA-Z]{1,3}\d+\b|\b\d+[a-rt-zA-Z]\b")
"""Such as 4,471, XK220 and 12B, but not 80s."""
_SHORTEST_PHRASE = 10  # letters
_FEWEST_AROUND = 5  # terms in a phrase of which one may be wholly wrong
_UNSPACED_LETTERS = 3  # a letter of a script without spaces counts as this many


def weight(term: str) -> float:
    """1 for an ordinary word. Long words and numbers are rarer."""
    if term in COMMON:
        return 0.2
    if term.isdigit():
        return min(2.5, 0.6 * len(term))
    return 0.6 if is_unspaced(term) else min(max(0.4 + 0.15 * len(term), 0.5), 2)


def may_be_misheard(term: str) -> bool:
    return len(term) >= 5 and term.isalpha() and term not in COMMON


def log_odds(words: str, text: str) -> float:
    """The better of finding the words one by one, and of finding them as a phrase."""
    asked, said = terms_of(words), terms_of(text)
    if not asked or not said:
        return -MATCHING.missing
    return max(_as_words(asked, said), _as_phrase(asked, said), _word_for_word(asked, said))


def shortfall(words: str, quoted: Sequence[str], text: str) -> float:
    """The log-odds that a text loses, however else it matches, for lacking what must be there."""
    said = terms_of(text)
    codes = (code for code in map(terms_of, _CODE.findall(words)) if "".join(code) not in map("".join, pairwise(said)))
    if not all(_holds(said, phrase) for phrase in (*codes, *map(terms_of, quoted))):
        return MATCHING.required
    ours, theirs = ({term for term in terms if term.isdigit()} - COMMON for terms in (terms_of(words), said))
    return MATCHING.other_number * bool(ours - theirs and theirs - ours)


def _holds(said: Sequence[str], phrase: Sequence[str]) -> bool:
    """Word for word. In a phrase of several, a word may be spelled a little otherwise."""

    def is_same(term: str, other: str) -> bool:
        may_differ = len(phrase) > 2 and may_be_misheard(term) and abs(len(term) - len(other)) < 2
        return term == other or (may_differ and fuzz.ratio(term, other) >= MATCHING.misheard)

    return any(all(map(is_same, phrase, said[first:])) for first in range(len(said) - len(phrase) + 1))


def _as_words(asked: Sequence[str], said: Sequence[str]) -> float:
    joined = ["".join(pair) for pair in pairwise(said)]  # "note book" for "notebook"
    stems = list(map(stem, said))
    nearest = [_nearest(term, said, joined, stems) for term in asked]
    for first, pair in enumerate(map("".join, pairwise(asked))):
        if pair in said:
            nearest[first : first + 2] = [(1, said.index(pair))] * 2
    weights = list(map(weight, asked))
    found = sum(share * each for (share, _), each in zip(nearest, weights, strict=True))
    telling = [place for (share, place), each in zip(nearest, weights, strict=True) if share and each > 0.2]
    is_scattered = len(telling) > 1 and max(telling) - min(telling) > len(asked) + 2
    strength = min(MATCHING.most_words, MATCHING.one_word + MATCHING.further_word * (found - 1))
    return strength - MATCHING.missing * (1 - found / sum(weights)) - MATCHING.scattered * is_scattered


def _nearest(term: str, said: Sequence[str], joined: Sequence[str], stems: Sequence[str]) -> tuple[float, int]:
    """How nearly a term is there, from 0 to 1, and where."""
    for share, sought, among in ((1, term, said), (1, term, joined), (0.95, stem(term), stems)):
        if sought in among:
            return share, among.index(sought)
    if may_be_misheard(term):
        best = process.extractOne(term, [*said, *joined], scorer=fuzz.ratio, score_cutoff=MATCHING.misheard)
        if best:
            return best[1] / 100, best[2] % len(said)
    return 0, 0


def _as_phrase(asked: Sequence[str], said: Sequence[str]) -> float:
    letters = _letters(asked)
    if len(asked) < 2 or letters < _SHORTEST_PHRASE:
        return -np.inf
    wrong = 1 - _likeness("".join(asked), "".join(said))
    return min(MATCHING.longest_phrase, MATCHING.letter * letters - 0.5) - MATCHING.wrong_letters * wrong


def _word_for_word(asked: Sequence[str], said: Sequence[str]) -> float:
    """A misheard or misremembered word may be nothing like the right one, while those around it are in place."""
    if len(asked) < _FEWEST_AROUND:
        return -np.inf
    padded = ["", *said, ""]
    offers = []
    for first in range(len(padded) - len(asked) + 1):
        same = [term for term, other in zip(asked, padded[first:], strict=False) if term == other]
        letters, wrong = _letters(same), len(asked) - len(same)
        offers.append(min(MATCHING.longest_phrase, MATCHING.letter * letters - 0.5) - MATCHING.wrong_word * wrong)
    return max(offers, default=-np.inf)


def _letters(terms: Sequence[str]) -> int:
    return sum(_UNSPACED_LETTERS if is_unspaced(term) else len(term) for term in terms)


def _likeness(phrase: str, text: str) -> float:
    """From 0 to 1, of the part of the text that is most like the phrase."""
    return (fuzz.partial_ratio if len(text) >= len(phrase) else fuzz.ratio)(phrase, text) / 100
