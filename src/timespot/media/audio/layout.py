"""What an editor must be told about a file's sound."""

from typing import NamedTuple

from timespot.media.decode.probe import Video
from timespot.media.decode.source import open_container


class SoundFormat(NamedTuple):
    """The channels of all sound streams together, and the first one's samples a second. Zeros for no sound."""

    channels: int
    rate: int


def sound_format(video: Video) -> SoundFormat:
    """Streams that cannot be decoded do not count."""
    with open_container(video.path) as container:
        streams = [stream for stream in container.streams.audio if stream.codec_context]
        return SoundFormat(sum(stream.channels for stream in streams), streams[0].rate if streams else 0)
