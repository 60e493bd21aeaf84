"""What is known of a file once it has been inspected."""

from dataclasses import dataclass, field
from pathlib import Path

from timespot.media.audio.choice import Sound
from timespot.media.decode.source import Segment
from timespot.media.metadata.tags import Tags


@dataclass(frozen=True)
class Video:
    """All that is needed to decode a file as a player shows it. A file of sound alone has no width or height.

    Attributes:
        duration: Seconds from the first visible frame to the end of the last.
        segments: One, unless several recordings were joined into the file.
        tags: Those that bear on when it was recorded, as the file has them.
        warnings: Whole sentences that name the file, for whatever its user should be told about it.
    """

    path: Path
    duration: float
    segments: tuple[Segment, ...]
    sound: Sound
    tags: Tags = field(compare=False)
    warnings: tuple[str, ...] = ()
    cut_off: bool = False
    plays_in_browser: bool = False
    width: int = 0
    height: int = 0
    frame_rate: float = 30
    transposed: bool = False
    flips: tuple[str, ...] = ()

    @property
    def has_audio(self) -> bool:
        """Even if none of it can be decoded."""
        return self.sound.stream_count > 0

    @property
    def only_sound(self) -> bool:
        return not self.width
