import json

import pytest

import timespot
from support import launching
from support.steps import read_lines
from support.training import QUICK, SMALL, described, mean_iou, write_text_features


def test_two_processes_train_validate_and_answer_as_one(steps, tmp_path, rng):
    data = [f"--annotations={steps.spans}", f"--features={steps.features}", "--stride=1"]
    stored = SMALL | {"sentences": write_text_features(tmp_path / "text", steps, rng, 8)}
    runs = dict.fromkeys(["climer", "cone-ego4d", "moment-detr", "vslnet"], stored)
    runs["spotter"] = steps.settings | QUICK["spotter"] | {"batch": 2}
    commands = [
        ["train", recipe, *data, f"--out={tmp_path / recipe}", *(f"--set={key}={value}" for key, value in keys.items())]
        for recipe, keys in runs.items()
    ]
    cone, shared, alone = tmp_path / "cone-ego4d", tmp_path / "shared.jsonl", tmp_path / "alone.jsonl"
    commands.append(["predict", str(cone), *data, "--split=val", f"--output={shared}"])
    (tmp_path / "commands.json").write_text(json.dumps(commands))
    printed = launching.launch(launching.__file__, tmp_path / "commands.json", timeout=600)

    assert printed.stderr.count("Wrote the model") == len(runs), "only the first process speaks"
    assert all(described(tmp_path / recipe)["training"]["processes"] == 2 for recipe in runs)
    assert mean_iou(tmp_path / "spotter", steps, tmp_path) > 60
    timespot.predict(cone, steps.spans, alone, features=steps.features, stride=1, split="val")
    assert read_lines(alone) == read_lines(shared)
    scored = timespot.evaluate(alone, steps.spans, split="val").metrics
    assert described(cone)["training"]["best"]["mIoU"] == pytest.approx(scored["mIoU"])
