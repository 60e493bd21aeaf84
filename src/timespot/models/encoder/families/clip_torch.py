"""The video towers of the CLIP kind in PyTorch, for a GPU or for half precision. It needs the extra `train`."""

import torch
from torch import Tensor, nn

from timespot.models.encoder.spec import ClipSpec
from timespot.models.hub import load

_CLASSES = {
    "siglip": "SiglipVisionModel",
    "siglip2": "Siglip2VisionModel",
    "clip": "CLIPVisionModelWithProjection",
    "metaclip_2": "MetaClip2VisionModelWithProjection",
    "xclip": "XCLIPModel",
}


class ClipNetwork(nn.Module):
    def __init__(self, spec: ClipSpec) -> None:
        super().__init__()
        self.family, config = spec.family, load("AutoConfig", spec.name)
        if spec.family != "xclip":
            config.vision_config.projection_dim = getattr(config, "projection_dim", None)
            config = config.vision_config
        self.model = load(_CLASSES[spec.family], spec.name, config=config)

    def forward(self, pixels: Tensor) -> Tensor:
        if self.family == "xclip":
            return self.model.get_video_features(pixel_values=pixels).pooler_output
        if self.family == "siglip2":
            return self._from_patches(pixels[:, 0])
        output = self.model(pixel_values=pixels[:, 0])
        return output.pooler_output if self.family == "siglip" else output.image_embeds

    def _from_patches(self, pixels: Tensor) -> Tensor:
        """The variable-resolution SigLIP 2 models take a list of patches."""
        size = self.model.config.patch_size
        rows, across = len(pixels), pixels.shape[-1] // size
        patches = pixels.reshape(rows, 3, across, size, across, size).permute(0, 2, 4, 3, 5, 1).flatten(3).flatten(1, 2)
        mask = torch.ones(patches.shape[:2], dtype=torch.long, device=pixels.device)
        return self.model(patches, mask, torch.full((rows, 2), across)).pooler_output
