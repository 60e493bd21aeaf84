"""Whether a sentence says what some training sentence said, judged by its words.

An encoder's vector for a word that it never saw is unreliable, so the vectors cannot tell this.
"""

import zlib

import numpy as np

from timespot.research.datasets.splits import stems
from timespot.search.zero_shot.wording import as_description

WORDS = 24
_ENOUGH = 0.7


def word_codes(sentence: str) -> np.ndarray:
    """(WORDS,) positive hashes of the sentence's stems, padded with zeros."""
    codes = [1 + zlib.crc32(stem.encode()) for stem in sorted(stems(as_description(sentence)))][:WORDS]
    return np.pad(np.array(codes, np.int64), (0, WORDS - len(codes)))


def saying_the_same(sentence: str, known: np.ndarray) -> np.ndarray:
    """The indices of the (n, WORDS) known sentences that hold most of its words, the rarer counting for more."""
    codes = word_codes(sentence)
    held = (known[:, :, None] == codes[codes > 0]).any(1)
    rarity = np.log((len(known) + 2) / (held.sum(0) + 1))
    shares = held @ rarity / max(rarity.sum(), 1e-9)
    return np.flatnonzero(shares >= max(_ENOUGH, shares.max(initial=0) - 1e-6))
