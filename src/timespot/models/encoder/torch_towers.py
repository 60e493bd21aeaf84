"""The two halves of a video-text encoder as PyTorch modules, each loadable without the other."""

from typing import Any

import torch
from torch import Tensor, nn

from timespot.models.encoder.spec import EncoderSpec
from timespot.models.hub import load

_CLASSES = {
    "siglip": ("SiglipVisionModel", "SiglipTextModel"),
    "siglip2": ("Siglip2VisionModel", "Siglip2TextModel"),
    "clip": ("CLIPVisionModelWithProjection", "CLIPTextModelWithProjection"),
    "metaclip_2": ("MetaClip2VisionModelWithProjection", "MetaClip2TextModelWithProjection"),
    "xclip": ("XCLIPModel", "CLIPTextModelWithProjection"),  # X-CLIP's text tower is CLIP's, weight for weight
}


def _half(config: Any, half: str) -> Any:
    part = getattr(config, half)
    if hasattr(config, "projection_dim"):
        part.projection_dim = config.projection_dim
    return part


class VisionTower(nn.Module):
    """(rows, frames, side, side, 3) uint8 pictures to (rows, width) vectors."""

    mean: Tensor
    std: Tensor

    def __init__(self, spec: EncoderSpec, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.family, self.dtype = spec.family, dtype
        config = load("AutoConfig", spec.name)
        config = config if spec.family == "xclip" else _half(config, "vision_config")
        self.model = load(_CLASSES[spec.family][0], spec.name, config=config, dtype=dtype)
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


class TextTower(nn.Module):
    """(sentences, tokens) ids to sentence vectors in the video's space, and the token vectors behind them."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__()
        self.projected = not spec.family.startswith("siglip")
        config = _half(load("AutoConfig", spec.name), "text_config")
        if spec.family == "xclip":
            import transformers

            config = transformers.CLIPTextConfig(**{k: v for k, v in config.to_dict().items() if k != "model_type"})
        self.model = load(_CLASSES[spec.family][1], spec.name, config=config, dtype=torch.float32)
        self.eval()

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(input_ids=ids)  # no mask: SigLIP was trained without, and CLIP's attention is causal
        return output.text_embeds if self.projected else output.pooler_output, output.last_hidden_state


def tower_tokenizer(spec: EncoderSpec, tower: TextTower) -> Any:
    """The model's tokenizer. SigLIP reads its last position, so it needs padding to the full length."""
    tokenizer = load("AutoTokenizer", spec.name)
    tokenizer.model_max_length = tower.model.config.max_position_embeddings
    tokenizer.padding_side = "right"
    return tokenizer
