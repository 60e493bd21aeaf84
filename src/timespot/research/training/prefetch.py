"""Drawing the next batches while the model works on this one."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Plan = TypeVar("Plan")
Made = TypeVar("Made")
_AHEAD = 3


def prefetched(make: Callable[[Plan], Made], plans: Iterable[Plan]) -> Generator[Made, None, None]:
    """Like `map`, a few items ahead. One thread makes them all in order, so random draws fall as they would without."""
    pool, pending = ThreadPoolExecutor(1, "timespot-batches"), deque[Future[Made]]()
    try:
        for plan in plans:
            pending.append(pool.submit(make, plan))
            if len(pending) > _AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
