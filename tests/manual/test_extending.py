"""The example package, installed and used as its page says."""

import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

import timespot
from support.manual import ROOT, blocks
from support.steps import write_lines
from support.videos import scenes_video
from timespot import encoders, methods
from timespot.core import plugins

EXAMPLE = ROOT / "examples" / "plugin"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    command = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-compile",
        "--target",
        tmp_path / "site",
        EXAMPLE,
    ]
    subprocess.run(command, check=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    plugins.installed.cache_clear()
    yield
    plugins.installed.cache_clear()


@pytest.mark.usefixtures("installed")
def test_the_example_is_installed_trained_and_scored(tmp_path, monkeypatch, cli, encoder, rng):
    monkeypatch.chdir(tmp_path)
    labels, things = [], {"red": "zorblat", "green": "quux", "blue": "wug"}
    for number, split in enumerate(["train"] * 4 + ["val", "test", "test"]):
        scenes = list(zip(rng.permutation(list(things)), rng.integers(3, 7, 3).tolist(), strict=True))
        scenes_video(tmp_path / "footage" / f"{number}.mp4", scenes)
        for (colour, seconds), end in zip(scenes, np.cumsum([each for _, each in scenes]).tolist(), strict=True):
            labels.append(
                {"video": str(number), "text": things[colour], "start": end - seconds, "end": end, "split": split}
            )
    write_lines(tmp_path / "labels.jsonl", labels)
    for line in "".join(blocks("extending.md", "sh")).replace("\\\n", "").splitlines():
        _, *arguments = shlex.split(line)
        outcome = cli(*arguments, *[f"--set=sentences={encoder}"] * (arguments[0] == "train"))
        assert outcome.status == 0, outcome.err
    assert outcome.json["metrics"]["mIoU"] > 80
    (first,) = timespot.find("footage/6.mp4", labels[-1]["text"], model="model", library="library", top=1)
    assert (first.start, first.end) == pytest.approx((labels[-1]["start"], labels[-1]["end"]), abs=0.5)
    assert sum(len(path.read_bytes().splitlines()) for path in EXAMPLE.glob("*.*")) < 100


def test_the_page_names_every_public_name_and_only_members_that_exist():
    page, named = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8"), vars(encoders) | vars(methods)
    assert not [name for name in (*encoders.__all__, *methods.__all__) if not re.search(rf"`{name}\b", page)]
    members = re.findall(r"`([A-Z]\w+)\.([a-z_]+)", page)
    declared = {
        name: {key for kind in named[name].__mro__ for key in (*vars(kind), *getattr(kind, "__annotations__", ()))}
        for name, _ in members
    }
    assert members and not [(name, member) for name, member in members if member not in declared[name]]
