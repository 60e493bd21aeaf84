"""Linear layers in eight bits, for export to ONNX.

A vision transformer has a few tokens a hundred times larger than the rest, so each token is scaled on its own.
"""

from functools import partial

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter
from torch import Tensor, nn
from torch.onnx.ops import symbolic

_WEIGHT_LIMIT = 64  # AVX2 adds two products in 16 bits, which larger weights would overflow


def dead_leaves(side: int, rng: np.random.Generator) -> np.ndarray:
    """Overlapping shapes with power-law sizes, whose statistics resemble a photograph's.

    Calibrating on these, and not on someone's footage, gives every machine the same int8 model.
    """
    base, spread = rng.uniform(40, 200), rng.uniform(20, 80)
    image = Image.new("RGB", (side, side))
    draw = ImageDraw.Draw(image)
    for radius in sorted(side * rng.uniform(0.008, 0.04) / rng.uniform(0, 1, rng.integers(30, 900)) ** 0.6)[::-1]:
        (x, y), stretch = rng.uniform(0, side, 2), np.exp(rng.normal(0, 0.6))
        colour = np.clip(rng.normal(base, spread) + rng.normal(0, spread / 2.5, 3), 0, 255).astype(int)
        shape = draw.ellipse if rng.random() < 0.5 else draw.rectangle
        shape([x - radius * stretch, y - radius / stretch, x + radius * stretch, y + radius / stretch], tuple(colour))
    blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.5))))
    return np.clip(blurred + rng.normal(0, rng.uniform(0, 4), blurred.shape), 0, 255).astype(np.uint8)


class Int8Linear(nn.Module):
    """`linear` for inputs whose channels have this mean and spread. It computes only once exported."""

    def __init__(self, linear: nn.Linear, mean: Tensor, spread: Tensor, *, rectified: bool) -> None:
        super().__init__()
        weight, self.rectified = linear.weight, rectified
        bias = weight @ mean + (0 if linear.bias is None else linear.bias)
        if not rectified:  # share each channel's range between input and weights (SmoothQuant, Xiao et al. 2023)
            smooth = ((spread + 0.1 * spread.mean()) / weight.square().mean(0).sqrt().clamp(min=1e-8)).sqrt()
            self.gain, self.mean, weight = nn.Buffer(1 / smooth), nn.Buffer(mean), weight * smooth
        scale = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_LIMIT
        rounded = (weight / scale[:, None]).round()
        self.weight, self.scale = nn.Buffer(rounded.T.to(torch.int8).contiguous()), nn.Buffer(scale)
        self.bias = nn.Buffer(bias - scale * (rounded @ mean) if rectified else bias)

    def forward(self, inputs: Tensor) -> Tensor:
        tokens, zero = inputs.flatten(0, -2), 32 if self.rectified else 128
        if not self.rectified:
            tokens = (tokens - self.mean) * self.gain
        step = torch.maximum(tokens.amax(1) / (255 - zero), tokens.amin(1) / -zero).clamp(min=1e-12)
        zeros = torch.full((len(tokens),), zero, dtype=torch.uint8)
        levels = symbolic("::QuantizeLinear", (tokens, step, zeros), {"axis": 0}, dtype=torch.uint8, shape=tokens.shape)
        product = symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, self.weight, torch.tensor(1.0), self.scale, torch.tensor(zero, dtype=torch.uint8)),
            dtype=torch.float32,
            shape=(len(tokens), len(self.scale)),
            version=1,
        )
        return (product * step[:, None] + self.bias).unflatten(0, inputs.shape[:-1])


def quantise(model: nn.Module, examples: list[Tensor]) -> None:
    """Replace the linear layers of the model's transformer blocks, from what they see of these inputs."""
    moments: dict[str, list[Tensor]] = {}

    def watch(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        tokens = inputs[0].flatten(0, -2)
        moments.setdefault(name, []).append(torch.stack([tokens.mean(0), tokens.square().mean(0)]))

    linears = {name: part for name, part in model.named_modules() if isinstance(part, nn.Linear) and ".layers." in name}
    for name, linear in linears.items():
        linear.register_forward_pre_hook(partial(watch, name))
    for example in examples:
        model(example)
    for name, seen in moments.items():
        mean, square = torch.stack(seen).mean(0)
        spread = (square - mean.square()).clamp(min=1e-12).sqrt()
        model.set_submodule(name, Int8Linear(linears.pop(name), mean, spread, rectified=name.endswith("fc2")))
