"""Calling functions in a child process: to get memory back, or to stop work at once.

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
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, Self, TypeVar

from timespot.core.errors import TimespotError

T = TypeVar("T")


class ChildStopped(TimespotError):
    """The process was killed or crashed before it answered."""


class Child:
    """A new interpreter, which ends at `kill`, at the end of a `with` block, or when this process does.

    What it prints goes to standard error, or nowhere if it is `quiet`.
    """

    def __init__(self, *, quiet: bool = False) -> None:
        self._lock = threading.RLock()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as module; module._serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
        )

    def call(self, function: Callable[..., T], *arguments: object, listen: Callable[..., object] | None = None) -> T:
        """Return or raise what a function at the top level of a module does there. Calls run one at a time.

        Meanwhile `listen` is called with whatever the function gives to `tell`, and its warnings are logged here.
        """
        request = pickle.dumps((function, arguments))
        with self._lock:
            try:
                kind, value = self._exchange(request)
                while kind not in ("returned", "raised"):
                    if kind == "logged":
                        logging.getLogger(value.name).handle(value)
                    elif listen:
                        listen(*value)
                    kind, value = self._exchange()
            except BaseException:  # after a call that was cut short, no reply can be trusted
                self.kill()
                raise
        if kind == "raised":
            raise value
        return value

    def _exchange(self, request: bytes = b"") -> tuple[str, Any]:
        assert self._process.stdin and self._process.stdout
        try:
            if request:
                _write(self._process.stdin, request)
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            cause = "The work stopped unexpectedly, perhaps for lack of memory."
            raise ChildStopped(cause, "Try again.", kind="child-stopped") from error
        return pickle.loads(reply)

    def kill(self) -> None:
        """From any thread. A call that is under way raises `ChildStopped`."""
        self._process.kill()
        with self._lock, suppress(OSError), self._process:  # closes the pipes, and waits
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()


def tell(*values: object) -> None:
    """In a child, from any thread: pass these to the caller's `listen`. It can stand for a `Progress`."""
    _reply("told", values)


_replies: IO[bytes] | None = None
_replying = threading.Lock()


def _reply(kind: str, value: object) -> None:
    if _replies:
        with _replying, suppress(OSError):  # the parent has gone, and `_receive` is about to follow it
            _write(_replies, pickle.dumps((kind, value)))


def _write(pipe: IO[bytes], message: bytes) -> None:
    """Pickled again, so that it can be taken off the pipe without importing what it names."""
    pickle.dump(message, pipe)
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
    requests = queue.Queue[Any]()
    logging.getLogger("timespot").addHandler(_ToParent(requests))
    threading.Thread(target=_receive, args=(pipe, requests), daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(requests.get())
            _reply("returned", function(*arguments))
        except Exception as error:
            if not isinstance(error, TimespotError):
                error.add_note(traceback.format_exc())
            _reply("raised", error)


def _receive(pipe: IO[bytes], requests: queue.Queue[bytes]) -> None:
    """The pipe closes when the parent ends, however it does."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)
