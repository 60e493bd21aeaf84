"""Some of a video's picture rows, with their numbers: what a quick pass makes, and searches then add to."""

import numpy as np


def sparse_rows(numbers: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Records of `row` and `vector`."""
    rows = np.empty(len(numbers), [("row", "<i4"), ("vector", "<f2", vectors.shape[1:])])
    rows["row"], rows["vector"] = numbers, vectors
    return rows


def merged(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """In order, and each row once."""
    both = np.concatenate([first, second])
    return both[np.unique(both["row"], return_index=True)[1]]


def filled(rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The vectors of those rows, where each that is missing repeats the nearest."""
    numbers = rows["row"]
    return rows["vector"][np.searchsorted((numbers[:-1] + numbers[1:]) / 2, wanted)]
