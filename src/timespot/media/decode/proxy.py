"""The small copy that some cameras write beside a large video, which decodes much faster."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError
from timespot.media.decode.probe import Video, inspect
from timespot.media.decode.sample import pictures
from timespot.media.discovery.kinds import proxy_names

log = logging.getLogger(__name__)

_LARGE = 1920 * 1088  # pixels; up to here the original decodes faster than an encoder reads
_WORTH_CHECKING = 30.0  # seconds
_MAX_SLIP = 0.25  # seconds
_MAX_DIFFERENCE = 8  # grey levels, on average over a thumbnail


def cheapest_source(video: Video, side: int) -> Video:
    """The camera's proxy if it shows the same, at least `side` pixels each way; or else the video itself."""
    beside = filter(Path.is_file, map(video.path.with_name, proxy_names(video.path)))
    if video.width * video.height <= _LARGE or video.duration < _WORTH_CHECKING or not (path := next(beside, None)):
        return video
    try:
        proxy = inspect(path)
        objection = _objection(video, proxy, side)
    except (TimespotError, OSError):
        objection = "it cannot be read"
    if objection:
        log.info("Not using the proxy %s: %s.", path.name, objection)
        return video
    log.info("Reading %s from its proxy, %s.", video.path.name, path.name)
    return replace(proxy, duration=video.duration)


def _objection(video: Video, proxy: Video, side: int) -> str | None:
    if min(proxy.width, proxy.height) < side:
        return "it is too small"
    if abs(proxy.duration - video.duration) > _MAX_SLIP:
        return "its length differs"
    for time in (0, video.duration / 2):
        (ours,), (theirs,) = (pictures(each, [time], (16, 16)) for each in (video, proxy))
        if np.abs(ours.astype(int) - theirs).mean() > _MAX_DIFFERENCE:
            return "its pictures differ"
    return None
