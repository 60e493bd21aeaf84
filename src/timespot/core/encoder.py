"""The seam between the pretrained encoders and everything that uses them. NumPy only.

An encoder has two towers, which are loaded apart: indexing needs only the pictures', and searching the sentences'.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

Precision = Literal["auto", "int8", "half", "fp32"]


@dataclass(frozen=True)
class EncoderSpec:
    """The pictures that an encoder expects."""

    name: str
    family: str
    side: int
    """The pictures are squares of this many pixels."""
    shortest_edge: int | None
    """Scale to this and crop the centre; None squeezes the whole frame into the square."""
    method: str
    """Of scaling."""
    mean: tuple[float, ...]
    std: tuple[float, ...]
    frames: int
    """Pictures per row."""
    stride: float
    """Seconds per row."""

    def scaled_size(self, width: int, height: int) -> tuple[int, int]:
        """The (width, height) to which the decoder scales a frame, before any crop."""
        if self.shortest_edge is None:
            return self.side, self.side
        short = min(width, height)
        return self.shortest_edge * width // short, self.shortest_edge * height // short


class Encoder(Protocol):
    """Maps (rows, frames, side, side, 3) uint8 pictures to (rows, width) unit vectors."""

    spec: EncoderSpec
    device: str
    precision: str
    """What it computes in: "int8", "bf16", "fp16" or "fp32"."""

    def __call__(self, pictures: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Text:
    sentence: str
    vector: np.ndarray
    """(width,), of length 1."""
    tokens: np.ndarray
    """(tokens, width) without special tokens; empty for a method that reads none."""


class TextSource(Protocol):
    """Where a method's sentence vectors and token vectors come from."""

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        """Only features that were stored beforehand need the queries' `ids`."""


class NoText:
    """For a method that needs no vectors."""

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        return [Text(sentence, np.empty(0), np.empty((0, 0))) for sentence in sentences]
