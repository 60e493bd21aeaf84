"""The video transformer of Bain et al., "Frozen in Time", ICCV 2021, which EgoVLP trains on first-person video.

Its parts are named as in EgoVLP's checkpoint.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

HEAD_WIDTH = 64


class DividedAttention(nn.Module):
    """A patch attends to its own group and to the class token. The class token attends to everything."""

    def __init__(self, width: int, *, over_time: bool) -> None:
        super().__init__()
        self.qkv, self.proj, self.over_time = nn.Linear(width, 3 * width), nn.Linear(width, width), over_time

    def forward(self, tokens: Tensor, frames: int) -> Tensor:
        """Of (clips, 1 + frames × patches, width) tokens."""
        parts = self.qkv(tokens).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4).flatten(1, 2)
        whole = F.scaled_dot_product_attention(parts[0, :, None, :1], parts[1, :, None], parts[2, :, None])[:, 0]
        groups = self._regrouped(parts[:, :, 1:].unflatten(2, (frames, -1)))  # (3, heads, groups, members, width)
        seen = torch.cat([parts[1:, :, None, :1].expand(-1, -1, groups.shape[2], -1, -1), groups[1:]], 3)
        patches = self._regrouped(F.scaled_dot_product_attention(groups[0], seen[0], seen[1])).flatten(1, 2)
        mixed = torch.cat([whole, patches], 1).unflatten(0, (len(tokens), -1))
        return self.proj(mixed.transpose(1, 2).flatten(2))

    def _regrouped(self, patches: Tensor) -> Tensor:
        """A group is a frame or, over time, one place in every frame."""
        return patches.transpose(-3, -2) if self.over_time else patches


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(width, eps=1e-6) for _ in range(3))
        self.timeattn, self.attn = DividedAttention(width, over_time=True), DividedAttention(width, over_time=False)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)})

    def forward(self, tokens: Tensor, frames: int) -> Tensor:
        timed = tokens + self.timeattn(self.norm3(tokens), frames)
        tokens = tokens + self.attn(self.norm1(timed), frames)  # TimeSformer would add it to `timed`
        return tokens + self.mlp["fc2"](F.gelu(self.mlp["fc1"](self.norm2(tokens))))


class SpaceTime(nn.Module):
    """(clips, frames, 3, side, side) pictures to the (clips, width) class token."""

    def __init__(self, width: int, depth: int, patch: int, patches: int, most_frames: int) -> None:
        super().__init__()
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, width, patch, patch)})
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.pos_embed = nn.Parameter(torch.zeros(1, 1 + patches, width))
        self.temporal_embed = nn.Parameter(torch.zeros(1, most_frames, width))
        self.blocks, self.norm = nn.ModuleList(Block(width) for _ in range(depth)), nn.LayerNorm(width, eps=1e-6)

    def forward(self, pixels: Tensor) -> Tensor:
        clips, frames = pixels.shape[:2]
        patches = self.patch_embed["proj"](pixels.flatten(0, 1)).flatten(2).mT.unflatten(0, (clips, frames))
        patches = patches + self.pos_embed[:, 1:] + self.temporal_embed[:, :frames, None]
        tokens = torch.cat([(self.cls_token + self.pos_embed[:, :1]).expand(clips, -1, -1), patches.flatten(1, 2)], 1)
        for block in self.blocks:
            tokens = block(tokens, frames)
        return self.norm(tokens[:, 0])
