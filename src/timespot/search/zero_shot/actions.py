"""What kind of action a sentence describes, judged by its vector alone, so in any language that the encoder reads."""

import tomllib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from timespot.models.encoder.text import tower

_EXAMPLES = Path(__file__).with_name("actions.toml")
_LIMIT = 1.5  # the mean examples lie at -1 and 1; nothing counts for more than this


class Action(NamedTuple):
    lasting: float
    """About -1 for an action that is over in a moment, and 1 for one that goes on."""
    opening: float
    """About 1 for picking up or opening, -1 for putting down or closing, and 0 for a lasting action."""


class ActionKinds:
    def __init__(self, encoder: str) -> None:
        kinds = tomllib.loads(_EXAMPLES.read_text(encoding="utf-8"))
        self._means = {kind: tower(encoder).remembered_vectors(sentences).mean(0) for kind, sentences in kinds.items()}

    def of(self, vector: np.ndarray) -> Action:
        opening, closing = self._means["opening"], self._means["closing"]
        lasting = _between(vector, (opening + closing) / 2, self._means["lasting"])
        return Action(lasting, _between(vector, closing, opening) * min(max((1 - lasting) / 2, 0), 1))


def _between(vector: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """Its place on the line from `low`, at -1, to `high`, at 1."""
    axis = high - low
    return float(np.clip((2 * vector - high - low) @ axis / max(axis @ axis, 1e-6), -_LIMIT, _LIMIT))
