"""SigLIP's vision model with similar tokens merged on the way up, after Bolya et al. (2023).

Here a merge costs its distance times the attention that the token receives, so those the model relies on stay whole.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.modeling_outputs import BaseModelOutputWithPooling

_KEPT = {4 / 12: 0.63, 5 / 12: 0.55, 6 / 12: 0.49, 8 / 12: 0.41}
"""The share of tokens left, by depth. Merges before a third of the way or in the last quarter harm the most."""


class MergingSiglip(nn.Module):
    """Stands in for `SiglipVisionModel`, one picture at a time."""

    def __init__(self, model: Any, kept: dict[float, float] = _KEPT) -> None:
        super().__init__()
        model = getattr(model, "vision_model", model)  # nested in early releases of transformers 5
        self.embeddings, self.norm, self.head = model.embeddings, model.post_layernorm, _Head(model.head)
        layers, count = model.encoder.layers, model.embeddings.num_patches
        keep = {int(depth * len(layers)): round(share * count) for depth, share in kept.items()}
        self.layers = nn.ModuleList(_Layer(layer, keep.get(number)) for number, layer in enumerate(layers))

    def forward(self, pixel_values: Tensor) -> BaseModelOutputWithPooling:
        tokens = self.embeddings(pixel_values).squeeze(0)
        sizes = torch.ones(len(tokens))  # the patches behind each token, by which attention weighs it
        for layer in self.layers:
            tokens, sizes = layer(tokens, sizes)
        return BaseModelOutputWithPooling(pooler_output=self.head(self.norm(tokens), sizes))


class _Layer(nn.Module):
    def __init__(self, layer: Any, keep: int | None) -> None:
        super().__init__()
        attention = layer.self_attn
        self.heads, self.keep = attention.num_heads, keep
        self.norm1, self.out, self.norm2, self.mlp = layer.layer_norm1, attention.out_proj, layer.layer_norm2, layer.mlp
        parts = [(attention.q_proj, attention.scale), (attention.k_proj, 1), (attention.v_proj, 1)]
        self.qkv = nn.Linear(self.out.in_features, 3 * self.out.in_features, device="meta")
        self.qkv.weight = nn.Parameter(torch.cat([part.weight * scale for part, scale in parts]))
        self.qkv.bias = nn.Parameter(torch.cat([part.bias * scale for part, scale in parts]))

    def forward(self, tokens: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        queries, keys, values = self.qkv(self.norm1(tokens)).view(len(tokens), 3, self.heads, -1).permute(1, 2, 0, 3)
        attention = (queries @ keys.mT + sizes.log()).softmax(-1)
        tokens = tokens + self.out((attention @ values).transpose(0, 1).flatten(1))
        if self.keep:
            received = (sizes @ attention).square().mean(0).sqrt()
            members = sizes * (torch.arange(self.keep)[:, None] == groups(self.norm2(tokens), received, self.keep))
            sizes = members.sum(1)
            tokens = members @ tokens / sizes[:, None]
        return tokens + self.mlp(self.norm2(tokens)), sizes


def groups(tokens: Tensor, importance: Tensor, count: int) -> Tensor:
    """Each token's group, of `count`. Those that are dearest to merge into a more important one each lead a group."""
    importance, order = importance.sort(descending=True)
    directions, ranks = F.normalize(tokens[order], dim=1), torch.arange(len(tokens))
    distances = 1 - directions @ directions.T
    leaders = torch.where(ranks < ranks[:, None], distances * importance[:, None], torch.inf).amin(1).topk(count)[1]
    return torch.where(ranks[:, None] == leaders, -1, distances[:, leaders]).argmin(1)[order.argsort()]


class _Head(nn.Module):
    """Attention pooling. Its one query is fixed, so the tokens are pooled first and projected after."""

    def __init__(self, head: Any) -> None:
        super().__init__()
        attention = head.attention
        weights = attention.in_proj_weight.view(3, attention.num_heads, attention.head_dim, -1)
        biases = attention.in_proj_bias.view(3, attention.num_heads, -1)
        query = (weights[0] @ head.probe.flatten() + biases[0]) / attention.head_dim**0.5
        self.probes = nn.Buffer(torch.einsum("hd,hdw->hw", query, weights[1]))
        self.values, self.bias = nn.Buffer(weights[2].clone()), nn.Buffer(biases[2].flatten().clone())
        self.out, self.norm, self.mlp = attention.out_proj, head.layernorm, head.mlp

    def forward(self, tokens: Tensor, sizes: Tensor) -> Tensor:
        pooled = (self.probes @ tokens.T + sizes.log()).softmax(-1) @ tokens
        vector = self.out((self.values @ pooled[:, :, None]).view(1, -1) + self.bias)
        return vector + self.mlp(self.norm(vector))
