"""One module for each kind of evidence about a video."""

from timespot.channels.base import Channel
from timespot.channels.picture import PictureChannel

CHANNELS: list[type[Channel]] = [PictureChannel]
"""In the order of indexing: every video gets one channel's track before any gets the next."""
