"""Where one shot gives way to the next, to the frame."""

import numpy as np

from timespot.media.decode.probe import Video
from timespot.media.decode.sample import pictures

_SIZE = 32, 32
_MOST_RATE = 60.0  # frames a second
_LEAST_JUMP = 12.0  # grey levels, on average over the picture
_CLEAR_LEAD = 3.0  # times any other jump nearby; a fast pan has many alike


def cut_near(video: Video, time: float, reach: float) -> float | None:
    """The time of the first frame after a hard cut, if there is one clear cut within `reach` seconds."""
    rate = min(video.frame_rate, _MOST_RATE)
    frames = np.arange(max(0, int((time - reach) * rate) - 1), int(min(time + reach, video.duration) * rate) + 1)
    if len(frames) < 3:
        return None
    seen = np.array(list(pictures(video, ((frames + 0.5) / rate).tolist(), _SIZE)), np.float32)
    jumps = np.abs(np.diff(seen, axis=0)).mean((1, 2, 3))
    second, best = np.sort(jumps)[-2:]
    return float(frames[jumps.argmax() + 1] / rate) if best > max(_LEAST_JUMP, _CLEAR_LEAD * second) else None
