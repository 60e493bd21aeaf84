import json

import pytest

import timespot
from support.steps import read_lines, write_lines, write_steps
from support.training import QUICK, TINY, mean_iou, train
from timespot import TimespotError

MORE_VIDEOS = {"cone": 46, "moment-detr": 106}  # these learn ten by heart, and their score on others is then luck


@pytest.mark.parametrize("recipe", ["climer", "cone", "moment-detr", "vslnet"])
def test_each_papers_method_learns(steps, encoder, tmp_path, recipe):
    if videos := MORE_VIDEOS.get(recipe):
        steps = write_steps(tmp_path, encoder, videos=videos)
    labels = steps.points if recipe == "climer" else steps.spans
    model = train(steps, tmp_path / "m", recipe, labels, **QUICK[recipe])
    assert mean_iou(model, steps, tmp_path) > 40 > 2 * mean_iou("random", steps, tmp_path)
    assert list((tmp_path / "m" / "tensorboard").iterdir())


@pytest.mark.parametrize(("seconds", "words"), [((6, 11), 3), ((2, 4), 6), ((60, 200), 6)])
def test_spotter_finds_its_own_time_scale(tmp_path, encoder, seconds, words):
    steps = write_steps(tmp_path, encoder, videos=12, seconds=seconds, words=words)
    assert mean_iou(train(steps, tmp_path / "m", **QUICK["spotter"] | {"depths": [1]}), steps, tmp_path) > 70


def test_narrations_of_val_and_test_videos_are_not_trained_on(steps, tmp_path):
    rows = [row | {"timestamp": row["start"]} for row in read_lines(steps.spans)]
    narrations = [{key: row[key] for key in ("video", "text", "timestamp")} for row in rows]
    held_out = [row for row in read_lines(steps.spans) if row["split"] != "train"]
    files = [write_lines(tmp_path / "narration.jsonl", narrations), write_lines(tmp_path / "nlq.jsonl", held_out)]
    train(steps, tmp_path / "m", "spotter", files, **TINY | {"epochs": 1})
    trained_on = json.loads((tmp_path / "m" / "model.json").read_text())["training"]["queries"]
    assert trained_on == sum(row["split"] == "train" for row in rows) < len(rows)


def test_a_damaged_newer_or_mismatched_model_is_refused(steps, tmp_path, library):
    model = train(steps, tmp_path / "m", **TINY | {"epochs": 1})
    with pytest.raises(TimespotError, match=f"an unrecorded encoder.*{library.encoder}"):
        library.search("red", model=model)
    next((tmp_path / "m").glob("weights-*")).write_bytes(b"")
    with pytest.raises(TimespotError, match="damaged"):
        timespot.load_model(tmp_path / "m")
    (tmp_path / "m" / "model.json").write_text('{"format_version": 2}')
    with pytest.raises(TimespotError, match="Upgrade"):
        timespot.load_model(tmp_path / "m")
