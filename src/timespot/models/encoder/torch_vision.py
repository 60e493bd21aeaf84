"""A vision tower in PyTorch, for a GPU or for half precision. It needs the extra `train`."""

import numpy as np
import torch
from torch import Tensor, nn

from timespot.core.encoder import EncoderSpec
from timespot.core.rows import unit
from timespot.models.devices import cpu_has_bf16, device_lock
from timespot.models.hub import load

_CLASSES = {
    "siglip": "SiglipVisionModel",
    "siglip2": "Siglip2VisionModel",
    "clip": "CLIPVisionModelWithProjection",
    "metaclip_2": "MetaClip2VisionModelWithProjection",
    "xclip": "XCLIPModel",
}


class TorchVision:
    """An `Encoder`. With `half` it computes in 16 bits, where the device can."""

    def __init__(self, spec: EncoderSpec, device: str, *, half: bool) -> None:
        self.spec, self.device = spec, device
        dtype, self.precision = torch.float32, "fp32"
        if half and (device != "cpu" or cpu_has_bf16()):
            dtype, self.precision = (torch.bfloat16, "bf16") if device == "cpu" else (torch.float16, "fp16")
        with device_lock(device):
            self._tower = _Tower(spec, dtype).to(device)
        self._batch = max(1, (8 if device == "cpu" else 128) // spec.frames)

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        with device_lock(self.device), torch.inference_mode():
            batches = torch.from_numpy(pictures).to(self.device).split(self._batch)
            return unit(torch.cat([self._tower(batch) for batch in batches]).cpu().numpy())


class _Tower(nn.Module):
    """(rows, frames, side, side, 3) uint8 pictures to (rows, width) vectors."""

    mean: Tensor
    std: Tensor

    def __init__(self, spec: EncoderSpec, dtype: torch.dtype) -> None:
        super().__init__()
        self.family, self.dtype = spec.family, dtype
        config = load("AutoConfig", spec.name)
        if spec.family != "xclip":
            config.vision_config.projection_dim = getattr(config, "projection_dim", None)
            config = config.vision_config
        self.model = load(_CLASSES[spec.family], spec.name, config=config, dtype=dtype)
        self.register_buffer("mean", 255 * torch.tensor(spec.mean))
        self.register_buffer("std", 255 * torch.tensor(spec.std))
        self.eval()

    def forward(self, pictures: Tensor) -> Tensor:
        pixels = ((pictures.float() - self.mean) / self.std).to(self.dtype).permute(0, 1, 4, 2, 3)
        if self.family == "xclip":
            return self.model.get_video_features(pixel_values=pixels).pooler_output.float()
        if self.family == "siglip2":
            return self._from_patches(pixels[:, 0]).float()
        output = self.model(pixel_values=pixels[:, 0])
        return (output.pooler_output if self.family == "siglip" else output.image_embeds).float()

    def _from_patches(self, pixels: Tensor) -> Tensor:
        """The variable-resolution SigLIP 2 models take a list of patches."""
        size = self.model.config.patch_size
        rows, across = len(pixels), pixels.shape[-1] // size
        patches = pixels.reshape(rows, 3, across, size, across, size).permute(0, 2, 4, 3, 5, 1).flatten(3).flatten(1, 2)
        mask = torch.ones(patches.shape[:2], dtype=torch.long, device=pixels.device)
        return self.model(patches, mask, torch.full((rows, 2), across)).pooler_output
