"""An ONNX sentence model's network, whose token table stays on disk where it can."""

import hashlib
import logging
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from timespot.models import preparation
from timespot.models.hub import cores
from timespot.models.onnx.runtime import open_session
from timespot.models.weights import StoredTensor

log = logging.getLogger(__name__)

TOKEN_ROWS = "token_rows"
"""The input that takes the table's place."""

_VERSION = 1  # of what `split_table` writes
_WORTH_SPLITTING = 20e6  # bytes of model


class SentenceNetwork:
    """Maps (sentences, tokens) ids and their mask to (sentences, tokens, width) token vectors."""

    def __init__(self, weights: Path) -> None:
        self._table: StoredTensor | None = None
        if weights.stat().st_size >= _WORTH_SPLITTING:
            try:
                self._session, self._table = _without_table(weights)
            except preparation.Unavailable as reason:
                log.info("Loading the whole of %s: %s.", weights, reason)
        if self._table is None:
            self._session = open_session(weights, cores())

    def __call__(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        if self._table is not None:
            distinct, places = np.unique(ids, return_inverse=True)
            inputs[TOKEN_ROWS] = self._table.rows(distinct.tolist())[places]
        return self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})[0]


def _without_table(weights: Path) -> tuple[Any, StoredTensor]:
    stamp = repr((str(weights), weights.stat().st_size, weights.stat().st_mtime_ns))
    name = f"sentence-onnx-{_VERSION}-{hashlib.sha256(stamp.encode()).hexdigest()[:16]}"
    folder = platformdirs.user_cache_path("timespot") / "encoders" / name
    if not preparation.report_in(folder):
        with preparation.locked(folder):
            if not preparation.report_in(folder):
                with preparation.drafting(folder) as draft:
                    module, label = "timespot.models.sentence.split_table", "Preparing the sentence model"
                    preparation.run_module(module, weights, draft, label=label, announced=False)
    found = preparation.report_in(folder)
    if "refused" in found:
        raise preparation.Unavailable(found["refused"])
    table = StoredTensor(weights, found["offset"], "F32", tuple(found["shape"]))
    return open_session(folder / "model.onnx", cores()), table
