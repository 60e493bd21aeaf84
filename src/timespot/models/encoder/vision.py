"""Pictures to vectors, by the fastest way that this machine has."""

import logging
from collections.abc import Callable
from typing import Literal, Protocol

import numpy as np

from timespot.core.errors import UsageError
from timespot.core.rows import unit
from timespot.models.encoder.spec import EncoderSpec
from timespot.models.hub import cpu_has_bf16, device, device_lock, model_folder
from timespot.models.onnx import runtime as accelerated
from timespot.models.onnx.architecture import Unsupported
from timespot.models.onnx.reference import Reference
from timespot.models.weights import Weights, safetensors_files

log = logging.getLogger(__name__)

Precision = Literal["auto", "int8", "half", "fp32"]

WORTH_CONVERTING = 45.0
"""Seconds of video below which converting to int8 costs more than it saves."""


class Vision(Protocol):
    """Maps (rows, frames, side, side, 3) uint8 pictures to (rows, width) unit vectors."""

    spec: EncoderSpec
    device: str

    @property
    def precision(self) -> str:
        """What it computes in: "int8", "bf16", "fp16" or "fp32"."""

    def __call__(self, pictures: np.ndarray) -> np.ndarray: ...


class TorchVision:
    def __init__(self, spec: EncoderSpec, device: str, *, half: bool) -> None:
        import torch

        from timespot.models.encoder.torch_towers import VisionTower

        self.spec, self.device = spec, device
        dtype = torch.float32
        if half and (device != "cpu" or cpu_has_bf16()):
            dtype = torch.bfloat16 if device == "cpu" else torch.float16
        self.precision = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}[dtype]
        with device_lock(device):
            self._tower = VisionTower(spec, dtype).to(device)
        self._batch = max(1, (8 if device == "cpu" else 128) // spec.frames)

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        import torch

        with device_lock(self.device), torch.inference_mode():
            batches = torch.from_numpy(pictures).to(self.device).split(self._batch)
            return unit(torch.cat([self._tower(batch) for batch in batches]).cpu().numpy())


class NumpyVision:
    """In fp32, about as fast as PyTorch, and with nothing to import or convert: the quickest for a short clip."""

    def __init__(self, spec: EncoderSpec) -> None:
        self.spec, self.device = spec, "cpu"
        self._weights = Weights(safetensors_files(model_folder(spec.name)))
        self._fallback: TorchVision | None = None

    @property
    def precision(self) -> str:
        return self._fallback.precision if self._fallback else "fp32"

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        if self._fallback is None:
            try:
                return Reference(self.spec, self._weights).pictures(pictures)
            except Unsupported as reason:
                log.info("Encoding pictures with PyTorch: %s.", reason)
                self._fallback = TorchVision(self.spec, "cpu", half=True)
        return self._fallback(pictures)


class Int8Vision:
    def __init__(self, spec: EncoderSpec, sample: Callable[[], np.ndarray]) -> None:
        self.spec, self.device, self.precision = spec, "cpu", "int8"
        self._tower = accelerated.Converted(accelerated.prepared(spec, "int8", sample))

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        return self._tower(pictures)


def load_vision(spec: EncoderSpec, precision: Precision, *, seconds: float, sample: Callable[[], np.ndarray]) -> Vision:
    """The tower for encoding `seconds` of video, of which `sample` gives a few rows' pictures."""
    if precision not in ("auto", "int8", "half", "fp32"):
        raise UsageError(f"The precision is auto, int8, half or fp32, not {precision!r}.")
    where = device()
    try:
        if precision == "int8":
            return Int8Vision(spec, sample)
        if precision == "auto" and where == "cpu" and spec.large:
            if seconds >= WORTH_CONVERTING or accelerated.is_ready(spec, "int8"):
                return _fastest_int8(spec, sample)
            if safetensors_files(model_folder(spec.name)):
                return NumpyVision(spec)
    except accelerated.Unavailable as reason:
        log.warning("Not encoding in int8: %s.", reason)
    is_small = precision == "auto" and where == "cpu" and not spec.large  # bf16 would only add noise
    return TorchVision(spec, where, half=precision != "fp32" and not is_small)


def _fastest_int8(spec: EncoderSpec, sample: Callable[[], np.ndarray]) -> Vision:
    vision = Int8Vision(spec, sample)
    if accelerated.report(spec, "int8")["speedup"] < 1:
        raise accelerated.Unavailable("fp32 is faster on this processor")
    return vision
