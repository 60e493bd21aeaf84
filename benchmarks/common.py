"""What the benchmarks share."""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil


def other_release():
    """The folder that RELEASE names, if it is set. A wrong one would measure the installed version against itself."""
    folder = os.environ.get("RELEASE")
    if folder and not Path(folder, "timespot", "__init__.py").is_file():
        raise SystemExit(f"RELEASE should name the src folder of a release, but {folder} holds no timespot.")
    return folder


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def as_notes(labels, rng=None):
    """With `rng`, each has only a simulated timestamp: its centre, plus noise of 0.35 lengths."""
    if rng is None:
        return [{key: row[key] for key in ("video", "text", "start", "end")} for row in labels]
    last = {row["video"]: row["end"] for row in sorted(labels, key=lambda row: row["end"])}
    times = (rng.normal((row["start"] + row["end"]) / 2, 0.35 * (row["end"] - row["start"])) for row in labels)
    pairs = zip(labels, times, strict=True)
    return [{"video": r["video"], "text": r["text"], "start": min(max(t, 0), last[r["video"]])} for r, t in pairs]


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


def measured(arguments):
    """The wall seconds and peak gigabytes of a command that must succeed."""
    start, process = time.perf_counter(), psutil.Popen(arguments, stdout=subprocess.DEVNULL)
    with peak_memory(process) as peak:
        if process.wait():
            raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - start, peak[0]
