"""The models that timespot 0.1 and 0.2 wrote. Of their removed keys, four bear on the answers."""

from typing import Any

import torch
from torch import Tensor

from timespot.research.methods.spotter.network import SCALES
from timespot.research.methods.spotter.settings import SpotterSettings
from timespot.research.methods.trainable import Shape


def converted(
    settings: dict[str, Any], shape: Shape, weights: dict[str, Tensor]
) -> tuple[dict[str, Any], Shape, dict[str, Tensor]]:
    """A part that was switched off gets weights of zero. The fourth key is `Spotter.likeness`."""
    no_looks = {
        "whitening": torch.zeros(shape.video_width, shape.video_width),
        "looks": torch.zeros(shape.sentence_width, shape.video_width),
    }
    for name, tensor in weights.items():
        if settings.get("position") is False and ".place." in name:
            tensor.zero_()
        if settings.get("edges") is False and name.endswith(".fusion.0.weight"):
            tensor[:, -len(SCALES) :] = 0
    kept = {key: value for key, value in settings.items() if key not in SpotterSettings.removed}
    return {"order": 0} | kept, shape, no_looks | weights
