"""The process in which a `Job` watches and indexes a library. It reports in lines of JSON on standard output."""

import json
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from timespot.api.job_state import STARTING, Activity, Orders
from timespot.core.errors import TimespotError
from timespot.core.progress import Progress, show_preparations
from timespot.core.report import Report
from timespot.index.extractors.base import Hearing
from timespot.index.update import Options, update
from timespot.index.watching import watch
from timespot.search.searcher import Searcher
from timespot.store.folder import LibraryFolder

_HEARTBEAT = 0.3  # seconds
_NICENESS = 10  # so that searches come first


class _Reporter:
    def __init__(self) -> None:
        self._out, self._lock = os.fdopen(os.dup(1), "w", encoding="ascii"), threading.Lock()
        os.dup2(2, 1)  # what a library prints must not land among the reports
        self.activity, self.report = STARTING, Report()
        """`report` is of the batch in hand, which may take hours."""

    def send(self, **message: object) -> None:
        """If nobody listens, the job's process has been killed, and this one follows it."""
        try:
            with self._lock:
                print(json.dumps(message), file=self._out, flush=True)
        except OSError:
            os._exit(0)

    def beat(self) -> None:
        told = Report()
        while True:
            self.send(activity=asdict(self.activity))
            if told != (so_far := Report(failed=dict(self.report.failed), warnings=dict(self.report.warnings))):
                self.send(report=asdict(told := so_far))
            time.sleep(_HEARTBEAT)

    def progress(self, label: str, done: float, total: float) -> None:
        self.activity = Activity(label, float(done), float(total))

    @contextmanager
    def preparing(self, label: str) -> Iterator[Progress]:
        before, self.activity = self.activity, Activity(label)
        yield self.progress
        self.activity = before


def _work(folder: LibraryFolder, encoder: str | None, roots: Sequence[str], reporter: _Reporter) -> None:
    searcher, orders = Searcher(folder), Orders.read(folder) or Orders()
    options = Options(encoder, "auto", channels=None, narration=None, hearing=Hearing(), quick=False)

    def index(batch: Sequence[Path]) -> Report:
        wanted = [file for file in batch if not orders.passes_over(file)]
        reporter.report = report = Report()
        if wanted and (update(folder, wanted, options, reporter.progress, report).done or report.unchanged):
            searcher.prepare(reporter.progress)
        return report

    for report in watch(folder, [], index, {}, threading.Event(), roots):
        reporter.send(report=asdict(report))
        reporter.activity = Activity()


def main(library: str, encoder: str, *roots: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes, and the job ends this one
    logging.basicConfig(format="warning: %(message)s", level=logging.WARNING)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    reporter = _Reporter()
    show_preparations(reporter.preparing)
    threading.Thread(target=reporter.beat, daemon=True).start()
    try:
        _work(LibraryFolder(library), encoder or None, roots, reporter)
    except (TimespotError, OSError) as error:
        reporter.send(error=str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
