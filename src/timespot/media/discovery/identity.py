"""Telling which video a file holds, and whether it has changed or gone."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from timespot.core.files import fingerprint
from timespot.core.progress import BadVideo, reading
from timespot.media.decode.probe import Video, inspect_any, log_warnings

REEL, CLIP_OF = "timespot reel", "timespot clip of "
"""The `handler_name` by which an export is not taken for footage. A clip's ends in the fingerprint of its source."""

_MOUNT_POINT = re.compile(r"(/Volumes|/mnt|(/run)?/media(/[^/]+)?)/[^/]+")
"""Where macOS and Linux put cards, drives and shares."""


class Stamp(NamedTuple):
    """A file's bytes and its modification time in nanoseconds. Changes when it is written to."""

    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> Self:
        with reading(path):
            status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)


class FileMark(NamedTuple):
    """What tells a file from any other, and from what it was, without reading it whole. The times are `times_of` it."""

    fingerprint: str
    modified: int
    changed: int


def times_of(path: Path) -> tuple[int, int]:
    """In nanoseconds. A program can put the modification time back, but not the change time, except on Windows."""
    with reading(path):
        status = path.stat()
    return status.st_mtime_ns, status.st_ctime_ns


@dataclass(frozen=True)
class VideoFile:
    """A readable video or file of sound, and what its file held when it was opened."""

    video: Video
    stamp: Stamp
    fingerprint: str
    """That by which its video is known: its own, unless a library has met the video in another file."""
    mark: FileMark

    @classmethod
    def of(cls, path: Path) -> Self:
        if str(path).encode(errors="replace").decode() != str(path):
            raise BadVideo(f"The name {str(path)!r} is not valid UTF-8. Rename the file.")
        with reading(path):
            stamp, times, video = Stamp.of(path), times_of(path), inspect_any(path)
            log_warnings(video)
            return cls(video, stamp, own := fingerprint(path, stamp.size), FileMark(own, *times))

    def is_intact(self) -> bool:
        """Whether it still holds what it held, though its recorder may have added to it."""
        with reading(path := self.video.path):
            if (now := Stamp.of(path)).size > self.stamp.size:
                return fingerprint(path, self.stamp.size) == self.mark.fingerprint
        return now == self.stamp


def is_on_absent_drive(path: Path) -> bool:
    """Whether the file is gone only because its drive is unplugged."""
    if not os.path.exists(path.anchor):  # on Windows, a letter or a share
        return True
    points = [folder for folder in path.parents if _MOUNT_POINT.fullmatch(folder.as_posix())]
    return bool(points) and not any(map(os.path.ismount, points))
