"""The seam between the pretrained encoders and everything that uses them. NumPy only.

An encoder has two towers, which are loaded apart: indexing needs only the pictures', and searching the sentences'.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from timespot.core.errors import TimespotError
from timespot.core.rows import STRIDES

Precision = Literal["auto", "int8", "half", "fp32"]


@dataclass(frozen=True, kw_only=True)
class EncoderSpec:
    """The pictures that an `Encoder` is given for each row of features.

    Attributes:
        side: They are squares of this many pixels.
        frames: Pictures in a row's clip.
        stride: Seconds from one row to the next, unless the user chooses otherwise.
        clip: Seconds over which a row's frames are spread evenly, around the row's middle. By default, `stride`.
        shortest_edge: Scale a frame until its shorter side is this, and crop the centre. None squeezes all of it in.
        method: Of scaling: "bicubic", "bilinear" or "area".
        resize: Your own function from a whole (height, width, 3) uint8 frame to (side, side, 3) values from 0 to 255,
            in place of the decoder's faster scaling.
        mean: Of red, green and blue, from 0 to 1. It is subtracted before the network sees them.
        std: By which they are then divided.
    """

    side: int
    frames: int = 1
    stride: float = 1.0
    clip: float | None = None
    shortest_edge: int | None = None
    method: str = "bicubic"
    resize: Callable[[np.ndarray], np.ndarray] | None = None
    mean: tuple[float, ...] = (0.0, 0.0, 0.0)
    std: tuple[float, ...] = (1.0, 1.0, 1.0)

    skips_stills: ClassVar[bool] = False
    """Whether a row that has hardly changed keeps the vector before it. Otherwise it must not have changed at all."""

    def __post_init__(self) -> None:
        sound = {
            "side": isinstance(self.side, int) and self.side > 0,
            "frames": isinstance(self.frames, int) and self.frames > 0,
            "stride": STRIDES[0] <= self.stride <= STRIDES[1],
            "clip": self.clip is None or self.clip > 0,
            "shortest_edge": self.shortest_edge is None or np.all(self.shortest_edge >= np.array(self.side)),
            "method": self.method in ("bicubic", "bilinear", "area"),
            "mean": np.shape(self.mean) == (3,),
            "std": np.shape(self.std) == (3,) and all(self.std),
        }
        for name in (name for name, is_sound in sound.items() if not is_sound):
            raise TimespotError(
                f"An encoder's {name} cannot be {getattr(self, name)!r}.", "See the manual's EncoderSpec."
            )

    @property
    def block(self) -> int:
        """Rows that are encoded and stored together. A block depends on no other, so work resumes after any."""
        return max(4, 32 // self.frames)

    def at(self, stride: float) -> "EncoderSpec":
        """The same clips, at another stride."""
        return replace(self, stride=stride, clip=self.clip or (self.stride if self.frames > 1 else None))

    def frame_times(self, rows: ArrayLike, duration: float) -> np.ndarray:
        """(rows, frames) seconds. A clip is cut where the video begins and ends."""
        starts = np.asarray(rows)[:, None] * self.stride
        lengths = np.minimum(self.stride, duration - starts)
        beyond = lengths * ((self.clip or self.stride) / self.stride - 1) / 2
        first, last = np.maximum(starts - beyond, 0), np.minimum(starts + lengths + beyond, duration)
        return first + (last - first) * (np.arange(self.frames) + 0.5) / self.frames

    def scaled_size(self, width: int, height: int) -> tuple[int, int]:
        """The (width, height) at which `square` takes a frame."""
        if self.resize:
            return width, height
        if self.shortest_edge is None:
            return self.side, self.side
        short = min(width, height)
        return self.shortest_edge * width // short, self.shortest_edge * height // short

    def square(self, frame: np.ndarray) -> np.ndarray:
        if self.resize:
            if (picture := np.asarray(self.resize(frame))).shape != (wanted := (self.side, self.side, 3)):
                raise TimespotError(f"The encoder's resize gave the shape {picture.shape}, not {wanted}.")
            return picture
        top, left = ((length - self.side) // 2 for length in frame.shape[:2])
        return frame[top : top + self.side, left : left + self.side]


class Vision(Protocol):
    """An encoder's loaded video tower: (rows, frames, side, side, 3) pictures to (rows, width) unit vectors."""

    device: str
    precision: str
    """What it computes in: "int8", "bf16", "fp16" or "fp32"."""

    def __call__(self, pictures: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Text:
    """A sentence as a method reads it.

    Attributes:
        sentence: Its words.
        vector: (width,), of length 1.
        tokens: (tokens, width) without special tokens; empty for a method that reads none.
    """

    sentence: str
    vector: np.ndarray
    tokens: np.ndarray


class TextSource(Protocol):
    """Where a method's sentence vectors and token vectors come from."""

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        """Only features that were stored beforehand need the queries' `ids`."""


class NoText:
    """For a method that needs no vectors."""

    def embed(self, sentences: Sequence[str], ids: Sequence[str] | None = None) -> list[Text]:
        return [Text(sentence, np.empty(0), np.empty((0, 0))) for sentence in sentences]
