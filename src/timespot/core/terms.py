"""Text as the terms by which it is searched, so that case, accents, punctuation and spacing do not matter."""

import re
import unicodedata
from functools import cache, lru_cache

import opencc
import Stemmer
from text_to_num import alpha2digit

TERMS_VERSION = 4
"""Raise it when terms, stems or the tables change, so that word indexes are made again."""
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\U0001f300-\U0001faff"  # each is a term
_VOWEL_SIGNS = "\u0900-\u0963\u0971-\u0dff"  # of Indic scripts, which Unicode does not count as letters
_TERM = re.compile(rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}]|[{_VOWEL_SIGNS}])+")
_IGNORED = re.compile("['’]s\\b|(?<!и)\u0306|(?!\u0306)[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200c\u200d'’]")
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_HAN = re.compile("[\u3400-\u9fff]")
_GROUPING = re.compile(r"(?<=\d)[,.](?=\d{3}\b)|(?<=\d),(?=\d\d,\d{3}\b)")
_YEAR, _SCALED = re.compile(r"\b(1[1-9]|20) (\d\d)\b"), re.compile(r"\b(\d{1,3}(?:[.,]\d\d?)?) (100|1(?:000){1,4})\b")
_LANGUAGES = "de", "es", "fr", "it", "nl", "pt"  # whose numbers and endings are read besides English
_ALSO_ENGLISH = set("cent cents doses due elf miles non none null once otto premier prime seize sept um".split())
_STEMMERS = {"CYRILLIC": "russian", "DEVANAGARI": "hindi", **{s: s.lower() for s in ("ARABIC", "GREEK", "TAMIL")}}
COMMON = frozenset(
    "a about after all also am an and any are as at be been but by can could did do does dont for from get got had has "
    "have he her here him his how i if im in into is it its just me my no not now of off on or our out over she so "
    "some than that thats the their them then there these they this those to up us very was we were what when where "
    "which who why will with would you your 1 st nd rd th".split()
)
"""English words that say little by themselves."""


@lru_cache(maxsize=1 << 14)
def terms_of(text: str) -> tuple[str, ...]:
    """Numbers become digits, and Chinese is simplified, since Whisper writes both either way."""
    plain = _in_digits(unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).casefold())
    plain = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", plain))).translate(_UNACCENTED)
    for conversion in ("t2tw", "t2s") if _HAN.search(plain) else ():  # the first gives variants one form
        plain = _opencc(conversion).convert(plain)
    return tuple(_TERM.findall(plain))


def _in_digits(text: str) -> str:
    """By the language that reads the most words as numbers. The library leaves years and "2 million" in parts."""
    text = _GROUPING.sub("", re.sub(r"\d", lambda digit: str(int(digit[0])), text))
    words = set(re.findall(r"\w+", text)) - _ALSO_ENGLISH
    languages = {language for word in re.findall(r"\w+", text) for language in _reading_as_number(word)}
    readings = (alpha2digit(text, each, threshold=0) if each in languages else text for each in ("en", *_LANGUAGES))
    read = (
        min(readings, key=lambda reading: len(words.intersection(re.findall(r"\w+", reading)))) if languages else text
    )
    read = _YEAR.sub(lambda n: n[0] if n[0] in text else n[1] + n[2], re.sub(r"(?<=\d) oh? (?=\d\b)", " 0", read))
    return _SCALED.sub(lambda n: n[0] if n[0] in text else f"{float(n[1].replace(',', '.')) * int(n[2]):.0f}", read)


@lru_cache(maxsize=1 << 16)
def _reading_as_number(word: str) -> list[str]:
    """The languages that do. Most texts have no such word, and reading them in each would take most of the time."""
    return [language for language in ("en", *_LANGUAGES) if alpha2digit(word, language, threshold=0) != word]


@cache
def _opencc(conversion: str) -> opencc.OpenCC:
    return opencc.OpenCC(conversion)


def is_unspaced(term: str) -> bool:
    return bool(re.match(f"[{_UNSPACED}]", term))


@lru_cache(maxsize=1 << 16)
def stem(term: str) -> str:
    """Snowball's, for the language that the script suggests. A stemmer may not be shared between threads."""
    script = unicodedata.name(term[:1] or " ", "").partition(" ")[0]
    return Stemmer.Stemmer(_STEMMERS.get(script, "english")).stemWord(term) or term


@lru_cache(maxsize=1 << 16)
def foreign_stems(term: str) -> frozenset[tuple[str, str]]:
    """With their languages. Two words that share one may be forms of each other, unless they are English."""
    return frozenset((language, Stemmer.Stemmer(language).stemWord(term)) for language in _LANGUAGES)
