"""Calling a function in a child process: to get memory back, or to stop work at once.

`multiprocessing` will not do: its children import the user's script again, and outlive a parent that is killed.
"""

import logging
import logging.handlers
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, TypeVar

from timespot.core.errors import TimespotError

T = TypeVar("T")

_replies: IO[bytes] | None = None
_replying = threading.Lock()


class Child:
    """A new interpreter for one call. It ends with that call, at `kill`, or when this process does.

    What it prints goes to standard error, or nowhere if it is `quiet`.
    """

    def __init__(self, *, quiet: bool = False) -> None:
        command = [sys.executable, "-P", "-c", f"import {__name__} as module; module._serve()"]
        errors = subprocess.DEVNULL if quiet else None
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)

    def call(self, function: Callable[..., T], *arguments: object, listen: Callable[..., object]) -> T:
        """Return or raise what a function at the top level of a module does there.

        Meanwhile `listen` is called with whatever the function gives to `tell`, and its warnings are logged here.
        """
        try:
            for kind, value in self._replies_to((function, arguments)):
                if kind == "returned":
                    return value
                if kind == "raised":
                    raise value
                if kind == "logged":
                    logging.getLogger(value.name).handle(value)
                else:
                    listen(*value)
            cause = "The work stopped unexpectedly, perhaps for lack of memory."
            raise TimespotError(cause, "Try again.", kind="child-stopped")
        finally:
            with suppress(OSError), self._process:  # closes the pipes
                self.kill()

    def kill(self) -> None:
        """From any thread. A call that is under way raises an error."""
        self._process.kill()
        self._process.wait()

    def _replies_to(self, request: object) -> Iterator[tuple[str, Any]]:
        """They end if the process does."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            _send(self._process.stdin, request)
            while True:
                yield pickle.load(self._process.stdout)


def tell(*values: object) -> None:
    """In a child, from any thread: pass these to the caller's `listen`. It can stand for a `Progress`."""
    _reply("told", values)


def _reply(kind: str, value: object) -> None:
    if _replies:
        with _replying, suppress(OSError):  # the parent has gone, and this process is about to follow it
            _send(_replies, (kind, value))


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))  # so that one which cannot be pickled leaves no part in the pipe
    pipe.flush()


class _ToParent(logging.handlers.QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        _reply("logged", record)


def _serve() -> None:
    global _replies
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes, and the parent decides
    pipe, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # so that no library reads or prints among the messages
    os.dup2(2, 1)
    logging.getLogger("timespot").addHandler(_ToParent(queue.SimpleQueue()))
    try:
        function, arguments = pickle.load(pipe)
        threading.Thread(target=_end_with, args=(pipe,)).start()
        _reply("returned", function(*arguments))
    except Exception as error:
        if not isinstance(error, TimespotError):
            error.add_note(traceback.format_exc())
        _reply("raised", error)


def _end_with(pipe: IO[bytes]) -> None:
    """It closes when the parent ends, however it does."""
    pipe.read()
    os._exit(0)
