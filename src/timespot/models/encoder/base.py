"""What an encoder supplies, so that timespot can index, extract and search with it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, get_args

import numpy as np

from timespot.core.encoder import EncoderSpec, Precision, Vision
from timespot.core.errors import NoTextTower, TimespotError, UsageError, require
from timespot.core.files import remembered
from timespot.core.rows import unit
from timespot.models.cache import encoders_cache, in_parts
from timespot.models.devices import device, falling_back

if TYPE_CHECKING:
    from torch import nn

USUAL_TEMPERATURE = 0.01
"""About that of CLIP and SigLIP."""


class Encoder(ABC):
    """A pretrained model that turns clips into rows of features, and perhaps sentences into the same space.

    A subclass sets `spec` and writes `video_network`. With `sentence_vectors` too, it can be searched untaught.
    There is one instance for each name in a process. Making it should be quick, so load weights where they are used.

    Attributes:
        source: What the user wrote after the entry point's name and a colon; or the model's id, folder or file.
        spec: The pictures that it needs.
        identity: If set, the same for the same weights wherever they lie. A trained model then works with any copy.
        temperature: By which its contrastive training divided cosines. Untaught search needs their scale.
        is_calibrated: Whether untaught search's scores, which were fitted for SigLIP 2, are fit to judge its cosines.
    """

    source: str
    spec: EncoderSpec
    identity: str | None = None
    temperature = USUAL_TEMPERATURE
    is_calibrated = False

    def __init__(self, source: str) -> None:
        self.source = source

    @abstractmethod
    def video_network(self) -> "nn.Module":
        """A new network from (rows, frames, 3, side, side) normalised pictures to (rows, width) vectors of any length.

        timespot moves it to the device and precision in use, and calls it in batches.
        """

    def sentence_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """(sentences, width) vectors of any length, in the video's space. Several threads may call this at once."""
        cause = f"The encoder {self.source} has no text tower, so it cannot compare a sentence with the picture."
        remedy = "Search by example with --like, add notes, or train a model on them."
        raise NoTextTower(cause, remedy, kind="no-text-tower")

    def token_vectors(self, sentences: Sequence[str]) -> list[np.ndarray]:
        """(tokens, any width) for each sentence, for trained methods. By default its vector is its only token."""
        return list(self.unit_vectors(sentences)[:, None])

    def unit_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """`sentence_vectors`, checked and of length 1."""
        vectors = self.sentence_vectors(sentences)
        if not (
            isinstance(vectors, np.ndarray) and vectors.shape[:-1] == (len(sentences),) and np.isfinite(vectors).all()
        ):
            cause = f"{type(self).__name__}.sentence_vectors must return a finite NumPy array of (sentences, width)."
            raise TimespotError(cause, kind="bad-plugin")
        return unit(vectors)

    @property
    def reads_text(self) -> bool:
        return type(self).sentence_vectors is not Encoder.sentence_vectors

    def fixed_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """Unit vectors of a list that is the same in every search, and may be kept from one run to the next."""
        embed = partial(in_parts, self.unit_vectors, sentences, 16, "Embedding background sentences")
        if not self.identity:  # then nothing shows when its answers change
            return embed()
        digest = hashlib.sha256("\n".join([self.identity, *sentences]).encode()).hexdigest()[:16]
        return remembered(encoders_cache() / f"sentences-{digest}.npy", embed)

    def vision(self, precision: Precision, seconds: float, sample: Callable[[], np.ndarray]) -> Vision:
        """The tower for encoding `seconds` of video, of which `sample` gives a few rows' pictures."""
        if precision not in get_args(Precision):
            raise UsageError(f"The precision is auto, int8, half or fp32, not {precision!r}.")
        load = partial(self.load_vision, precision, seconds, sample)
        return load() if precision == "int8" or device() == "cpu" else _DeviceVision(load)

    def load_vision(self, precision: Precision, seconds: float, sample: Callable[[], np.ndarray]) -> Vision:
        """`vision`, for the device that is now in use."""
        if precision == "int8":
            raise UsageError(f"{self.source} cannot be run in int8. That is for the CLIP and SigLIP families.")
        require("torch", "train")
        from timespot.models.encoder.torch_vision import TorchVision

        return TorchVision(self, device(), half=precision == "half" or (precision == "auto" and device() != "cpu"))


class _DeviceVision:
    """A `Vision` on `device()`. If that is a GPU and fails, as when it is full, the CPU goes on from that row."""

    def __init__(self, load: Callable[[], Vision]) -> None:
        self.device, self.precision, self._load = "", "", load
        falling_back(self._current)

    def _current(self) -> Vision:
        if self.device != device():
            self._tower = self._load()
            self.device, self.precision = self._tower.device, self._tower.precision
        return self._tower

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        return falling_back(lambda: self._current()(pictures))
