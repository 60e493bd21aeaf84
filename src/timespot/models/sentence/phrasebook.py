"""Everyday actions and the ways of saying each, from `paraphrases.toml`."""

import re
import tomllib
from collections import defaultdict
from collections.abc import KeysView
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from timespot.core.terms import stem

_BEFORE_A_NOUN = frozenset("a an the my your his her our their this that".split())
FILLERS = frozenset("a an the c person he she they i we his her their my our its it some is are was were then".split())


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("paraphrases.toml").read_text(encoding="utf-8"))


def in_usual_words(sentence: str) -> str:
    return re.sub(r"\w+", lambda word: _lists()["usual"].get(word[0], word[0]), sentence.casefold())


def _stem(word: str) -> str:
    """Empty for an article or a pronoun."""
    return "" if word in FILLERS else stem(word)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


@cache
def _wordings() -> dict[str, list[tuple[int, set[str]]]]:
    """For each verb, the actions that it can name, each with the words that must follow."""
    wordings = defaultdict(list)
    for action, ways in enumerate(_lists()["actions"]):
        for verb, *rest in (filter(None, map(_stem, _words(way))) for way in ways):
            wordings[verb].append((action, set(rest)))
    return wordings


def verbs() -> KeysView[str]:
    """Their stems."""
    return _wordings().keys()


@lru_cache(maxsize=1 << 14)
def read(sentence: str) -> tuple[frozenset[int], frozenset[str]]:
    """The listed actions that its verbs name, each by the longest wording that fits; and its other stems."""
    words, actions, used = _words(sentence), set[int](), {""}
    said = list(map(_stem, words))
    for place, (before, verb) in enumerate(zip(["", *words], said, strict=False)):
        fitting = [(action, rest) for action, rest in _wordings().get(verb, ()) if rest <= set(said[place + 1 :])]
        if fitting and before not in _BEFORE_A_NOUN and verb not in used:
            longest = max((rest for _, rest in fitting), key=len)
            actions.update(action for action, rest in fitting if len(rest) == len(longest))
            used |= {verb, *longest}
    return frozenset(actions), frozenset(said) - used
