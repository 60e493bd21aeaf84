import zlib

import numpy as np

from timespot.research.methods.spotter.vocabulary import saying_the_same, word_codes


def test_the_codes_of_words_are_those_that_released_models_store():
    stems = [b"chop", b"onion", b"plan"]
    assert word_codes("Chopping the onions plane")[:4].tolist() == [*(1 + zlib.crc32(stem) for stem in stems), 0]


def test_a_sentence_recalls_those_that_hold_its_rare_words():
    known = np.stack([word_codes(said) for said in ("cut the onion", "cut the bread", "wash the pan")])
    assert saying_the_same("cutting onions", known).tolist() == [0]
    assert not len(saying_the_same("cut the rope", known))
