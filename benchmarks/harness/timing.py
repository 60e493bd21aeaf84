"""Seconds and memory."""

import statistics
import sys
import threading
import time
from contextlib import contextmanager

import psutil


def seconds(work, repeats=1):
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*arguments):
    return [sys.executable, "-m", "timespot", *map(str, arguments)]


@contextmanager
def peak_memory(process):
    """Yields a list whose one item becomes the most gigabytes that the process and its children held at once."""
    peak, stop = [0.0], threading.Event()

    def watch():
        while not stop.wait(0.2):
            try:
                held = sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
            except psutil.Error:
                continue
            peak[0] = max(peak[0], held / 1e9)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield peak
    finally:
        stop.set()
        thread.join()
