"""The default encoder's vectors of the fixed sentences that every search compares with, computed beforehand.

Embedding them would be the largest part of a first run. `.ci/background_vectors.py` writes the file.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from timespot.core.rows import unit
from timespot.models.encoder.spec import DEFAULT_ENCODER

FILE = Path(__file__).with_name("background_vectors.npz")
_SAME_WEIGHTS = 0.995  # the cosine from which a stored vector is taken to come from the weights in use


def precomputed_vectors(
    encoder: str, sentences: Sequence[str], embed: Callable[[Sequence[str]], np.ndarray]
) -> np.ndarray | None:
    """None unless all are in the file, and `embed` shows by the first that the model's weights have not changed."""
    if encoder != DEFAULT_ENCODER:
        return None
    with np.load(FILE) as file:
        stored = dict(zip(file["sentences"].tolist(), unit(file["vectors"]), strict=True))
    if not stored.keys() >= set(sentences):
        return None
    vectors, first = np.stack([stored[sentence] for sentence in sentences]), embed(sentences[:1])[0]
    return vectors if first.shape == vectors[0].shape and first @ vectors[0] >= _SAME_WEIGHTS else None
