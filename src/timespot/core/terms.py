"""Text as the terms by which it is searched, so that case, accents, punctuation and spacing do not matter."""

import re
import unicodedata
from functools import lru_cache

TERMS_VERSION = 2
"""Raise it when terms, stems or the tables change, so that word indexes are made again."""
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"  # each letter is a term
_VOWEL_SIGNS = "\u0900-\u0963\u0971-\u0dff"  # of Indic scripts, which Unicode does not count as letters
_TERM = re.compile(rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}]|[{_VOWEL_SIGNS}])+")
_IGNORED = re.compile("['’]s\\b|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200c\u200d'’]|(?<=\\d),(?=\\d{3}\\b)")
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()
_UNITS += "sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBERS = dict(zip(_UNITS + _TENS, [*range(20), *range(20, 100, 10)], strict=True))
COMMON = frozenset(
    "a about after all also am an and any are as at be been but by can could did do does dont for from get got had has "
    "have he her here him his how i if im in into is it its just me my no not now of off on or our out over she so "
    "some than that thats the their them then there these they this those to up us very was we were what when where "
    "which who why will with would you your 1".split()
)
"""English words that say little by themselves."""


@lru_cache(maxsize=1 << 14)
def terms_of(text: str) -> tuple[str, ...]:
    """English numbers up to 99 become digits, since Whisper writes them either way."""
    plain = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()))
    terms, before = list[str](), ""
    for term in _TERM.findall(plain.translate(_UNACCENTED)):
        if before in _TENS and 0 < _NUMBERS.get(term, 0) < 10:
            terms[-1] = str(_NUMBERS[before] + _NUMBERS[term])
        else:
            terms.append(str(_NUMBERS.get(term, term)))
        before = term
    return tuple(terms)


def is_unspaced(term: str) -> bool:
    return bool(re.match(f"[{_UNSPACED}]", term))


@lru_cache(maxsize=1 << 16)
def stem(term: str) -> str:
    """Without the commonest English endings."""
    bare = re.sub(r"(?<=[a-z]{3})(ing|ed|es|s|e)$", "", re.sub(r"(?<=[a-z]{2})ie[sd]$", "y", term))
    return re.sub(r"(?<=[a-z]{2})([a-z])\1$", r"\1", bare)
