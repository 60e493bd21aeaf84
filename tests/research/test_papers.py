"""Every block of docs/papers.md, on small files in the authors' layouts. The networks are shrunk."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from support import layouts
from support.manual import blocks, timespot_commands
from support.palette import WIDTH
from support.steps import read_lines
from timespot.research.training.recipe import BUILT_IN

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the blocks are for bash")
TEXT_MODELS = "FacebookAI/roberta-base|openai/clip-vit-base-patch32"


def shrunk(command, encoder):
    command = [re.sub(TEXT_MODELS, encoder, argument) for argument in command]
    if command[0] != "train":
        return command
    settings = ["epochs=1", "model.width=16", "heads=2"]
    settings += [] if "vslnet" in command[1] else ["hidden=16"]
    settings += ["head_width=4"] if "climer" in command[1] else []
    settings += [] if any("stored:" in argument for argument in command) else [f"sentences={encoder}"]
    return command + [f"--set={setting}" for setting in settings]


def model(name):
    return json.loads(Path(name, "model.json").read_text())


def test_every_table_runs_from_the_authors_files(tmp_path, monkeypatch, encoder, rng, cli):
    monkeypatch.chdir(tmp_path)
    size = layouts.Size()
    layouts.write_cone(tmp_path, size, rng)
    layouts.write_mad(tmp_path / "mad", size, rng, WIDTH)
    layouts.write_climer_ego4d(tmp_path / "ego4d", size, rng)
    layouts.write_climer_epic(tmp_path / "epic", size, rng)
    commands = timespot_commands("".join(blocks("papers.md", "sh")))
    named = {path.stem for path in BUILT_IN.glob("*.toml") if re.search("ego4d|epic|mad|narrations", path.stem)}
    assert {command[1] for command in commands if command[0] == "train"} == named
    outcomes = [cli(*shrunk(command, encoder)) for command in commands]
    assert [outcome.err for outcome in outcomes if outcome.status] == []

    printed, evaluations = "".join(outcome.out for outcome in outcomes), sum(c[0] == "evaluate" for c in commands)
    assert printed.count(", 0 without a prediction") == evaluations > 25
    assert "6 queries, 0 without a prediction; climer" in printed, "the test file's val rows are left out"
    assert all(model(name)["shape"]["aligned"] for name in ("egovlp", "sw-clip", "mad-cone"))
    shape = model("roberta")["shape"]
    assert shape["sentences"].startswith("stored:") and (shape["sentence_width"], shape["token_width"]) == (256, WIDTH)

    submission = json.loads(Path("submission.json").read_text())
    assert (submission["version"], submission["challenge"]) == ("1.0", "ego4d_nlq_challenge")
    assert sorted(result["query_idx"] for result in submission["results"]) == list(range(7))
    times = np.concatenate([result["predicted_times"] for result in submission["results"]])
    assert times.min() >= 0 and times.max() <= size.seconds

    assert Path("at-0.5.jsonl").read_text() != Path("at-0.9.jsonl").read_text()
    first = next(iter(json.loads(Path("mad/MAD_train.json").read_text()).values()))
    assert [read_lines(Path("mad.jsonl"))[0][key] for key in ("start", "end")] == first["timestamps"]
