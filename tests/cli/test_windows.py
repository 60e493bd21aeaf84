"""What the command line does on Windows, imitated here."""

import io
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.videos import scenes_video
from timespot import cli as command_line


@pytest.mark.parametrize(("typed", "expected"), [
    ("*.mp4", ["a.mp4", "trip 2.mp4", "trip [2].mp4"]),
    ("?.mp4", ["a.mp4"]),
    ("trip [2].*", ["trip [2].mp4"]),
    ("trip [2].mp4", ["trip [2].mp4"]),
    ("car?", ["car?"]),
    ("*.mov", ["*.mov"]),
    ("$HOME %HOME%", ["$HOME %HOME%"]),
    ("~5 cars", ["~5 cars"]),
])  # fmt: skip
def test_on_windows_patterns_are_expanded_and_sentences_are_not(tmp_path, monkeypatch, typed, expected):
    monkeypatch.chdir(tmp_path)
    for name in ("a.mp4", "trip [2].mp4", "trip 2.mp4", "cars"):
        Path(name).touch()
    assert command_line.wildcards.expanded([typed]) == expected


def test_on_windows_a_pattern_is_indexed_and_a_pipe_gets_any_name(tmp_path, monkeypatch, encoder):
    scenes_video(tmp_path / "猫.mp4", [("red", 2)])
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    for typed in (["index", "~/*.mp4", "--encoder", encoder], ["list"]):
        arguments = ["timespot", *typed, "--library", "~/library"]
        windows = SimpleNamespace(platform="win32", argv=arguments, stdout=pipe, stderr=sys.stderr)
        monkeypatch.setattr(command_line, "sys", windows)
        with pytest.raises(SystemExit, match="0"):
            command_line.main()
    assert "猫.mp4" in pipe.buffer.getvalue().decode()
