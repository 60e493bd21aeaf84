"""Spotter's settings. All lengths are in pooled rows, so that they follow the length of the training moments."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from timespot.research.methods.trainable import Settings


class SpotterSettings(Settings):
    bound_to_weights = (*Settings.bound_to_weights, "depths", "width")
    for_inference = ("order_weight", "new_sentences")
    removed = ("absent", "edges", "likeness", "looks", "position", "refine", "refine_from_epoch", "stretch")

    rows_per_moment: PositiveFloat | None = 10
    centre: float = Field(0.8, ge=0, le=1)
    shift: NonNegativeFloat = 0.8
    gaps: float = Field(0.2, ge=0, lt=1)

    depths: tuple[NonNegativeInt, ...] = Field((1, 1, 3), min_length=1)
    """One network for each, with that many convolutions that look ever twice as far. Their scores are averaged."""
    width: PositiveInt = 96
    """Of each network."""
    dropout: float = Field(0.2, ge=0, lt=1)
    """Throughout."""
    longest: PositiveInt | None = None
    """The longest span, in pooled rows. Left out, it is 1.5 times the longest training moments."""
    rivals: PositiveInt = 256
    """Training sentences that stay in the softmax at search time, so that a score says whether a sentence is there."""
    order: NonNegativeInt = 256
    """Sentences whose order is learned, at most: the commonest of those in several videos."""
    order_weight: float = Field(0.7, ge=0, lt=1)
    """The share of a span's score that order then decides. Validation sets it to 0 if that is clearly better."""
    new_sentences: Literal["zero-shot", "network"] = "network"
    """Who answers a sentence unlike all those of training. On an encoder's own features, validation chooses."""

    crop: int = Field(384, ge=16)
    """Rows in one training example."""
    align: NonNegativeInt = 3
    """Rounds in which the other videos move the bounds around a timestamp, before training."""
    recognition_rate: NonNegativeFloat | None = None
    """The learning rate of the layers that recognise a sentence in a row, relative to those that place its bounds.

    Left out, it is 1. When starting from another model, it is the share of sentences that are new to that one.
    """
