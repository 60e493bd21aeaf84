"""Numbered frames with a camera's timecode and tags."""

import numpy as np

from support.videos import RATE, numbered, write_video
from timespot.media.metadata.timecode import NTSC

FILM, NTSC_30, NTSC_60 = 24 * NTSC, 30 * NTSC, 60 * NTSC


def camera(path, rate=25, timecode=None, *, seconds=4, sound=False, **tags):
    """Its frames show their numbers."""

    def tag(out, stream):
        out.metadata.update(tags | ({"timecode": timecode} if timecode else {}))

    noise = np.zeros(seconds * RATE) if sound else None
    return write_video(path, numbered(round(seconds * rate)), fps=rate, sound=noise, tweak=tag)
