"""How long jobs tell their caller where they are."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

log = logging.getLogger(__name__)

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
