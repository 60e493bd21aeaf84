"""No command destroys what a user would have to make again, and a script that reruns one goes on working."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import timespot
from support.videos import RATE, scenes_video
from timespot import TimespotError
from timespot.core.words import Word
from timespot.models.speech.voice import Voiced

RELEASED = Path(__file__).parents[1] / "released" / "1"
SRT = "1\n00:00:01,000 --> 00:00:02,000\nHello\n"
TINY = {"model.depths": [1], "model.width": 16, "train.epochs": 1}


def lines(path, *rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Path(path)


@pytest.fixture
def here(tmp_path, monkeypatch, encoder):
    """A working folder with a library. What is heard in a video with sound is the name of its file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIMESPOT_LIBRARY", str(tmp_path / "library"))
    monkeypatch.setattr("timespot.api.narrations.Whisper", lambda *_: None)
    monkeypatch.setattr(
        "timespot.api.narrations.voiced_blocks",
        lambda video: iter([([Voiced(0, video.path.stem)] * (video.path.stem != "silent"), 1)]),
    )
    monkeypatch.setattr("timespot.api.narrations.sentences", lambda _, said, *__: [[Word(1, 2, said[0].sound)]])
    for name, colour in (("a", "red"), ("b", "blue"), ("silent", "grey")):
        scenes_video(Path(f"{name}.mp4"), [(colour, 3)], sound=np.zeros(RATE))
    Path("a.srt").write_text(SRT)
    timespot.Library().index("a.mp4", encoder=encoder)
    for name, end in (("labels", 2), ("more", 3)):
        lines(f"{name}.jsonl", {"video": "a", "text": "red", "start": 1, "end": end, "duration": 30 * end, "id": "q"})
        lines(f"{name}.pred", {"id": "q", "moments": [[1, end, 0.5]]})
    return tmp_path


COMMANDS = {
    "o.mp4": ("cut a.mp4 0 1 -o", "cut b.mp4 0 2 -o"),
    "n.jsonl": ("narrations a.mp4 -o", "narrations b.mp4 -o"),
    "c.jsonl": ("convert labels.jsonl -o", "convert more.jsonl -o"),
    "p.jsonl": ("predict random --annotations labels.jsonl -o", "predict random --annotations more.jsonl -o"),
    "e.jsonl": ("ensemble labels.pred more.pred -o", "ensemble more.pred more.pred -o"),
    "e.jpg": tuple(f"evaluate {name}.pred --annotations labels.jsonl --plot" for name in ("labels", "more")),
    "f.svg": ("find a.mp4 red --plot", "find a.mp4 blue --plot"),
}
"""Those of the first release, each in two forms that write different files."""


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_replaces_its_own_output_keeps_one_like_it_and_refuses_any_other(here, cli, name):
    (first, second), out, kept = (command.split() for command in COMMANDS[name]), Path(name), Path(f"{name}.bak")
    if out.suffix == ".jpg":
        Image.new("RGB", (8, 8)).save(out)
    else:
        shutil.copy("b.mp4" if out.suffix == ".mp4" else lines("mine", {"video": "a", "text": "mine", "start": 1}), out)
    precious, refused = out.read_bytes(), cli(*first, out)
    assert refused.status == 1 and "--force" in refused.err and out.read_bytes() == precious
    assert cli(*first, out, "--force").status == cli(*second, out).status == 0 and not kept.exists()
    os.utime(out, (1, 1))  # now there is no record of it, as after a correction or from the first release
    earlier, outcome = out.read_bytes(), cli(*first, out)
    assert outcome.status == 0 and f"is kept as {kept}" in outcome.err
    assert kept.read_bytes() == earlier != out.read_bytes()


def test_each_correction_is_kept_even_one_that_leaves_the_size_and_the_time(here):
    out = Path("n.jsonl")
    for letter in "xy":
        timespot.narrations("a.mp4", out)
        status = out.stat()
        out.write_text(out.read_text().replace('"a"', f'"{letter}"'))
        os.utime(out, ns=(status.st_atime_ns, status.st_mtime_ns))
    timespot.narrations("a.mp4", out)
    assert [json.loads(Path(name).read_text())["text"] for name in ("n.jsonl.bak", "n.jsonl.2.bak", out)] == [*"xya"]


def test_one_commands_output_is_not_anothers_to_replace(here, cli):
    assert (
        cli("cut", "a.mp4", 0, 1, "-o", "clip.mp4").status == cli("search", "red", "--export", "reel.mp4").status == 0
    )
    assert "`cut` wrote it" in cli("search", "red", "--export", "clip.mp4").err
    assert "`--export` wrote it" in cli("cut", "a.mp4", 0, 1, "-o", "reel.mp4").err


def test_an_empty_or_failed_run_leaves_a_good_output(here, cli):
    timespot.narrations("a.mp4", "n.jsonl")
    timespot.convert("labels.jsonl", "c.jsonl")
    timespot.transcript("a.mp4", "t.txt")
    timespot.export(timespot.Library().search("red"), "r.csv")
    good = {path: path.read_bytes() for path in map(Path, ("n.jsonl", "c.jsonl", "t.txt", "r.csv"))}
    lines("backwards.jsonl", {"video": "a", "text": "red", "start": 2, "end": 1})
    for command in (
        "narrations silent.mp4 -o n.jsonl",
        "narrations gone.mp4 -o n.jsonl --force",
        "convert backwards.jsonl -o c.jsonl",
        "transcript silent.mp4 -o t.txt",
    ):
        assert "is left as it was" in cli(*command.split()).err
    with pytest.raises(TimespotError, match="is left as it was"):
        timespot.export([], "r.csv")
    assert {path: path.read_bytes() for path in good} == good
    assert timespot.narrations(["b.mp4", "gone.mp4"], "n.jsonl").failed
    assert Path("n.jsonl.bak").read_bytes() == good[Path("n.jsonl")]


def test_a_corrected_transcript_needs_force_and_is_refused_before_any_work(here, cli):
    Path("t.txt").write_text("corrected")
    assert "--force" in cli("transcript", "b.mp4", "-o", "t.txt").err and not timespot.Library().sounds()
    assert cli("transcript", "a.mp4", "-o", "t.txt", "--force").status == 0 and Path("t.txt").read_text() == "Hello\n"


@pytest.mark.parametrize(
    ("command", "given"),
    [
        ("convert labels.jsonl -o link.csv", "labels.jsonl"),
        ("predict random --annotations labels.jsonl -o link.csv", "labels.jsonl"),
        ("steps a.mp4 a.srt --export link.csv", "a.srt"),
    ],
)
def test_an_input_is_never_replaced_even_under_another_name(here, cli, command, given):
    Path("link.csv").hardlink_to(given)
    outcome = cli(*command.split(), "--force")
    assert outcome.status == 2 and "link.csv is an input" in outcome.err and Path("link.csv").samefile(given)


def test_an_ensemble_in_place_keeps_the_predictions_that_it_replaces(here, cli):
    before = Path("more.pred").read_bytes()
    assert cli("ensemble", "labels.pred", "more.pred", "-o", "more.pred").status == 0
    assert Path("more.pred.bak").read_bytes() == before != Path("more.pred").read_bytes()


def test_teach_keeps_a_model_of_the_first_release_and_refuses_a_strangers(tmp_path, library):
    notes = [{"video": "two", "text": "the lawn", "start": second} for second in range(13, 23)]
    out = shutil.copytree(RELEASED / "spotter", tmp_path / "model")
    for _ in range(2):
        timespot.teach(notes, out, library=library)
    assert [path.name for path in tmp_path.glob("model.*")] == ["model.bak"]
    assert (tmp_path / "model.bak" / "model.json").read_bytes() == (RELEASED / "spotter" / "model.json").read_bytes()
    for name, words in (("checkpoint", "unfinished run"), ("weights-best", "timespot did not write")):
        (out / f"{name}.safetensors").write_text("?")
        with pytest.raises(TimespotError, match=f"{words}.*--force"):
            timespot.teach(notes, out, library=library)


def test_train_keeps_the_model_that_it_replaces(tmp_path, steps):
    out = shutil.copytree(RELEASED / "spotter", tmp_path / "model")
    before = {path.name: path.read_bytes() for path in out.iterdir() if path.name != ".lock"}
    for _ in range(2):  # the second run makes the same model, so there is nothing more to keep
        timespot.train("spotter", steps.spans, steps.features, out, stride=1, settings=TINY)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "model.bak"]
    assert {path.name: path.read_bytes() for path in (tmp_path / "model.bak").iterdir()} == before
    assert (out / "model.json").read_bytes() != before["model.json"]
