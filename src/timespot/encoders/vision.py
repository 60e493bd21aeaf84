"""Pictures to vectors, by the fastest way that this machine has."""

import logging
from collections.abc import Callable
from typing import Literal, Protocol

import numpy as np

from timespot.common.errors import UsageError
from timespot.encoders import accelerated
from timespot.encoders.hub import cpu_has_bf16, device
from timespot.encoders.spec import EncoderSpec
from timespot.timeline.rows import unit

log = logging.getLogger(__name__)

Precision = Literal["auto", "int8", "half", "fp32"]

WORTH_CONVERTING = 300.0
"""Seconds of video below which converting to int8 costs more than it saves."""


class Vision(Protocol):
    """Maps (rows, frames, side, side, 3) uint8 pictures to (rows, width) unit vectors."""

    spec: EncoderSpec
    device: str

    def __call__(self, pictures: np.ndarray) -> np.ndarray: ...


class TorchVision:
    def __init__(self, spec: EncoderSpec, device: str, *, half: bool) -> None:
        import torch

        from timespot.encoders.towers import VisionTower

        self.spec, self.device = spec, device
        dtype = torch.float32
        if half and (device != "cpu" or cpu_has_bf16()):
            dtype = torch.bfloat16 if device == "cpu" else torch.float16
        self._tower = VisionTower(spec, dtype).to(device)
        self._batch = max(1, (8 if device == "cpu" else 128) // spec.frames)

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        import torch

        with torch.inference_mode():
            batches = torch.from_numpy(pictures).to(self.device).split(self._batch)
            return unit(torch.cat([self._tower(batch) for batch in batches]).cpu().numpy())


class ConvertedVision:
    def __init__(self, spec: EncoderSpec, form: accelerated.Form, sample: Callable[[], np.ndarray]) -> None:
        self.spec, self.device, self.form = spec, "cpu", form
        self._tower = accelerated.Converted(accelerated.prepared(spec, form, sample))

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        return self._tower(pictures)


def load_vision(spec: EncoderSpec, precision: Precision, *, seconds: float, sample: Callable[[], np.ndarray]) -> Vision:
    """The tower for encoding `seconds` of video, of which `sample` gives a few rows' pictures."""
    if precision not in ("auto", "int8", "half", "fp32"):
        raise UsageError(f"The precision is auto, int8, half or fp32, not {precision!r}.")
    where = device()
    forms: list[accelerated.Form] = ["int8"] if precision == "int8" else []
    if precision == "auto" and where == "cpu" and spec.large:
        forms = ["merged", "int8"] if spec.family == "siglip" else ["int8"]
        forms = [form for form in forms if seconds >= WORTH_CONVERTING or accelerated.is_ready(spec, form)]
    for form in forms:
        try:
            fast = ConvertedVision(spec, form, sample)
            if precision == "auto" and accelerated.report(spec, form)["speedup"] < 1:
                raise accelerated.Unavailable("PyTorch is faster on this processor")
            return fast
        except accelerated.Unavailable as reason:
            log.warning("Encoding %s: %s.", "without merging tokens" if form == "merged" else "not in int8", reason)
    return TorchVision(spec, where, half=precision != "fp32")
