"""Functions called in a child process."""

import logging
import os
import subprocess
import sys
import threading
import time

import pytest
from filelock import FileLock, Timeout

from timespot.core.errors import TimespotError, require
from timespot.core.processes import Child, tell


def call(function, *arguments, listen=pytest.fail):
    return Child().call(function, *arguments, listen=listen)


def test_results_messages_warnings_and_errors_come_back(caplog, monkeypatch):
    monkeypatch.setenv("COLOUR", "red")
    heard = []
    assert call(os.getenv, "COLOUR") == "red"
    assert call(print, "this is no message") is None
    call(tell, "Counting", 1, 2, listen=lambda *values: heard.append(values))
    call(logging.getLogger("timespot.work").warning, "%d are left.", 3)
    with pytest.raises(TimespotError, match="absent_package"):
        call(require, "absent_package", "train")
    with pytest.raises(TimespotError) as raised:
        call(exec, "raise error", {"error": TimespotError("Full.", "Tidy.", kind="full", path="a")})
    with pytest.raises(ZeroDivisionError):
        call(divmod, 1, 0)
    assert heard == [("Counting", 1, 2)]
    assert caplog.messages == ["3 are left."]
    assert (raised.value.cause, raised.value.kind, raised.value.fields) == ("Full.", "full", {"path": "a"})


def test_a_kill_or_a_crash_ends_the_call():
    with pytest.raises(TimespotError, match="stopped unexpectedly"):
        call(os._exit, 3)
    child = Child()
    threading.Timer(0.1, child.kill).start()
    with pytest.raises(TimespotError, match="stopped unexpectedly"):
        child.call(time.sleep, 600, listen=pytest.fail)
    (child := Child()).kill()
    with pytest.raises(TimespotError, match="stopped unexpectedly"):
        child.call(divmod, 7, 2, listen=pytest.fail)


def test_a_busy_child_of_an_unguarded_script_dies_with_it(tmp_path):
    work = "import filelock, time; held = filelock.FileLock('lock'); held.acquire(); tell('busy'); time.sleep(600)"
    (tmp_path / "script.py").write_text(
        "from timespot.core.processes import Child, tell\n"
        f"Child().call(exec, {work!r}, dict(tell=tell), listen=lambda word: print(word, flush=True))\n"
    )
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == "busy\n"
        with pytest.raises(Timeout):
            FileLock(tmp_path / "lock").acquire(timeout=0)
        parent.kill()
    with FileLock(tmp_path / "lock", timeout=60) as freed:
        assert freed.is_locked
