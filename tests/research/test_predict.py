import shutil

import h5py
import numpy as np
import pytest

import timespot
from support.steps import read_lines, write_lines
from support.training import SMALL, TINY, train, write_text_features
from timespot import TimespotError


@pytest.mark.parametrize(("model", "reversed_share"), [("random", 0), ("random-unsorted", 0.5)])
def test_random_sorts_its_draws_unless_asked(tmp_path, model, reversed_share):
    labels = write_lines(tmp_path / "a.jsonl", [{"video": "v", "text": "x", "duration": 100}] * 500)
    timespot.predict(model, labels, tmp_path / "r.jsonl")
    drawn = [start > end for row in read_lines(tmp_path / "r.jsonl") for start, end, _ in row["moments"]]
    assert sum(drawn) / len(drawn) == pytest.approx(reversed_share, abs=0.03 * bool(reversed_share))


def test_stored_text_features_may_move_but_not_change_their_width(steps, tmp_path, rng):
    def predict(name, **settings):
        timespot.predict(model, steps.spans, tmp_path / name, features=steps.features, stride=1, settings=settings)
        return read_lines(tmp_path / name)

    stored = write_text_features(tmp_path / "text", steps, rng, 8)
    model = train(steps, tmp_path / "m", "cone", sentences=stored, **SMALL)
    before = predict("before.jsonl")
    shutil.move(tmp_path / "text", tmp_path / "moved")
    assert predict("after.jsonl", sentences=f"stored:{tmp_path / 'moved'}") == before
    with pytest.raises(TimespotError, match=r"widths \(8, 8\), not \(5, 5\)"):
        predict("other.jsonl", sentences=write_text_features(tmp_path / "narrow", steps, rng, 5))


def test_only_keys_that_need_no_training_change_afterwards(steps, tmp_path, cli):
    train(steps, tmp_path / "m", **TINY | {"epochs": 1})
    data = ["--annotations", steps.spans, "--features", steps.features, "--stride", 1, "-o", tmp_path / "p.jsonl"]
    for change, message in (
        ("model.width=8", "cannot be changed after training. These can: model.order_weight"),
        ("order_weight=2", "model.order_weight is wrong"),
        ("sentences=some/model", "cannot be some/model"),
    ):
        outcome = cli("predict", tmp_path / "m", *data, "--set", change)
        assert outcome.status == 2 and message in outcome.err


def test_a_model_knows_its_stride(steps, tmp_path):
    def predict(features, **options):
        timespot.predict(model, labels, tmp_path / "p.jsonl", features=features, force=True, **options)
        return read_lines(tmp_path / "p.jsonl")

    model, rows = train(steps, tmp_path / "m", **TINY | {"epochs": 1}), read_lines(steps.spans)[:2]
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file[rows[0]["video"]] = (array := np.load(steps.features / f"{rows[0]['video']}.npy"))
    labels = write_lines(tmp_path / "a.jsonl", [row | {"duration": len(array) - 1.5} for row in rows])
    assert predict(steps.features) == predict(tmp_path / "all.h5") == predict(steps.features, stride=1)
    timespot.train("spotter", steps.spans, steps.features, tmp_path / "on", init=model, settings={"epochs": 1})
    assert timespot.load_model(tmp_path / "on").stride == 1


def test_a_model_that_was_not_trained_has_no_settings(steps, tmp_path):
    with pytest.raises(TimespotError, match="random is none"):
        timespot.predict("random", steps.spans, tmp_path / "p.jsonl", settings={"nms": 1})
