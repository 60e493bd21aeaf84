"""CLIP, SigLIP and X-CLIP, by the fastest way that this machine has. On a CPU that needs no PyTorch."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from timespot.core.encoder import Precision, Vision
from timespot.models.devices import device, mention_idle_gpu
from timespot.models.encoder.base import Encoder
from timespot.models.encoder.families.clip_text import OnnxText
from timespot.models.encoder.spec import ClipSpec, clip_spec, is_calibrated, is_large
from timespot.models.encoder.tokens import token_vectors
from timespot.models.onnx import towers
from timespot.models.onnx.runtime import Network, Unusable

if TYPE_CHECKING:
    from torch import nn

log = logging.getLogger(__name__)

WORTH_CONVERTING = 45.0
"""Seconds of video below which converting to int8 costs more than it saves."""


class OnnxVision(Network):
    """A `Vision` on the CPU."""

    def __init__(self, folder: Path, precision: str) -> None:
        super().__init__(folder)
        self.device, self.precision = "cpu", precision


class Clip(Encoder):
    spec: ClipSpec

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.spec, self._text = clip_spec(source), OnnxText(source)
        self.is_calibrated = is_calibrated(source)

    def video_network(self) -> "nn.Module":
        from timespot.models.encoder.families.clip_torch import ClipNetwork

        return ClipNetwork(self.spec)

    def sentence_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        return self._text.vectors(sentences)

    def token_vectors(self, sentences: Sequence[str]) -> list[np.ndarray]:
        return token_vectors(self.source, sentences)

    def fixed_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        return self._text.remembered_vectors(sentences)

    def load_vision(self, precision: Precision, seconds: float, sample: Callable[[], np.ndarray]) -> Vision:
        if precision == "half" or (precision != "int8" and device() != "cpu"):
            return super().load_vision(precision, seconds, sample)
        if seconds:
            mention_idle_gpu()
        is_worth_it = is_large(self.source) and (seconds >= WORTH_CONVERTING or towers.has_int8_vision(self.spec))
        if precision == "int8" or (precision == "auto" and is_worth_it):
            try:
                find = partial(towers.int8_vision, self.spec, sample, only_if_faster=precision == "auto")
                return towers.opened(find, partial(OnnxVision, precision="int8"))
            except Unusable as reason:
                log.warning("Not encoding in int8: %s", reason)
        return towers.opened(partial(towers.fp32, self.spec, "vision"), partial(OnnxVision, precision="fp32"))
