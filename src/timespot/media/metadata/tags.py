"""The tags that bear on when a file was recorded, as the file has them."""

import re
from dataclasses import dataclass
from pathlib import Path

from av.container import InputContainer

Tags = dict[str, str]
"""By FFmpeg's name in lower case, with the container's `format`, the `frame_rate` and the starting `timecode`."""

APPLE_DATE = "com.apple.quicktime.creationdate"
SAMSUNG_OFFSET = "com.samsung.android.utc_offset"
ANDROID_VERSION, ANDROID_RATE = "com.android.version", "com.android.capture.fps"

_DATES = (APPLE_DATE, "creation_time", "date", "date_recorded", "creationdate", "modification_date")
_MAKERS = (ANDROID_VERSION, "firmware", "handler_name", "encoder")
_KEPT = frozenset({*_DATES, *_MAKERS, SAMSUNG_OFFSET, ANDROID_RATE})
"""Nothing else is stored: least of all where the file was recorded."""
_MAX_LENGTH = 100  # characters kept of a value
_TIMECODE = re.compile(r"([01]\d|2[0-3])[:;]([0-5]\d)[:;]([0-5]\d)([:;.,])(\d{2,3})", re.ASCII)


@dataclass(frozen=True)
class TaggedFile:
    """All that a file says about its time. It need not be on this machine."""

    path: Path
    duration: float
    tags: Tags


def read_tags(container: InputContainer) -> Tags:
    """A date of the container's comes before a stream's. The timecode has ";" if it drops frames."""
    tags = {"format": container.format.name}
    for metadata in (container.metadata, *(s.metadata for s in (*container.streams.video, *container.streams.audio))):
        for name, value in metadata.items():
            if name.lower() in _KEPT and value.strip():
                tags.setdefault(name.lower(), value.strip()[:_MAX_LENGTH])
    if container.streams.video and (rate := container.streams.video[0].average_rate):
        tags["frame_rate"] = f"{float(rate):.3f}"
    for metadata in (*(s.metadata for s in (*container.streams.video, *container.streams.data)), container.metadata):
        if found := _TIMECODE.fullmatch(metadata.get("timecode", metadata.get("TIMECODE", "")).strip()):
            hours, minutes, seconds, mark, frames = found.groups()
            tags.setdefault("timecode", f"{hours}:{minutes}:{seconds}{':' if mark == ':' else ';'}{int(frames):02}")
    return tags


def are_tags(value: object) -> bool:
    """Whether something that was stored has the right shape."""
    return isinstance(value, dict) and all(isinstance(text, str) for text in value.values())


def rate_in(tags: Tags, name: str) -> float | None:
    """A tag that holds frames a second."""
    try:
        rate = float(tags.get(name, ""))
    except ValueError:
        return None
    return rate if 1e-4 < rate < 1e6 else None
