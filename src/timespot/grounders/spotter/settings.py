"""Spotter's settings. All lengths are in pooled rows, so that they follow the length of the training moments."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from timespot.grounders.trainable import Settings


class SpotterSettings(Settings):
    rows_per_moment: PositiveFloat | None = 10
    centre: float = Field(0.8, ge=0, le=1)
    shift: NonNegativeFloat = 0.7
    gaps: float = Field(0.2, ge=0, lt=1)

    width: int = Field(96, gt=0, multiple_of=8)
    blocks: NonNegativeInt = 3
    """Convolutions, each looking twice as far as the last."""
    dropout: float = Field(0.3, ge=0, lt=1)
    position: bool = True
    """Give each row its place in the video."""
    edges: bool = True
    """Take a change in the picture as a sign of a start or an end."""
    longest: PositiveInt | None = None
    """The longest span. Left out, it is half as long again as the longest training moments."""
    rivals: NonNegativeInt = 256
    """Training sentences kept as a yardstick: a row fits a sentence as far as it fits that better than these."""
    new_sentences: Literal["zero-shot", "network"] = "network"
    """Who answers a sentence unlike all those of training. On an encoder's own features, validation chooses."""

    crop: int = Field(384, ge=16)
    stretch: float = Field(0.25, ge=0, lt=1)
    """Training videos are sped up or slowed down by up to this share."""
    absent: bool = True
    """Train against the sentences of other videos too."""
    span_weight: NonNegativeFloat = 0.3
    refine: NonNegativeFloat = 1.0
    """How far the model's own scores move the bounds around a timestamp."""
    refine_from_epoch: NonNegativeInt = 5
    g: float = 1.0
    comp: float = 0.0
    spread: float = 0.4
    sigma: float = 0.5
