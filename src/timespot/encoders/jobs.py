"""What indexing and extracting share: a tower loaded when first needed, and an account of each file."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from timespot.common.errors import TimespotError
from timespot.encoders.spec import encoder_spec
from timespot.encoders.video import encode_video, sample_rows
from timespot.encoders.vision import Precision, Vision, load_vision
from timespot.media.discover import fingerprint
from timespot.media.probe import Video, inspect
from timespot.media.proxy import lightest

log = logging.getLogger(__name__)


class BadVideo(TimespotError):
    """A fault in one file, which need not stop the others."""


@dataclass
class Report:
    """What became of each video, by path."""

    done: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    """Already there, perhaps under another path."""
    failed: dict[str, str] = field(default_factory=dict)


@contextmanager
def attempt(report: Report, path: Path) -> Iterator[None]:
    """Note a fault in this file, and go on."""
    try:
        yield
    except BadVideo as error:
        report.failed[str(path)] = str(error)
        log.warning("%s", error)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame the file for whatever goes wrong inside."""
    try:
        yield
    except TimespotError as error:
        raise BadVideo(str(error)) from error
    except OSError as error:
        raise BadVideo(f"Cannot read {path}: {error.strerror}.") from error


@dataclass(frozen=True)
class Stamp:
    """Changes when a file is written to."""

    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        with reading(path):
            status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class Job:
    video: Video
    stamp: Stamp
    fingerprint: str

    @classmethod
    def of(cls, path: Path) -> "Job":
        if str(path).encode(errors="replace").decode() != str(path):
            raise BadVideo(f"The name {str(path)!r} is not valid UTF-8. Rename the file.")
        stamp = Stamp.of(path)
        with reading(path):
            video = inspect(path)
            if video.cut_off:
                claim = f"{video.duration:.0f} of its {video.claimed_duration:.0f} s"
                log.warning("%s is cut off: only the first %s are there.", path, claim)
            return cls(video, stamp, fingerprint(path))


class Encoder:
    """Encodes jobs that last `seconds` in all, which decides whether an int8 conversion pays."""

    def __init__(self, name: str, precision: Precision, seconds: float) -> None:
        self.spec, self._precision, self._seconds = encoder_spec(name), precision, seconds
        self._vision: Vision | None = None

    def blocks(self, job: Job, first_row: int = 0) -> Iterator[np.ndarray]:
        path = job.video.path

        def sample() -> np.ndarray:
            with reading(path):
                return sample_rows(job.video, self.spec)

        self._vision = self._vision or load_vision(self.spec, self._precision, seconds=self._seconds, sample=sample)
        with reading(path):
            video = lightest(job.video, self.spec.side) if self._precision == "auto" else job.video
            yield from encode_video(video, self._vision, first_row)
        if Stamp.of(path) != job.stamp:
            raise BadVideo(f"{path} changed while it was being read. Try again when it is complete.")
