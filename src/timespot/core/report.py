"""An account of each file in a long job, in which one bad file does not stop the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from timespot.core.errors import TimespotError


class BadVideo(TimespotError):
    """A fault in one file, which need not stop the others."""


@dataclass
class Report:
    """What became of each video, by path.

    Attributes:
        done: The videos that this run worked on and finished.
        unchanged: Those that were already there, perhaps under another path.
        failed: Those that could not be done, each with the reason.
        skipped: The other files and folders that were met, each with the reason.
        warnings: For videos of which not everything could be used, what and why.
        missing: The library's videos from these places whose files are not there now. They are kept.
    """

    done: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, list[str]] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame the file for whatever goes wrong inside."""
    try:
        yield
    except TimespotError as error:
        raise BadVideo(str(error)) from error
    except OSError as error:
        raise BadVideo(f"Cannot read {path}: {error.strerror}.") from error
