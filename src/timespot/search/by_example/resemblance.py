"""Rows against pictures, which they resemble far more than they resemble any sentence."""

from dataclasses import dataclass

import numpy as np

from timespot.core.rows import Features, unit
from timespot.search.by_example.template import SHAPING, centred


@dataclass(frozen=True)
class Resembling:
    """In the cosines of SigLIP 2's picture vectors. `benchmarks/examples.py` shows what they keep and reject."""

    generic: float = 0.7
    """The length of the library's mean direction that is taken from a photo and a row. All pictures share that much."""
    alike: float = 0.59
    """The cosine of what is left that counts as log-odds of 0, from which `Searched.line` is measured."""
    unit: float = 0.14
    """The cosine that is worth one in log-odds."""
    setting: tuple[float, float] = 0.8, 0.88
    """The cosines to an example at which a row begins to show its setting, and surely does."""
    kind: tuple[float, float] = 0.6, 0.9
    """The cosines to an example between which a row rises from unrelated to much the same."""
    unrelated: float = -7.5
    """The log-odds of the former. An unrelated row may lean away from its own surroundings just as the example did."""
    unwanted: float = 0.25
    """A row is marked down where its likeness to an unwanted example passes this, and that to any wanted one."""
    penalty: float = 16.0
    """Log-odds for each unit by which it does."""


RESEMBLING = Resembling()


def _particular(vectors: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return unit(vectors - RESEMBLING.generic * unit(usual))


def _shared(pictures: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return unit(_particular(pictures, usual).mean(0))


def picture_direction(pictures: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Its product with a unit row is about the log-odds of showing what (n, width) pictures share, plus a constant."""
    return _shared(pictures, usual) / RESEMBLING.unit / (1 - RESEMBLING.generic**2) ** 0.5


def picture_fits(rows: np.ndarray, pictures: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """(rows,) log-odds, for unit rows. Half is likeness to what the pictures share, and half to the nearest."""
    ways = (_shared(pictures, usual) + _particular(pictures, usual)) / 2
    return ((_particular(rows, usual) @ ways.T).max(1) - RESEMBLING.alike) / RESEMBLING.unit


def same_setting(features: Features, pictures: np.ndarray) -> np.ndarray:
    """(rows,) from 0 to 1: whether a row shows the place and the kind of work that any of the pictures does."""
    return np.interp((unit(features.rows) @ pictures.T).max(1), RESEMBLING.setting, (0, 1))


def same_kind(features: Features, pictures: np.ndarray) -> np.ndarray:
    """(rows,) log-odds, up to 0, for showing the kind of thing that any of the pictures does."""
    return np.interp((unit(features.rows) @ pictures.T).max(1), RESEMBLING.kind, (RESEMBLING.unrelated, 0))


def penalties(features: Features, usual: np.ndarray, wanted: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """(rows,) log-odds to take away, from (n, width) pictures.

    Rows and pictures are both measured from the video's mean, so that an unwanted moment does not condemn its room.
    """
    rows, prior = centred(features, usual), SHAPING.short_video / features.stride
    mean = (unit(features.rows).sum(0) + prior * usual) / (len(rows) + prior)
    likes, dislikes = ((rows @ unit(pictures - mean).T).max(1, initial=0) for pictures in (wanted, unwanted))
    return RESEMBLING.penalty * (dislikes - np.maximum(likes, RESEMBLING.unwanted)).clip(0)
