"""What makes one kind of track."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar, NamedTuple

import numpy as np

from timespot.core.encoder import Precision
from timespot.core.errors import TimespotError
from timespot.media.discovery.identity import VideoFile

Origin = Mapping[str, str | None]
"""How some rows were made, where that may differ from one video to the next."""


class Block(NamedTuple):
    """Some rows of a track, which are stored before the next are made, and the seconds that they reach."""

    rows: np.ndarray
    until: float
    origin: Origin = MappingProxyType({})


class LeftOut(TimespotError):
    """A track cannot be made here and now, through no fault of the video's. The other tracks are still of use."""


@dataclass(frozen=True)
class Hearing:
    """How a run was asked to transcribe."""

    model: str | None = None
    language: str | None = None
    words: str | None = None

    @property
    def is_given(self) -> bool:
        return self != Hearing()


@dataclass
class Extractor:
    """Makes one channel's tracks for one run. Load models on first use: Ray sends a copy to each worker."""

    encoder: str
    precision: Precision
    seconds: float
    """The length of all the run's videos, which says whether a costly set-up pays."""
    hearing: Hearing = field(default_factory=Hearing)
    stride: float | None = None
    """Seconds per row of the picture, if not the encoder's own."""
    activity: ClassVar[str] = "Indexing"
    """What progress calls the work."""

    def check(self) -> None:
        """Raise, before any work is done, if it lacks what it needs."""

    def preferred_first(self, copies: Sequence[Path]) -> Sequence[Path]:
        """The places of one video. Its track is made from the first, and should be current for that."""
        return copies

    def is_current(self, path: Path, track: np.ndarray) -> bool:
        """Whether a finished track still holds, for the video that is now at `path`."""
        return True

    def can_resume(self, file: VideoFile, done: Sequence[np.ndarray]) -> bool:
        """Whether the blocks that a stopped run left still hold."""
        return True

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        """The rest of a track after the blocks `done`. A whole track has at least one, even if empty."""
        raise NotImplementedError
