"""Telling whether two files hold the same video, and whether a file has changed."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from timespot.core.report import BadVideo, reading
from timespot.media.decode.probe import Video, inspect_any

log = logging.getLogger(__name__)


def fingerprint(path: Path, size: int | None = None, pieces: int = 64, piece: int = 1 << 16) -> str:
    """A digest of the size and of 4 MiB spread over the file, so that it is quick for any size.

    With a `size`, it is the digest that the file had at that size, if it has only been added to since.
    """
    size = path.stat().st_size if size is None else size
    digest = hashlib.blake2b(str(size).encode(), digest_size=12)
    with path.open("rb") as file:
        for index in range(pieces):
            file.seek(max(0, size - piece) * index // (pieces - 1))
            digest.update(file.read(min(piece, size)))
    return digest.hexdigest()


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
            for warning in video.warnings:
                log.warning("%s", warning)
            return cls(video, stamp, fingerprint(path))
