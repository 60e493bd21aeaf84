"""What differs on macOS and Windows, imitated here."""

import ast
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import timespot
from support import systems
from support.busy_files import refuse_busy_files
from support.videos import scenes_video


@pytest.mark.skipif(systems.WINDOWS, reason="Windows has no such limit")
def test_the_tests_may_open_no_more_files_than_a_mac_allows():
    assert os.sysconf("SC_OPEN_MAX") <= 256


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_file_is_replaced_or_deleted_while_it_is_open(tmp_path, monkeypatch, encoder):
    refused, library = refuse_busy_files(monkeypatch), timespot.Library(tmp_path / "library")
    for colour in ("red", "blue"):
        clip = scenes_video(tmp_path / "a.mp4", [("grey", 4), (colour, 4)])
        library.index(clip, encoder=encoder)
        timespot.extract(clip, tmp_path / "features", encoder=encoder)
        assert library.search(colour)[0].start == 4
        timespot.cut(clip, 0, 1, tmp_path / "clip.mp4")
    library.forget(clip)
    library.forget(missing=True)  # the red one, whose place the blue one took
    assert not refused and not list(library.path.rglob("*.npy"))
    mapped = np.load(rows := tmp_path / "features" / "a.npy", mmap_mode="r")
    with pytest.raises(PermissionError):
        rows.unlink()
    del mapped


def relies_on_the_code_page(call):
    name, options = getattr(call.func, "attr", getattr(call.func, "id", "")), {k.arg for k in call.keywords}
    if "encoding" in options:
        return False
    if name == "open" and not re.search(r"\b(av|archive|Image|lmdb|os)\b", ast.unparse(call.func)):
        return not any("b" in str(each.value) for each in call.args if isinstance(each, ast.Constant))
    if name in ("run", "Popen", "check_output"):
        return bool(options & {"text", "errors"})
    return isinstance(call.func, ast.Attribute) and (name, len(call.args)) in (("read_text", 0), ("write_text", 1))


def test_no_text_is_read_or_written_in_the_systems_code_page():
    files = Path(timespot.__file__).parent.rglob("*.py")
    nodes = ((file.name, node) for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    assert not [(name, node.lineno) for name, node in nodes if type(node) is ast.Call and relies_on_the_code_page(node)]
