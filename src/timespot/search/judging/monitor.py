"""Following a judge's work from another thread, and stopping it."""

from collections.abc import Callable
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import TypeVar

from timespot.core.progress import Progress
from timespot.core.spans import Moment
from timespot.models.judge.base import JudgeFailed

T = TypeVar("T")

_PROMPTLY = 0.05  # seconds within which a stop is heeded


class Monitor:
    """Give one as a call's `progress`, to follow its judge from another thread and to stop it.

    Attributes:
        label: What is being done.
        share: How much of that is done, from 0 to 1.
        judged: The moments of a search that the judge has looked at so far. Each has the `query` it was judged by.
        stopped: Whether `stop` has been called.

    Example:
        >>> monitor = timespot.Monitor()
        >>> moments = library.search("a red mug", progress=monitor)
        >>> monitor.judged
        []
    """

    def __init__(self) -> None:
        self.label, self.share, self.stopped = "", 0.0, False
        self.judged: list[Moment] = []

    def __call__(self, label: str, done: float, total: float) -> None:
        self.label, self.share = label, done / total if total else 0.0

    def stop(self) -> None:
        """Nothing more is sent to the judge. The call returns with what was seen, as when its budget has run out."""
        self.stopped = True


def heed_stop(progress: Progress) -> None:
    if isinstance(progress, Monitor) and progress.stopped:
        raise JudgeFailed("The judge was stopped.", kind="judge-stopped")


def awaited(call: "AsyncResult[T]", progress: Progress) -> T:
    """Its result, unless a stop comes first."""
    while not call.ready():
        heed_stop(progress)
        call.wait(_PROMPTLY)
    return call.get()


def unless_stopped(work: Callable[[], T], progress: Progress) -> T:
    """For work that may wait long for a judge. After a stop it is left to end by itself."""
    if not isinstance(progress, Monitor):
        return work()
    heed_stop(progress)
    with ThreadPool(1) as pool:
        return awaited(pool.apply_async(work), progress)
