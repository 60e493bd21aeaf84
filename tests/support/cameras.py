"""Numbered frames with a camera's timecode and tags."""

import numpy as np

from support import systems
from support.videos import RATE, numbered, scenes_video, write_video
from timespot.media.metadata.timecode import NTSC

FILM, NTSC_30, NTSC_60 = 24 * NTSC, 30 * NTSC, 60 * NTSC
MARCH = "2026-03-01T10:20:30.000000Z"

in_new_york = systems.time_zone("EST5EDT,M3.2.0,M11.1.0")


def camera(path, rate=25, timecode=None, *, seconds=4, sound=False, **tags):
    """Its frames show their numbers."""

    def tag(out, stream):
        out.metadata.update(tags | ({"timecode": timecode} if timecode else {}))

    noise = np.zeros(seconds * RATE) if sound else None
    return write_video(path, numbered(round(seconds * rate)), fps=rate, sound=noise, tweak=tag)


def tagged_video(path, tags, colour="red", seconds=2, stream_tags=None, **options):
    def tag(out, stream):
        out.metadata.update(tags)
        stream.metadata.update(stream_tags or {})

    muxer = {"movflags": "use_metadata_tags"} if any("." in name for name in tags) else None
    return scenes_video(path, [(colour, seconds)], tweak=tag, muxer=muxer, **options)
