"""CONE's settings. The defaults are the authors' for Ego4D; docs/methods.md lists the departures."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from timespot.grounders.detr.network import DetrSettings


class ConeSettings(DetrSettings):
    bound_to_weights = (*DetrSettings.bound_to_weights, "adapter", "adapter_width", "guided")
    for_inference = ("nms", "windows_kept", "fine_ranking")

    slots: PositiveInt = 5
    max_tokens: PositiveInt = 20

    window: PositiveFloat | None = None
    """Seconds. Left out, it is twice the length that nine in ten training moments stay within."""
    windows_kept: PositiveInt = 20
    multi_scale: bool = False
    """Train on three windows of random lengths around each moment (the report's SW)."""
    contrast: Literal["background", "softmax", "none"] = "background"
    """A negative window's slots count as background; or Eq. 4 and 5 as printed; or there is no negative window."""

    adapter: bool = True
    adapter_width: PositiveInt = 256
    adapter_weight: NonNegativeFloat = 1.0
    adapter_rate: NonNegativeFloat = 0.1
    """Relative to the learning rate."""
    adapter_from_epoch: NonNegativeInt = 30
    fine_ranking: bool = True
    guided: bool = False
    """Give Moment-DETR the pre-filter's score for each row. Not in the paper; it makes up for little data."""
