"""The tags that tell when a clip's first frame was recorded."""

import math
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from timespot.media.decode.probe import recorded_at
from timespot.media.decode.source import open_container
from timespot.media.decode.video import Video
from timespot.media.metadata.tags import APPLE_DATE
from timespot.media.metadata.timecode import Timecode

_EPSILON = 1e-3


def clip_tags(video: Video, start: float, timecode: Timecode) -> dict[str, str]:
    """The video's own, moved on by `start`. They say nothing of a later recording that was joined to it."""
    if len(video.segments) > 1 and start + _EPSILON >= video.segments[1].start:
        return {}
    tags = _creation_time(video, start)
    tags |= _local_time(video, start, tags.get("creation_time"))
    if timecode.start is not None and not video.only_sound:
        tags["timecode"] = timecode.base.label(timecode.start + math.floor((start + _EPSILON) * timecode.base.rate))
    return tags


def _creation_time(video: Video, start: float) -> dict[str, str]:
    with open_container(video.path) as container, suppress(ValueError, OverflowError):
        created = datetime.fromisoformat(container.metadata.get("creation_time", ""))
        return {"creation_time": (created + timedelta(seconds=start)).isoformat()}
    return {}


def _local_time(video: Video, start: float, creation_time: str | None) -> dict[str, str]:
    """Apple's tag, where a bare creation time would be misread: it has no zone, and some cameras stamp the end."""
    recorded = recorded_at(video)
    if recorded is None or recorded.source == "name" or not recorded.has_time_of_day:
        return {}
    time = datetime.fromisoformat(recorded.at(start))
    if recorded.is_local:
        return {APPLE_DATE: f"{time:%Y-%m-%dT%H:%M:%S%z}"}
    in_utc = f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"
    return {} if (creation_time or "").startswith(in_utc) else {APPLE_DATE: f"{in_utc}Z"}
