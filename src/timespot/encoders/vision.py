"""Pictures to vectors, by the fastest way that this machine has."""

import logging
from collections.abc import Callable
from typing import Literal, Protocol

import numpy as np

from timespot.common.errors import UsageError
from timespot.common.files import read_json, write_json
from timespot.encoders import accelerated
from timespot.encoders.hub import cpu_has_bf16, cpu_has_int8, device
from timespot.encoders.spec import EncoderSpec
from timespot.timeline.rows import unit

log = logging.getLogger(__name__)

Precision = Literal["auto", "int8", "half", "fp32"]

WORTH_CONVERTING = 300.0
"""Seconds of video below which converting to int8 costs more than it saves."""
MIN_AGREEMENT = 0.95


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


class Int8Vision:
    def __init__(self, spec: EncoderSpec) -> None:
        self.spec, self.device = spec, "cpu"
        self._folder = accelerated.converted(spec, "vision")
        model = accelerated.compile_model(self._folder / "model.xml", PERFORMANCE_HINT="THROUGHPUT")
        self._queue = accelerated.openvino().AsyncInferQueue(model)

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        vectors: dict[int, np.ndarray] = {}
        self._queue.set_callback(lambda request, row: vectors.update({row: request.get_output_tensor(0).data.copy()}))
        for row in range(len(pictures)):
            self._queue.start_async(pictures[row : row + 1], row)
        self._queue.wait_all()
        return unit(np.concatenate([vectors[row] for row in range(len(pictures))]))

    def check(self, sample: Callable[[], np.ndarray]) -> None:
        """Compare with fp32 on real pictures, once, and remember the verdict."""
        report = self._folder / "report.json"
        if "agreement" in read_json(report):
            return
        pictures = sample()
        agreement = float((self(pictures) * TorchVision(self.spec, "cpu", half=False)(pictures)).sum(1).mean())
        if agreement < MIN_AGREEMENT:
            raise accelerated.Unavailable(f"on this footage it agrees with fp32 only to a cosine of {agreement:.3f}")
        write_json(report, {"rejected": None, "agreement": agreement})


def load_vision(spec: EncoderSpec, precision: Precision, *, seconds: float, sample: Callable[[], np.ndarray]) -> Vision:
    """The tower for encoding `seconds` of video, of which `sample` gives a few rows' pictures."""
    if precision not in ("auto", "int8", "half", "fp32"):
        raise UsageError(f"The precision is auto, int8, half or fp32, not {precision!r}.")
    where = device()
    if precision == "int8" or (precision == "auto" and where == "cpu" and spec.large):
        try:
            if precision == "auto" and not cpu_has_int8():
                log.info("Encoding in floating point: this processor has no fast int8 instructions.")
            elif precision == "int8" or seconds >= WORTH_CONVERTING or accelerated.is_converted(spec, "vision"):
                fast = Int8Vision(spec)
                fast.check(sample)
                return fast
        except accelerated.Unavailable as reason:
            log.warning("Encoding with PyTorch, not in int8: %s.", reason)
    return TorchVision(spec, where, half=precision != "fp32")
