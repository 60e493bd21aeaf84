"""Text as the terms by which it is searched, so that case, accents, punctuation and spacing do not matter."""

import re
import unicodedata
from functools import cache, lru_cache

import opencc
import Stemmer
from text_to_num import alpha2digit

TERMS_VERSION = 3
"""Raise it when terms, stems or the tables change, so that word indexes are made again."""
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\U0001f300-\U0001faff"  # each is a term
_VOWEL_SIGNS = "\u0900-\u0963\u0971-\u0dff"  # of Indic scripts, which Unicode does not count as letters
_TERM = re.compile(rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}]|[{_VOWEL_SIGNS}])+")
_IGNORED = re.compile("['’]s\\b|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200c\u200d'’]|(?<=\\d),(?=\\d{3}\\b)")
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_HAN = re.compile("[\u3400-\u9fff]")
COMMON = frozenset(
    "a about after all also am an and any are as at be been but by can could did do does dont for from get got had has "
    "have he her here him his how i if im in into is it its just me my no not now of off on or our out over she so "
    "some than that thats the their them then there these they this those to up us very was we were what when where "
    "which who why will with would you your 1".split()
)
"""English words that say little by themselves."""


@lru_cache(maxsize=1 << 14)
def terms_of(text: str) -> tuple[str, ...]:
    """English numbers become digits, and Chinese is simplified, since Whisper writes both either way."""
    plain = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()))
    plain = alpha2digit(plain.encode(errors="replace").decode(), "en", threshold=0).translate(_UNACCENTED)
    return tuple(_TERM.findall(_simplifier().convert(plain) if _HAN.search(plain) else plain))


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def is_unspaced(term: str) -> bool:
    return bool(re.match(f"[{_UNSPACED}]", term))


@lru_cache(maxsize=1 << 16)
def stem(term: str) -> str:
    """Snowball's English stem. A stemmer may not be shared between threads, and is quick to make."""
    return Stemmer.Stemmer("english").stemWord(term)
