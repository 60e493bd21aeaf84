"""Linear layers in eight bits: the arithmetic, and the made-up inputs on which it is calibrated.

A transformer has a few tokens a hundred times larger than the rest, so each token is scaled on its own.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

_PAIR_LIMIT = 128  # AVX2 adds two neighbours' products in 16 bits, which a larger sum of weights would overflow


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


class Channels(NamedTuple):
    """Of the inputs to a linear layer."""

    mean: np.ndarray
    spread: np.ndarray


def times(weight: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """`weight @ vector`, summed in an order that no BLAS chooses."""
    return (weight * vector).sum(-1)


def smoothing(weight: np.ndarray, inputs: Channels) -> np.ndarray:
    """Divisors that share each channel's range between input and weights (SmoothQuant, Xiao et al. 2023)."""
    sizes = np.sqrt(np.square(weight).mean(0)).clip(1e-8)
    return np.sqrt((inputs.spread + 0.1 * inputs.spread.mean()) / sizes)


def rounded(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(outputs, inputs) weights as whole numbers that fit int8, and each output's scale."""
    pairs = np.abs(weight[:, :-1:2] + weight[:, 1::2]).max(1, initial=0)
    scale = (np.maximum(pairs, np.abs(weight).max(1)) / (_PAIR_LIMIT - 1)).clip(1e-12)  # rounding adds up to 1
    return np.rint(weight / scale[:, None]), scale
