"""An ONNX sentence model's network."""

from pathlib import Path

import numpy as np

from timespot.models.devices import cores
from timespot.models.onnx.runtime import open_session


class SentenceNetwork:
    """Maps (sentences, tokens) ids and their mask to (sentences, tokens, width) token vectors."""

    def __init__(self, weights: Path) -> None:
        self._session = open_session(weights, cores())

    def __call__(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        return self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})[0]
