"""Writes the default encoder's fp32 vectors of the zero-shot method's fixed sentences into the package.

Run it after changing background.txt, actions.toml or the default encoder.
"""

import tomllib
from pathlib import Path

import numpy as np

from timespot.models.encoder import background_vectors as stock
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.models.encoder.text import Tower
from timespot.search import zero_shot

if __name__ == "__main__":
    folder = Path(zero_shot.__file__).parent
    sentences = (folder / "background.txt").read_text().splitlines()
    sentences += [each for kind in tomllib.loads((folder / "actions.toml").read_text()).values() for each in kind]
    vectors = Tower(DEFAULT_ENCODER, exact=True).vectors(sentences)
    np.savez_compressed(stock.FILE, sentences=sentences, vectors=vectors.astype(np.float16))
