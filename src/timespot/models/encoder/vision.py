"""Pictures to vectors, by the fastest way that this machine has."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import numpy as np

from timespot.core.encoder import Encoder, EncoderSpec, Precision
from timespot.core.errors import UsageError, require
from timespot.models.devices import device, mention_idle_gpu
from timespot.models.encoder.spec import is_large
from timespot.models.onnx import towers
from timespot.models.onnx.runtime import Network, Unusable

log = logging.getLogger(__name__)

WORTH_CONVERTING = 45.0
"""Seconds of video below which converting to int8 costs more than it saves."""


class OnnxVision(Network):
    """An `Encoder` on the CPU."""

    def __init__(self, spec: EncoderSpec, folder: Path, precision: str) -> None:
        super().__init__(folder)
        self.spec, self.device, self.precision = spec, "cpu", precision


def load_vision(
    spec: EncoderSpec, precision: Precision, *, seconds: float, sample: Callable[[], np.ndarray]
) -> Encoder:
    """The tower for encoding `seconds` of video, of which `sample` gives a few rows' pictures."""
    if precision not in get_args(Precision):
        raise UsageError(f"The precision is auto, int8, half or fp32, not {precision!r}.")
    if precision == "half" or (precision != "int8" and device() != "cpu"):
        require("torch", "train")
        from timespot.models.encoder.torch_vision import TorchVision

        return TorchVision(spec, device(), half=precision != "fp32")
    if seconds:
        mention_idle_gpu()
    is_worth_it = is_large(spec.name) and (seconds >= WORTH_CONVERTING or towers.has_int8_vision(spec))
    if precision == "int8" or (precision == "auto" and is_worth_it):
        try:
            return OnnxVision(spec, towers.int8_vision(spec, sample, only_if_faster=precision == "auto"), "int8")
        except Unusable as reason:
            log.warning("Not encoding in int8: %s", reason)
    return OnnxVision(spec, towers.fp32(spec, "vision"), "fp32")
