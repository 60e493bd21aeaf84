"""CliMer's settings. The defaults are the paper's for Ego4D; docs/methods.md lists the departures."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from timespot.grounders.examples import BoundRule
from timespot.grounders.trainable import Settings


class ClimerSettings(Settings):
    bound_to_weights = (
        *Settings.bound_to_weights,
        *("conditioning", "attention", "blocks", "width", "heads", "head_width", "hidden"),
    )
    for_inference = ("threshold", "chunk", "smooth")

    normalise: bool = False

    conditioning: Literal["attention", "hadamard"] = "attention"
    attention: Literal["joint", "alternating"] = "alternating"
    """After the first layer, everything attends to everything; or cross, self, cross as in the paper's Figure 2."""
    blocks: PositiveInt = 2
    width: PositiveInt = 2048
    heads: PositiveInt = 6
    head_width: PositiveInt = 512
    hidden: PositiveInt = 1024
    dropout: float = Field(0.3, ge=0, lt=1)
    text_dropout: float = Field(0.5, ge=0, lt=1)
    max_tokens: PositiveInt = 20

    segment: int = Field(20, ge=8)
    """M, the rows in a merged segment."""
    bounds: BoundRule = "random"
    fixed_length: PositiveFloat = 4.0
    merging: Literal["natural", "stretch", "none"] = "natural"
    """Clips keep their lengths amid background; or they are stretched as in Eq. 1; or one stands alone."""
    hard_negatives: bool = True
    min_gap: PositiveInt = 4
    """Sampled sentences lie at least this many narrations apart."""

    balance: Literal["classes", "beta"] = "classes"
    """Weigh positive and negative rows equally; or weigh the two sentences as in Eq. 6."""
    second_sentence: bool = True
    negative_weight: NonNegativeFloat = 1.0
    adversarial_weight: NonNegativeFloat = 1.0

    threshold: float = Field(0.8, ge=0, le=1)
    chunk: int = Field(2000, ge=2)
    """Rows scored together at inference, in chunks that overlap by half."""
    smooth: NonNegativeInt = 0
    """Rows on either side over which scores are averaged before the threshold."""
