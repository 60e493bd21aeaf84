"""CliMer's settings. The defaults are the paper's for Ego4D; docs/methods.md lists the departures."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from timespot.research.datasets.training_set import BoundRule
from timespot.research.methods.trainable import Settings


class ClimerSettings(Settings):
    bound_to_weights = (
        *Settings.bound_to_weights,
        *("conditioning", "attention", "blocks", "width", "heads", "head_width", "hidden"),
    )
    for_inference = ("threshold", "chunk", "smooth")

    normalise: bool = False
    """Scale each row to length 1."""

    conditioning: Literal["attention", "hadamard"] = "attention"
    """How the sentence meets the video: by cross-attention, or by an element-wise product."""
    attention: Literal["joint", "alternating"] = "alternating"
    """After the first layer, everything attends to everything; or cross, self, cross as in the paper's Figure 2."""
    blocks: PositiveInt = 2
    """Pairs of attention layers; with the Hadamard product, single layers."""
    width: PositiveInt = 2048
    """Of the network."""
    heads: PositiveInt = 6
    """Of attention."""
    head_width: PositiveInt = 512
    """Of each head's queries, keys and values."""
    hidden: PositiveInt = 1024
    """The width of the feed-forward layers."""
    dropout: float = Field(0.3, ge=0, lt=1)
    """In the video's projection and the layers."""
    text_dropout: float = Field(0.5, ge=0, lt=1)
    """In the text's projection."""
    max_tokens: PositiveInt = 20
    """Tokens that are read of a sentence."""

    segment: int = Field(20, ge=8)
    """M, the rows in a merged segment."""
    bounds: BoundRule = "random"
    """How far the clip around a timestamp reaches: a random way, halfway or fully to its neighbours; a fixed length;
    or by EgoVLP's rule."""
    fixed_length: PositiveFloat = 4.0
    """Seconds, for the "fixed" bounds."""
    merging: Literal["natural", "stretch", "none"] = "natural"
    """Clips keep their lengths amid background; or they are stretched as in Eq. 1; or one stands alone."""
    hard_negatives: bool = True
    """Draw the second and the negative sentence from the same video, and not from any."""
    min_gap: PositiveInt = 4
    """Sampled sentences lie at least this many narrations apart."""

    balance: Literal["classes", "beta"] = "classes"
    """Weigh positive and negative rows equally; or weigh the two sentences as in Eq. 6."""
    second_sentence: bool = True
    """Apply the separation loss to the second clip's sentence too."""
    negative_weight: NonNegativeFloat = 1.0
    """Of the loss for a sentence that is absent."""
    adversarial_weight: NonNegativeFloat = 1.0
    """Of the loss for scoring with no sentence."""

    threshold: float = Field(0.8, ge=0, le=1)
    """Rows whose min-max scaled score reaches this form the predicted spans."""
    chunk: int = Field(2000, ge=2)
    """Rows scored together at inference, in chunks that overlap by half."""
    smooth: NonNegativeInt = 0
    """Rows on either side over which scores are averaged before the threshold."""
