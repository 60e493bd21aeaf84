"""Telling whether two files hold the same video, and whether a file has changed."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from timespot.core.fingerprint import fingerprint
from timespot.core.report import BadVideo, reading
from timespot.media.decode.probe import Video, inspect_any, log_warnings


class Stamp(NamedTuple):
    """A file's bytes and its modification time in nanoseconds. Changes when it is written to."""

    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> Self:
        with reading(path):
            status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class VideoFile:
    """A readable video or file of sound, and what its file held when it was opened."""

    video: Video
    stamp: Stamp
    fingerprint: str

    @classmethod
    def of(cls, path: Path) -> Self:
        if str(path).encode(errors="replace").decode() != str(path):
            raise BadVideo(f"The name {str(path)!r} is not valid UTF-8. Rename the file.")
        stamp = Stamp.of(path)
        with reading(path):
            video = inspect_any(path)
            log_warnings(video)
            return cls(video, stamp, fingerprint(path))
