"""Rows against pictures, which they resemble far more than they resemble any sentence."""

from dataclasses import dataclass

import numpy as np

from timespot.core.rows import Features, unit
from timespot.search.by_example.template import centred, mean_row


@dataclass(frozen=True)
class Resembling:
    """In the cosines of SigLIP 2's picture vectors. `benchmarks/suites/notes.py` shows what they keep and reject."""

    generic: float = 0.7
    """The length of the library's mean direction that is taken from a photo and a row. All pictures share that much."""
    alike: float = 0.5
    """The cosine of what is left that counts as log-odds of 0."""
    unit: float = 0.14
    """The cosine that is worth one in log-odds."""
    unwanted: float = 0.25
    """A row is marked down where its likeness to an unwanted example passes this, and that to any wanted one."""
    penalty: float = 16.0
    """Log-odds for each unit by which it does."""


RESEMBLING = Resembling()


def photo_fits(rows: np.ndarray, photos: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """(rows,) log-odds, for unit rows. Half is likeness to what the photos share, and half to the nearest."""
    ways = (photo_direction(photos, usual) + _particular(photos, usual)) / 2
    return ((_particular(rows, usual) @ ways.T).max(1) - RESEMBLING.alike) / RESEMBLING.unit


def photo_direction(photos: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """What (n, width) photos share with each other, and not with the library's mean row."""
    return unit(_particular(photos, usual).mean(0))


def penalties(features: Features, usual: np.ndarray, wanted: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """(rows,) log-odds to take away, from (n, width) pictures.

    Rows and pictures are both measured from the video's mean, so that an unwanted moment does not condemn its room.
    """
    rows, mean = centred(features, usual), mean_row(features, usual)
    likes, dislikes = ((rows @ unit(pictures - mean).T).max(1, initial=0) for pictures in (wanted, unwanted))
    return RESEMBLING.penalty * (dislikes - np.maximum(likes, RESEMBLING.unwanted)).clip(0)


def _particular(vectors: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return unit(vectors - RESEMBLING.generic * unit(usual))
