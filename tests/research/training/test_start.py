"""The model that a run starts with, above all one that was trained before."""

import numpy as np
import pytest

import timespot
from support.steps import WORDS, read_lines, write_lines, write_steps
from support.training import (
    QUICK,
    SMALL,
    described,
    mean_iou,
    stop_in_second_epoch,
    tensors,
    train,
    weights,
    write_text_features,
)
from timespot import TimespotError


@pytest.fixture(scope="module")
def pretrained(steps, tmp_path_factory):
    """Read-only: a Spotter that has learned from timestamps."""
    folder = tmp_path_factory.mktemp("pretrained")
    train(steps, folder, labels=steps.points, **QUICK["spotter"])
    return folder


def test_spotter_learns_from_timestamps(steps, pretrained, tmp_path):
    assert mean_iou(pretrained, steps, tmp_path) > 60


def test_what_timestamps_taught_survives_training_on_other_sentences(steps, pretrained, tmp_path, cli):
    rows = read_lines(steps.spans)
    few = [row for row in rows if row["video"] in ("v0", "v1") and row["text"] in WORDS[:2]]
    labels = write_lines(tmp_path / "few.jsonl", few + [row for row in rows if row["split"] == "val"])
    data = ["--annotations", labels, "--features", steps.features, "--stride", 1, "--set", "epochs=2"]
    outcome = cli("train", "spotter", *data, "--init", pretrained, "--out", tmp_path / "tuned")
    assert outcome.status == 0 and "width=32" in outcome.err and "Epoch 0: val" in outcome.err
    alone = train(steps, tmp_path / "alone", labels=labels, **QUICK["spotter"] | {"epochs": 2})
    assert mean_iou(tmp_path / "tuned", steps, tmp_path) > 25 + mean_iou(alone, steps, tmp_path)
    tuned = described(tmp_path / "tuned")
    assert tuned["training"]["init"] == weights(pretrained) and tuned["settings"]["rivals"] == len(WORDS)
    assert tuned["settings"]["order"] == len(WORDS), "the order of all six is kept, not that of the two"


@pytest.mark.parametrize("recipe", ["climer", "cone", "moment-detr", "vslnet"])
def test_every_method_starts_from_the_earlier_weights_and_moves_on(steps, tmp_path, recipe):
    one_video = write_lines(tmp_path / "v0.jsonl", [row for row in read_lines(steps.spans) if row["video"] == "v0"])
    train(steps, tmp_path / "first", recipe, one_video, seed=1, **SMALL)
    train(steps, tmp_path / "second", recipe, one_video, init=tmp_path / "first", epochs=1, rate=1e-4, warmup=0)
    first, second = tensors(tmp_path / "first"), tensors(tmp_path / "second")
    assert 0 < max(np.abs(first[name] - second[name]).max() for name in first) < 1e-3


def test_a_start_that_training_only_spoils_is_kept(steps, pretrained, tmp_path):
    train(steps, tmp_path / "m", init=pretrained, epochs=1, rate=0.3, recognition_rate=1, warmup=0)
    assert described(tmp_path / "m")["training"]["best"]["epoch"] == 0
    assert mean_iou(tmp_path / "m", steps, tmp_path) > 60


def test_recognition_is_relearned_only_as_far_as_the_sentences_are_new(steps, pretrained, tmp_path):
    rows, moved = [row for row in read_lines(steps.spans) if row["video"] == "v0"], {}
    renamed = [row | {"text": "red"} if row["text"] in WORDS[:3] else row for row in rows]
    for name, labels, rate in (("known", rows, 0.03), ("new", renamed, 0.5)):
        train(steps, tmp_path / name, labels=write_lines(tmp_path / "a.jsonl", labels), init=pretrained, epochs=1)
        assert described(tmp_path / name)["settings"]["recognition_rate"] == rate
    before, after = tensors(pretrained), tensors(tmp_path / "known")
    for layer in ("rows", "fusion.0"):
        moved[layer] = np.abs(after[f"networks.0.{layer}.weight"] - before[f"networks.0.{layer}.weight"]).mean()
    assert 0 < 10 * moved["rows"] < moved["fusion.0"]


def test_longer_moments_than_before_can_be_learned(encoder, pretrained, tmp_path):
    longer = write_steps(tmp_path, encoder, videos=10, seconds=(40, 50), words=4)
    tuned = train(longer, tmp_path / "m", init=pretrained, epochs=3, rate=6e-3)
    assert described(pretrained)["settings"]["longest"] < 25 and mean_iou(tuned, longer, tmp_path) > 70


def test_a_stopped_run_resumes_only_from_the_same_start(steps, pretrained, tmp_path):
    one_video = write_lines(tmp_path / "v0.jsonl", [row for row in read_lines(steps.spans) if row["video"] == "v0"])
    settings = {"labels": one_video, "epochs": 2, "batch": 16, "validate_every": 1}
    with pytest.raises(KeyboardInterrupt):
        train(steps, tmp_path / "broken", init=pretrained, progress=stop_in_second_epoch, **settings)
    train(steps, tmp_path / "other", labels=one_video, **QUICK["spotter"] | {"epochs": 1, "batch": 48})
    with pytest.raises(TimespotError, match="other settings"):
        train(steps, tmp_path / "broken", init=tmp_path / "other", **settings)
    for name in ("broken", "whole"):
        train(steps, tmp_path / name, init=pretrained, **settings)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_a_start_that_does_not_fit_is_refused(steps, pretrained, tmp_path):
    with pytest.raises(TimespotError, match="only start from a cone model"):
        train(steps, tmp_path / "m", "cone", init=pretrained)
    with pytest.raises(TimespotError, match="zero-shot is none"):
        train(steps, tmp_path / "m", init="zero-shot")
    with pytest.raises(TimespotError, match="another --out"):
        train(steps, pretrained, init=pretrained)
    with pytest.raises(TimespotError, match=r"trained at 1 s a row.*0\.5"):
        timespot.train("spotter", steps.spans, steps.features, tmp_path / "m", stride=0.5, init=pretrained)
    for file in steps.features.iterdir():
        np.save(tmp_path / file.name, np.load(file)[:, :20])
    with pytest.raises(TimespotError, match="video rows of 24 numbers, but these have 20"):
        timespot.train("spotter", steps.spans, tmp_path, tmp_path / "m", stride=1, init=pretrained)


@pytest.mark.parametrize(("width", "aligned"), [(24, True), (8, False)])
def test_cone_mad_compares_text_and_video_directly_where_it_can(steps, tmp_path, rng, caplog, width, aligned):
    stored = write_text_features(tmp_path / "text", steps, rng, width)
    train(steps, tmp_path / "m", "cone-mad", sentences=stored, hidden=8, **SMALL)
    assert ("alignment.weight" not in tensors(tmp_path / "m")) == ("projection" not in caplog.text) == aligned
