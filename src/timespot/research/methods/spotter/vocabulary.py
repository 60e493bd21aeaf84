"""Whether a sentence says what some training sentence said, judged by its words.

An encoder's vector for a word that it never saw is unreliable, so the vectors cannot tell this.
"""

import re
import zlib

import numpy as np

from timespot.search.english.descriptions import as_description

WORDS = 24
_ENOUGH = 0.7
_FILLERS = frozenset("a an the c person he she they i we his her their my our its it some is are was were then".split())


def word_codes(sentence: str) -> np.ndarray:
    """(WORDS,) positive hashes of the sentence's stems, padded with zeros. Models store them: never change the rule."""
    words = set(re.findall(r"\w+", as_description(sentence).casefold())) - _FILLERS
    stems = {re.sub(r"(?<=\w\w)(\w)\1$", r"\1", re.sub(r"(?<=\w{3})(ing|ed|es|s|e)$", "", word)) for word in words}
    codes = [1 + zlib.crc32(stem.encode()) for stem in sorted(stems)][:WORDS]
    return np.pad(np.array(codes, np.int64), (0, WORDS - len(codes)))


def saying_the_same(sentence: str, known: np.ndarray) -> np.ndarray:
    """The indices of the (n, WORDS) known sentences that hold most of its words, the rarer counting for more."""
    codes = word_codes(sentence)
    held = (known[:, :, None] == codes[codes > 0]).any(1)
    rarity = np.log((len(known) + 2) / (held.sum(0) + 1))
    shares = held @ rarity / max(rarity.sum(), 1e-9)
    return np.flatnonzero(shares >= max(_ENOUGH, shares.max(initial=0) - 1e-6))
