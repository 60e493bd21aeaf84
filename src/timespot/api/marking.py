"""Which words of a result's evidence are those that were searched for."""

import re
from dataclasses import dataclass
from itertools import groupby

from timespot.core.terms import COMMON, is_unspaced, stem, terms_of


@dataclass(frozen=True)
class Piece:
    text: str
    marked: bool


def marked(text: str, sentence: str) -> list[Piece]:
    """The whole text, in pieces. A common word is marked only in a run with one that is not."""
    terms = terms_of(sentence)
    wanted, telling = set(map(stem, terms)), {stem(term) for term in terms if term not in COMMON}
    pieces = []
    for is_wanted, group in groupby(_words(text), key=lambda word: bool(_stems(word) & wanted)):
        run = "".join(words := list(group))
        is_marked = is_wanted and (not telling or any(_stems(word) & telling for word in words))
        pieces += [Piece(run.rstrip(), is_marked), Piece(run[len(run.rstrip()) :], False)]
    joined = groupby((piece for piece in pieces if piece.text), key=lambda piece: piece.marked)
    return [Piece("".join(piece.text for piece in group), is_marked) for is_marked, group in joined]


def _words(text: str) -> list[str]:
    """Each with the space after it. In a script without spaces, each letter."""
    words = re.findall(r"\S+\s*|\s+", text)
    return [part for word in words for part in (word if any(map(is_unspaced, word)) else [word])]


def _stems(word: str) -> set[str]:
    return set(map(stem, terms_of(word)))
