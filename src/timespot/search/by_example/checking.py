"""Checking against its footage a note that only sounds like the sentence.

"A man in a black jacket" and "a woman in a black dress" are near as sentences. The encoder tells them apart, since the
note's own words fit its footage far better than the sentence does. A private word fits as badly in both, and passes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from timespot.search.by_example.relevance import Related


@dataclass(frozen=True)
class Checking:
    least: float = 0.35
    """The usefulness below which a note has too little say to be worth one."""
    most: int = 3
    """Sentences that are checked, since each must be embedded. The rest fare as the best of these did."""
    shortfall: tuple[float, float] = 0.7, 1.6
    """Log-odds by which the sentence fits worse than the note's words, where that begins to count and counts fully."""
    same_verb: float = 0.7
    """Those that are forgiven where both name the same listed action."""
    loss: float = 0.55
    """The share of its likeness and usefulness that the note then loses."""


CHECKING = Checking()


def checked(nearest: Sequence[Related], shortfall_of: Callable[[str], float]) -> list[Related]:
    """Nearest first, as they are given. Where the nearest has the very words, there is nothing to check."""
    if not nearest or nearest[0].holds_the_words:
        return list(nearest)
    leaders = sorted(nearest, key=lambda each: -each.likeness - each.usefulness)[: CHECKING.most]
    kept = {
        each: 1 - float(np.interp(shortfall_of(each.sentence), CHECKING.shortfall, (0, CHECKING.loss)))
        for each in leaders
        if each.usefulness >= CHECKING.least
    }
    shares = ((each, 1 if each.holds_the_words else kept.get(each, max(kept.values(), default=1))) for each in nearest)
    return sorted((_reduced(each, share) for each, share in shares), key=lambda each: -each.likeness)


def _reduced(related: Related, share: float) -> Related:
    """A name that two sentences share does not make them one if the footage says otherwise."""
    return related._replace(
        likeness=share * related.likeness,
        usefulness=share * related.usefulness,
        shares_rare_word=related.shares_rare_word and share > 1 - CHECKING.loss / 2,
    )
