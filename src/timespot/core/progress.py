"""How long jobs tell their caller where they are, and what became of each file."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from timespot.core.errors import TimespotError

log = logging.getLogger(__name__)

T = TypeVar("T")
Progress = Callable[[str, float, float], None]
"""Called with what is being done, how much is done, and how much there is in all."""

Display = Callable[[str], AbstractContextManager[Progress]]
"""Shows the progress of the job with this label for as long as the context lasts."""


def silent(label: str, done: float, total: float) -> None:
    """The default: report nothing."""


_display: Display | None = None


def show_preparations(display: Display | None) -> None:
    """Have `display` show every download and conversion in this process. With None they are only logged."""
    global _display
    _display = display


@contextmanager
def preparing(label: str, *, announced: bool = True) -> Iterator[Progress]:
    """For a download or a conversion, which any call may set off, and which is no part of that call's own progress.

    If `announced`, it is logged too.
    """
    if announced:
        log.info("%s. This happens once.", label)
    with _display(label) if _display else nullcontext(silent) as progress:
        yield progress


def counted(items: Collection[T], label: str) -> Iterator[T]:
    """The items, shown as the steps of a preparation."""
    with preparing(label, announced=False) as progress:
        for done, item in enumerate(items):
            progress(label, done, len(items))
            yield item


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
