"""Writes the default encoder's fp32 vectors of the zero-shot method's fixed sentences into the package.

Run it after changing background.txt, nouns.txt or the default encoder.
"""

import numpy as np

from timespot.models.encoder import background_vectors
from timespot.models.encoder.families.clip_text import OnnxText
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.search.zero_shot.method import BACKGROUND, noun_captions

if __name__ == "__main__":
    sentences = BACKGROUND.read_text().splitlines() + noun_captions()
    vectors = OnnxText(DEFAULT_ENCODER, exact=True).vectors(sentences)
    np.savez_compressed(background_vectors.FILE, sentences=sentences, vectors=vectors.astype(np.float16))
