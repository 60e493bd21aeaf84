"""The log-odds that some text is what a query's words were meant to find."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse, pairwise

from rapidfuzz import fuzz, process

from timespot.core.terms import COMMON, foreign_stems, is_unspaced, stem, terms_of
from timespot.models.sentence.meaning import sentence_model


@dataclass(frozen=True)
class Matching:
    """In log-odds of being the line that was meant. See `benchmarks/suites/words.py`."""

    whole: float = 1.2
    """For finding all the words, however short."""
    letter: float = 0.2
    """For each letter of the query that is found."""
    most: float = 4.0
    """Unless they are found as a phrase."""
    common: float = 0.3
    """The share of its letters that a common word counts for."""
    missing: float = 10.0
    """Lost for lacking all of the query, and in proportion; or for lacking a quoted phrase, a code or a number."""
    wrong_letters: float = 25.0
    """Lost instead for all of a phrase's letters being wrong, and in proportion."""
    wrong_word: float = 1.4
    """Or for each of its words that is another."""
    misheard: float = 75.0
    """The percentage of letters in common from which two words may be one."""


MATCHING = Matching()
_PHRASE = 3  # terms
_CODE = re.compile(r"\d[\d,]+\d[a-zA-Z]?\b|\b[a-zA-Z]{1,3}\d+\b|\b\d+[a-rt-zA-Z]\b")
"""Such as 4,471, XK220 and 12B, but not 80s."""


def log_odds(words: str, text: str) -> float:
    """The best of finding the words one by one, and of two ways of finding them as a phrase."""
    asked, said = terms_of(words), terms_of(text)
    if not asked or not said:
        return -MATCHING.missing
    return max(_as_words(asked, said), _as_phrase(asked, said), _word_for_word(asked, said))


def shortfall(words: str, quoted: Sequence[str], text: str) -> float:
    """The log-odds that a text loses, however else it matches, for lacking what must be there."""
    asked, said = terms_of(words), terms_of(text)
    codes = (code for code in map(terms_of, _CODE.findall(words)) if "".join(code) not in map("".join, pairwise(said)))
    ours, theirs = ({t for t in _lacking(*pair) if t.isdigit()} - COMMON for pair in ((asked, said), (said, asked)))
    has_all = all(_holds(said, phrase) for phrase in (*codes, *map(terms_of, quoted)))
    return MATCHING.missing * (not has_all or bool(ours and theirs))


def _lacking(terms: Sequence[str], among: Sequence[str]) -> set[str]:
    """But not one that is only parted otherwise there, as in "note book" and "notebook", or "7 47" and "747"."""
    ours, theirs = (
        {pair: "".join(pair) for pair in pairwise(each) if len("".join(pair)) > 2} for each in (terms, among)
    )
    return set(terms) - {*among, *theirs.values(), *(term for pair in ours if ours[pair] in among for term in pair)}


def _holds(said: Sequence[str], phrase: Sequence[str]) -> bool:
    """Word for word. In a phrase of several, a word may be spelled a little otherwise."""

    def is_same(term: str, other: str) -> bool:
        is_alike = len(phrase) > 2 and abs(len(term) - len(other)) < 2 and fuzz.ratio(term, other) >= MATCHING.misheard
        return term == other or (is_alike and _is_long(term))

    return any(all(map(is_same, phrase, said[first:])) for first in range(len(said) - len(phrase) + 1))


def _as_words(asked: Sequence[str], said: Sequence[str]) -> float:
    heard = [*said, *map("".join, pairwise(said))]
    lacking = _lacking(asked, said)
    stems, weights = set(map(stem, heard)), [_letters(t) * (MATCHING.common if t in COMMON else 1) for t in asked]

    def share(term: str) -> float:
        if term not in lacking or stem(term) in stems or _has_foreign_form(term, said):
            return 1
        others = filterfalse(_is_everyday, said) if _is_everyday(term) else heard
        best = _is_long(term) and process.extractOne(term, others, scorer=fuzz.ratio, score_cutoff=MATCHING.misheard)
        return best[1] / 100 if best else 0

    found = sum(share(term) * weight for term, weight in zip(asked, weights, strict=True))
    gain = MATCHING.whole + min(MATCHING.most, MATCHING.letter * found)
    return gain - MATCHING.missing * (1 - found / sum(weights))


def _as_phrase(asked: Sequence[str], said: Sequence[str]) -> float:
    """Letter by letter, since Whisper may part the words otherwise."""
    if len(asked) < _PHRASE:
        return -MATCHING.missing
    phrase, text = "".join(asked), "".join(said)
    wrong = 1 - (fuzz.partial_ratio if len(text) >= len(phrase) else fuzz.ratio)(phrase, text) / 100
    return min(2 * MATCHING.most, MATCHING.letter * sum(map(_letters, asked))) - MATCHING.wrong_letters * wrong


def _word_for_word(asked: Sequence[str], said: Sequence[str]) -> float:
    """A misheard or misremembered word may be nothing like the right one, while those around it are in place."""
    padded, best = ["", *said, ""], -MATCHING.missing
    for first in range(len(padded) - len(asked) + 1):
        same = [term for term, other in zip(asked, padded[first:], strict=False) if term == other]
        if len(same) > _PHRASE:
            best = max(
                best, MATCHING.letter * sum(map(_letters, same)) - MATCHING.wrong_word * (len(asked) - len(same))
            )
    return min(best, 2 * MATCHING.most)


@lru_cache(maxsize=1 << 16)
def _letters(term: str) -> int:
    """A digit, or a letter of a script without spaces, says as much as three others."""
    return len(term) * (3 if term.isdigit() or is_unspaced(term) else 1)


def _is_long(term: str) -> bool:
    return len(term) >= 5 and term.isalpha() and term not in COMMON


def _has_foreign_form(term: str, said: Sequence[str]) -> bool:
    forms = [other for other in said if other[:3] == term[:3] and foreign_stems(other) & foreign_stems(term)]
    return bool(forms and (model := sentence_model()) and not model.reads(" ".join(said)))


@lru_cache(maxsize=1 << 16)
def _is_everyday(term: str) -> bool:
    """Two such words, as "plane" and "plan" are, are no misspellings of each other."""
    return bool((model := sentence_model()) and model.knows(term))
