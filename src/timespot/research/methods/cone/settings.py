"""CONE's settings. The defaults are the authors' for Ego4D; docs/methods.md lists the departures."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from timespot.research.methods.detr.network import DetrSettings


class ConeSettings(DetrSettings):
    bound_to_weights = (*DetrSettings.bound_to_weights, "adapter", "adapter_width", "guided")
    for_inference = ("nms", "windows_kept", "fine_ranking")

    slots: PositiveInt = 5
    max_tokens: PositiveInt = 20

    window: PositiveFloat | None = None
    """A window's length in seconds. Left out, it is twice the length that nine in ten training moments stay within."""
    windows_kept: PositiveInt = 20
    """Windows that the pre-filter passes on for each query."""
    multi_scale: bool = False
    """Train on three windows of random lengths around each moment (the report's SW)."""
    contrast: Literal["background", "softmax", "none"] = "background"
    """A negative window's slots count as background; or Eq. 4 and 5 as printed; or there is no negative window."""

    adapter: bool = True
    """Train a residual layer on the video features, for the pre-filter and the fine ranking."""
    adapter_width: PositiveInt = 256
    """Of its hidden layer."""
    adapter_weight: NonNegativeFloat = 1.0
    """Of its loss."""
    adapter_rate: NonNegativeFloat = 0.1
    """Its learning rate, relative to the rest."""
    adapter_from_epoch: NonNegativeInt = 30
    """The first epoch in which it is trained, counted from 0."""
    fine_ranking: bool = True
    """Rank proposals by their similarity to the sentence too, and not by Moment-DETR's confidence alone."""
    guided: bool = False
    """Give Moment-DETR the pre-filter's score for each row. Not in the paper; it makes up for little data."""
