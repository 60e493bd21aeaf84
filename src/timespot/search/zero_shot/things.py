"""The things that a sentence names. A still-frame encoder sees things far better than what is done with them."""

import re
from itertools import groupby, pairwise, takewhile

from timespot.core.terms import COMMON, stem, terms_of
from timespot.models.sentence import phrasebook

_NAME_WORDS = 2
_MOST_THINGS = 4  # each costs a pass of the text tower
_DETERMINERS = frozenset("a an the my your his her their its our some another two three of with".split())
_SMALL = (_DETERMINERS | COMMON) | frozenset(
    "across against along around away back before behind being beside between down inside itself more near next "
    "onto other outside past several someone something through toward towards under while".split()
)
_PEOPLE = frozenset("person people man men woman women guy lady boy girl group".split())
"""Nearly every picture of an action could be one of these."""


def name_in(sentence: str) -> str | None:
    """The thing, if the sentence is no more than a thing's name: "a red car", but not "cutting onions" or "I stir"."""
    words = sentence.casefold().rstrip(".").split()
    has_article = len(words) > 1 and words[0] in _DETERMINERS
    words = words[has_article:]
    if not 0 < len(terms_of(" ".join(words))) <= _NAME_WORDS or not _SMALL.isdisjoint(words):
        return None
    is_action = words[-1].endswith("ing") or (not has_article and stem(words[0]) in phrasebook.verbs())
    return None if is_action and len(words) > 1 else " ".join(words)


def things_in(sentence: str) -> list[str]:
    """The words that follow "a", "the" and the like; failing those, the sentence's last word. People are left out."""
    words, things = re.findall(r"[\w-]+|[,.;]", sentence.casefold()), list[str]()
    runs = [(is_small, list(run)) for is_small, run in groupby(words, lambda w: w in _SMALL or not w[0].isalnum())]
    for (is_small, before), (_, run) in pairwise(runs):
        if is_small and before[-1] in _DETERMINERS and _PEOPLE.isdisjoint(run):
            things.append(" ".join([run[0], *takewhile(lambda word: not word.endswith("ing"), run[1:])]))
    last = [run[-1] for is_small, run in runs if not is_small and run[-1] not in _PEOPLE][-1:]
    return list(dict.fromkeys(things or last))[-_MOST_THINGS:]
