"""What is known of a file once it has been inspected."""

from dataclasses import dataclass, field
from pathlib import Path

from timespot.media.audio.decoding import Track
from timespot.media.decode.source import Segment
from timespot.media.metadata.tags import Tags


@dataclass(frozen=True)
class VideoInfo:
    """A video as displayed.

    Attributes:
        duration: Seconds from the first visible frame to the end of the last.
        recorded: When the first frame was recorded, in ISO 8601 with an offset, if the file or its name says.
        recorded_from: What said so: "phone", "camera", "container" or "name".
        timecode: That of the first frame, such as "19:26:48:04", if the file has one.
    """

    duration: float
    width: int
    height: int
    has_audio: bool
    recorded: str | None = field(default=None, kw_only=True, compare=False)
    recorded_from: str | None = field(default=None, kw_only=True, compare=False)
    timecode: str | None = field(default=None, kw_only=True, compare=False)


@dataclass(frozen=True, kw_only=True)
class Video(VideoInfo):
    """All that is needed to decode a file as a player shows it. Its time is left as raw `tags`.

    Attributes:
        segments: One, unless several recordings were joined into the file.
        tracks: The sound that is used. It may be empty despite `has_audio`, if none can be decoded.
        warnings: Whole sentences that name the file, for whatever its user should be told about it.
    """

    path: Path
    segments: tuple[Segment, ...] = (Segment(),)
    tracks: tuple[Track, ...] = ()
    frame_rate: float = 30
    transposed: bool = False
    flips: tuple[str, ...] = ()
    plays_in_browser: bool = False
    cut_off: bool = False
    warnings: tuple[str, ...] = field(default=(), compare=False)
    tags: Tags = field(default_factory=dict, compare=False)

    @property
    def only_sound(self) -> bool:
        return not self.width

    @property
    def origin(self) -> float:
        """The file's own clock at the first visible frame."""
        return self.segments[0].origin
