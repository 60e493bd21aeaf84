"""Following a judge's work from another thread, and stopping it."""

from timespot.core.spans import Moment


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
