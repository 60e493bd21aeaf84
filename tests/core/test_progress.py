import os
import re
import subprocess
import sys
from contextlib import suppress

from support import systems


@systems.needs_terminal
def test_on_a_terminal_a_preparation_has_a_bar_below_the_one_that_waits():
    script = """
from timespot.cli import output
from timespot.core.progress import preparing
output.show_log()
with output.progress_shown() as indexing:
    indexing("Indexing", 1, 10)
    with preparing("Converting") as converting:
        converting("Converting", 1, 2)
        output._console()._live_stack[0].refresh()
"""
    reader, terminal = os.openpty()
    with subprocess.Popen([sys.executable, "-c", script], stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        drawn = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(reader, 4096):
                drawn += more
    os.close(reader)
    frames = drawn.split(b"\x1b[2K")  # each starts by erasing the line
    assert any(re.search(rb"Indexing.*10%.*\n.*Converting.*50%", frame) for frame in frames)
    assert b"10%" in drawn.rpartition(b"Converting")[2]
