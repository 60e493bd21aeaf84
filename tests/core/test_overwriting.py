"""No command destroys what a user would have to make again, and a script that reruns one goes on working."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import timespot
from support.videos import RATE, scenes_video
from timespot import TimespotError
from timespot.core.files import write_bytes
from timespot.core.outputs import Output

SRT = "1\n00:00:01,000 --> 00:00:02,000\nHello\n"


def lines(path, *rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Path(path)


@pytest.fixture
def here(tmp_path, monkeypatch, encoder):
    """A working folder with a library."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIMESPOT_LIBRARY", str(tmp_path / "library"))
    for name, colour in (("a", "red"), ("b", "blue"), ("silent", "grey")):
        scenes_video(Path(f"{name}.mp4"), [(colour, 3)], sound=np.zeros(RATE))
    Path("a.srt").write_text(SRT)
    Path("steps.txt").write_text("red\n")
    Path("other.txt").write_text("blue\n")
    timespot.Library().index("a.mp4", encoder=encoder)
    for name, end in (("labels", 2), ("more", 3)):
        lines(f"{name}.jsonl", {"video": "a", "text": "red", "start": 1, "end": end, "duration": 30 * end, "id": "q"})
        lines(f"{name}.pred", {"id": "q", "moments": [[1, end, 0.5]]})
    return tmp_path


COMMANDS = {
    "o.mp4": ("cut a.mp4 0 1 -o", "cut b.mp4 0 2 -o"),
    "c.jsonl": ("convert labels.jsonl -o", "convert more.jsonl -o"),
    "p.jsonl": ("predict random --annotations labels.jsonl -o", "predict random --annotations more.jsonl -o"),
    "e.jsonl": ("ensemble labels.pred more.pred -o", "ensemble more.pred more.pred -o"),
    "e.jpg": tuple(f"evaluate {name}.pred --annotations labels.jsonl --plot" for name in ("labels", "more")),
    "f.svg": ("find a.mp4 red --plot", "find a.mp4 blue --plot"),
    "s.png": ("steps a.mp4 other.txt --plot", "steps a.mp4 steps.txt --plot"),
    "r.csv": ("search red --export", "search blue --export"),
    "s.edl": ("steps a.mp4 other.txt --export", "steps a.mp4 steps.txt --export"),
    "t.txt": ("transcript a.mp4 -o", "transcript a.mp4 -o"),
}
"""Each command that writes a file, in two forms."""


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_replaces_only_what_it_wrote_and_nobody_changed(here, cli, name):
    (first, second), out = (command.split() for command in COMMANDS[name]), Path(name)

    def is_refused():
        precious, outcome = out.read_bytes(), cli(*first, out)
        return outcome.status == 1 and "--force" in outcome.err and out.read_bytes() == precious

    out.write_text("mine")
    assert is_refused()
    assert cli(*first, out, "--force").status == 0 and out.read_bytes() != b"mine"
    written = out.stat()
    assert cli(*second, out).status == 0 and out.stat().st_ino != written.st_ino
    written = out.stat()
    out.write_bytes(out.read_bytes()[:-1] + b"\xfe")  # a correction that leaves the size and the time
    os.utime(out, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert is_refused() and not list(here.glob("*.bak"))


def test_a_correction_made_during_the_work_is_not_replaced(tmp_path):
    output = Output(tmp_path / "out.txt", "test")
    output.check()
    output.path.write_text("mine")
    with pytest.raises(TimespotError, match="--force"), output.writing():
        output.path.write_text("ours")
    assert output.path.read_text() == "mine"


def test_one_commands_output_is_not_anothers_to_replace(here, cli):
    assert (
        cli("cut", "a.mp4", 0, 1, "-o", "clip.mp4").status == cli("search", "red", "--export", "reel.mp4").status == 0
    )
    assert "`cut` wrote it" in cli("search", "red", "--export", "clip.mp4").err
    assert "`--export` wrote it" in cli("cut", "a.mp4", 0, 1, "-o", "reel.mp4").err


def test_an_empty_or_failed_run_leaves_a_good_output(here, cli):
    timespot.convert("labels.jsonl", "c.jsonl")
    timespot.transcript("a.mp4", "t.txt")
    timespot.export(timespot.Library().search("red"), "r.csv")
    good = {path: path.read_bytes() for path in map(Path, ("c.jsonl", "t.txt", "r.csv"))}
    lines("backwards.jsonl", {"video": "a", "text": "red", "start": 2, "end": 1})
    for command in (
        "convert backwards.jsonl -o c.jsonl",
        "transcript silent.mp4 -o t.txt",
    ):
        assert "is left as it was" in cli(*command.split()).err
    with pytest.raises(TimespotError, match="is left as it was"):
        timespot.export([], "r.csv")
    assert {path: path.read_bytes() for path in good} == good


def test_a_partial_output_leaves_the_whole_one_beside_it(tmp_path, caplog):
    output = Output(tmp_path / "out.txt", "test")
    for text in ("whole", "part", "less"):
        with output.writing(is_partial=text != "whole") as path:
            write_bytes(path, text.encode())
            path.chmod(0o644 if sys.platform == "win32" else 0o444)
    assert (tmp_path / "out.txt.bak").stat().st_mode & 0o200  # a read-only draft could not have been synced
    files = {path.name: path.read_text() for path in tmp_path.glob("out.*")}
    assert files == {"out.txt.bak": "whole", "out.txt.2.bak": "part", "out.txt": "less"}
    assert "is kept as out.txt.bak" in caplog.text


def test_a_corrected_transcript_needs_force_and_is_refused_before_any_work(here, cli):
    Path("t.txt").write_text("corrected")
    assert "--force" in cli("transcript", "b.mp4", "-o", "t.txt").err and not timespot.Library().videos("words")
    assert cli("transcript", "a.mp4", "-o", "t.txt", "--force").status == 0 and Path("t.txt").read_text() == "Hello\n"


@pytest.mark.parametrize(
    ("command", "given"),
    [
        ("convert labels.jsonl -o link.csv", "labels.jsonl"),
        ("predict random --annotations labels.jsonl -o link.csv", "labels.jsonl"),
        ("steps a.mp4 other.txt --export link.csv", "other.txt"),
        ("ensemble labels.pred more.pred -o link.csv", "more.pred"),
        ("cut a.mp4 0 1 -o link.mp4", "a.mp4"),
        ("steps a.mp4 other.txt --export link.mp4", "a.mp4"),
    ],
)
def test_an_input_is_never_replaced_even_under_another_name(here, cli, command, given):
    link = Path(command.split()[-1])
    link.hardlink_to(given)
    outcome = cli(*command.split(), "--force")
    assert outcome.status and "Choose another name" in outcome.err and link.samefile(given)


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="Only Linux has files without a name")
@pytest.mark.parametrize("command", ["cut a.mp4 0 3 -o out/o.mp4", "search red --export out/o.mp4"])
def test_while_an_output_is_made_there_is_nothing_that_a_kill_could_leave(here, cli, monkeypatch, command):
    seen, sync = [], os.fsync

    def look(descriptor):
        seen.append(sorted(path.name for path in here.glob("out/*")))
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", look)
    assert cli(*command.split()).status == 0 and seen[-1] == []
    assert cli(*command.split()).status == 0 and seen[-1] == ["o.mp4"] == [path.name for path in here.glob("out/*")]
    assert timespot.probe("out/o.mp4").duration == 3
    assert Path("out/o.mp4").stat().st_mode == Path("steps.txt").stat().st_mode


def test_on_other_systems_the_next_run_removes_what_a_kill_left(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    names = "[a].csv.0a0a0a0a", "[a].csv.1b1b1b1b", "a.csv.0a0a0a0a"
    dead, live, other = (tmp_path / f".{name}.part" for name in names)
    for path in (dead, live, other):
        path.touch()
        os.utime(path, None if path == live else (0, 0))
    with Output(tmp_path / "[a].csv", "test").writing() as path:
        write_bytes(path, b"new")
    assert set(tmp_path.glob("*.csv*")) == {path, live, other} and path.read_bytes() == b"new"


def test_an_output_that_a_scanner_has_open_is_tried_again(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "It is being used by another process")] * 2, os.replace

    def refuse(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", refuse)
    for text in (b"old", b"new"):
        with Output(tmp_path / "out.txt", "test").writing() as path:
            write_bytes(path, text)
    assert path.read_bytes() == b"new" and not refusals and not list(tmp_path.glob("*.part"))
