"""Pictures to vectors, by the fastest way that this machine has."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from timespot.core.encoder import Encoder, EncoderSpec, Precision
from timespot.core.errors import UsageError, require
from timespot.models.devices import device, falling_back, mention_idle_gpu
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


class _DeviceVision:
    """An `Encoder` on `device()`. If that is a GPU and fails, as when it is full, the CPU goes on from that row."""

    def __init__(self, spec: EncoderSpec, load: Callable[[], Encoder]) -> None:
        self.spec, self.device, self.precision, self._load = spec, "", "", load
        falling_back(self._current)

    def _current(self) -> Encoder:
        if self.device != device():
            self._tower = self._load()
            self.device, self.precision = self._tower.device, self._tower.precision
        return self._tower

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        return falling_back(lambda: self._current()(pictures))


def load_vision(
    spec: EncoderSpec, precision: Precision, *, seconds: float, sample: Callable[[], np.ndarray]
) -> Encoder:
    """The tower for encoding `seconds` of video, of which `sample` gives a few rows' pictures."""
    if precision not in get_args(Precision):
        raise UsageError(f"The precision is auto, int8, half or fp32, not {precision!r}.")
    load = partial(_load, spec, precision, seconds, sample)
    return load() if precision == "int8" or device() == "cpu" else _DeviceVision(spec, load)


def _load(spec: EncoderSpec, precision: Precision, seconds: float, sample: Callable[[], np.ndarray]) -> Encoder:
    if precision == "half" or (precision != "int8" and device() != "cpu"):
        require("torch", "train")
        from timespot.models.encoder.torch_vision import TorchVision

        return TorchVision(spec, device(), half=precision != "fp32")
    if seconds:
        mention_idle_gpu()
    is_worth_it = is_large(spec.name) and (seconds >= WORTH_CONVERTING or towers.has_int8_vision(spec))
    if precision == "int8" or (precision == "auto" and is_worth_it):
        try:
            find = partial(towers.int8_vision, spec, sample, only_if_faster=precision == "auto")
            return towers.opened(find, partial(OnnxVision, spec, precision="int8"))
        except Unusable as reason:
            log.warning("Not encoding in int8: %s", reason)
    return towers.opened(partial(towers.fp32, spec, "vision"), partial(OnnxVision, spec, precision="fp32"))
