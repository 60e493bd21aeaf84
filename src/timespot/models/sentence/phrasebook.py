"""Everyday actions and the ways of saying each, from `paraphrases.toml`."""

import re
import tomllib
from collections import defaultdict
from collections.abc import KeysView
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from timespot.core.terms import stem

FILE = Path(__file__).with_name("paraphrases.toml")
_BEFORE_A_NOUN = frozenset("a an the my your his her our their this that".split())
FILLERS = frozenset("a an the c person he she they i we his her their my our its it some is are was were then".split())
_PAST = {"took": "take", "got": "get", "laid": "lay", "threw": "throw", "shook": "shake", "brought": "bring"}


@cache
def lists() -> dict[str, Any]:
    return tomllib.loads(FILE.read_text(encoding="utf-8"))


def _stem(word: str) -> str:
    """Empty for an article or a pronoun."""
    return "" if word in FILLERS else stem(_PAST.get(word, word))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


@cache
def _wordings() -> dict[str, list[tuple[int, set[str]]]]:
    """For each verb, the actions that it can name, each with the words that must follow."""
    wordings = defaultdict(list)
    for action, ways in enumerate(lists()["actions"]):
        for verb, *rest in (filter(None, map(_stem, _words(way))) for way in ways):
            wordings[verb].append((action, set(rest)))
    return wordings


def verbs() -> KeysView[str]:
    """Their stems."""
    return _wordings().keys()


@lru_cache(maxsize=1 << 14)
def read(sentence: str) -> tuple[frozenset[int], frozenset[str]]:
    """The listed actions that its first listed verb names, by the longest wording that fits; and its other stems."""
    words = _words(sentence)
    said = list(map(_stem, words))
    for place, (before, verb) in enumerate(zip(["", *words], said, strict=False)):
        fitting = [(action, rest) for action, rest in _wordings().get(verb, ()) if rest <= set(said[place + 1 :])]
        if fitting and before not in _BEFORE_A_NOUN:
            longest = max((rest for _, rest in fitting), key=len)
            actions = frozenset(action for action, rest in fitting if len(rest) == len(longest))
            return actions, frozenset(said) - {"", verb, *longest}
    return frozenset(), frozenset(said) - {""}
