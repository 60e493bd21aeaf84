"""Messages as the page shows them, and the warnings that a request gives rise to."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_REMEDIES = {
    r"; timespot index does the rest\.": " so far.",
    r"only a quick pass": "only a first look",
    r"Finish it with: timespot index": "Try again when it is fully indexed.",
    r"Add some with: timespot index FOLDER": "Add a folder under Library.",
    r"If there is some, run: timespot index FOLDER": "If there is some, it has not been transcribed yet.",
    r"To read it, run: timespot index FOLDER --channels \S+": "Turn that on under Library.",
    r"Add one with: timespot notes add VIDEO TIME TEXT": "Add one while you watch a video.",
    r", once it is stored with: timespot notes add, or timespot notes import": ".",
    r"give a sentence, or an example with --like": "type a sentence, or choose “More like this”",
    r"forgotten; give its path to have it back": "removed from the library; add its folder again to have it back",
    r"; if it is one, give its path": "",
    r" See what is with: timespot list": "",
    r" For a video, add the times: .*": "",
}
"""For each piece of advice that names a command, what to do in the page; and the page's own words for things."""


def for_page(message: object) -> str:
    text = str(message)
    for command, remedy in _REMEDIES.items():
        text = re.sub(command, remedy, text)
    return text


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Those that this thread logs."""
    warnings, thread, log = list[str](), threading.get_ident(), logging.getLogger("timespot")

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                warnings.append(for_page(record.getMessage()))

    log.addHandler(handler := Collector(logging.WARNING))
    try:
        yield warnings
    finally:
        log.removeHandler(handler)
