"""Running an encoder's video network in PyTorch. It needs the extra `train`."""

from typing import TYPE_CHECKING

import numpy as np
import torch

from timespot.core.errors import TimespotError
from timespot.core.rows import unit
from timespot.models.devices import cpu_has_bf16, device_lock

if TYPE_CHECKING:
    from timespot.models.encoder.base import Encoder


class TorchVision:
    """A `Vision`. With `half` it computes in 16 bits, where the device can."""

    def __init__(self, encoder: "Encoder", device: str, *, half: bool) -> None:
        self.device, self._dtype, self.precision = device, torch.float32, "fp32"
        if half and (device != "cpu" or cpu_has_bf16()):
            self._dtype, self.precision = (torch.bfloat16, "bf16") if device == "cpu" else (torch.float16, "fp16")
        spec, self._name = encoder.spec, type(encoder).__name__
        if not isinstance(network := encoder.video_network(), torch.nn.Module):
            raise TimespotError(f"{self._name}.video_network must return a torch.nn.Module.", kind="bad-plugin")
        with device_lock(device):
            self.network = network.eval().to(device, self._dtype)
            self._mean, self._std = 255 * torch.tensor([spec.mean, spec.std], device=device)
        self._batch = max(1, (8 if device == "cpu" else 128) // spec.frames)

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        with device_lock(self.device), torch.inference_mode():
            batches = torch.from_numpy(pictures).to(self.device).split(self._batch)
            return unit(torch.cat([self._encode(batch) for batch in batches]).cpu().numpy())

    def _encode(self, pictures: torch.Tensor) -> torch.Tensor:
        vectors = self.network(((pictures.float() - self._mean) / self._std).to(self._dtype).permute(0, 1, 4, 2, 3))
        if not isinstance(vectors, torch.Tensor) or vectors.shape[:-1] != pictures.shape[:1]:
            given = f"{len(pictures)} clips it gave {getattr(vectors, 'shape', type(vectors).__name__)}"
            cause = f"The video network of {self._name} must give a tensor with a vector for each clip. For {given}."
            raise TimespotError(cause, kind="bad-plugin")
        return vectors.float()
