"""Short conversions of videos that a browser cannot play, in a cache of bounded size."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from timespot.media.decode.probe import Video
from timespot.media.encode.cut import write_clip

LONGEST = 120.0
"""Seconds."""

_VERSION = 2  # raise it when a conversion changes, so that those in the cache are not played


class Previews:
    def __init__(self, limit: int = 1 << 30) -> None:
        self._folder, self._limit = platformdirs.user_cache_path("timespot") / "previews", limit
        self._lock = threading.Lock()

    def file(self, video: Video, content: str, start: float, end: float) -> Path:
        path = self._folder / f"{content}-{start:.3f}-{end:.3f}-v{_VERSION}.mp4"
        if not path.exists():
            with self._lock:  # one conversion at a time leaves the processor free enough to search
                if not path.exists():
                    write_clip(video, start, end, path, preview=True)
                    self._trim(path)
        os.utime(path, (time.time(), path.stat().st_mtime))  # a new modification time would change its ETag
        return path

    def _trim(self, newest: Path) -> None:
        """Delete the least recently played."""
        total = newest.stat().st_size
        for path in sorted(set(self._folder.glob("*.mp4")) - {newest}, key=lambda path: -path.stat().st_atime):
            total += path.stat().st_size
            if total > self._limit:
                with suppress(PermissionError):  # Windows keeps a file that is being played; a later trim takes it
                    path.unlink(missing_ok=True)
