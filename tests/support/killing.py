"""Runs commands and kills them at a chosen point of their writing.

Each run counts its own file operations through an audit hook, so that a seed picks the same point on any machine. On
Linux it is forked from a server that has already imported everything; elsewhere, and with `--spawn`, it starts afresh.
"""

import io
import multiprocessing
import os
import sys
import threading
from contextlib import suppress

from support import systems

_WRITES = {"os.rename", "os.remove", "os.mkdir", "sqlite3.connect"}
_PRELOADED = ["timespot.cli", "timespot.api.library", "timespot.research.training.loop", "torch._dynamo", "pytest"]
_context = multiprocessing.get_context(systems.start_method())
if _context.get_start_method() == "forkserver":
    _context.set_forkserver_preload(_PRELOADED)


def _run(arguments, environment, kill_at, delay, largest_file, errors, count):
    from timespot.cli import main

    os.environ.update(environment)

    def watch(event, details):
        if event in _WRITES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            count.value += 1
            if count.value == kill_at and delay:
                threading.Timer(delay, systems.die).start()
            elif count.value == kill_at:
                systems.die()

    if largest_file is not None:
        systems.limit_file_size(largest_file)
    sys.dont_write_bytecode = True  # else a first import would count as a write
    sys.stderr = sys.stdout = io.StringIO()
    sys.addaudithook(watch)
    try:
        main(arguments)
    finally:
        errors.send(sys.stderr.getvalue())


def run(arguments, *, kill_at=None, delay=0.0, largest_file=None):
    """The exit status, how many writes it began, and what it printed. A `largest_file` acts as a full disk does."""
    count, (reader, writer) = _context.RawValue("i"), _context.Pipe(duplex=False)
    settings = dict(os.environ), kill_at, delay, largest_file, writer, count
    process = _context.Process(target=_run, args=([str(argument) for argument in arguments], *settings))
    process.start()
    writer.close()
    printed = ""
    with reader, suppress(EOFError, OSError):  # a killed process sends nothing
        printed = reader.recv()
    process.join()
    return process.exitcode, count.value, printed
