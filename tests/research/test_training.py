import pytest

import timespot
from support.launching import launch
from support.steps import write_steps
from support.training import QUICK, TINY, described, mean_iou, stop_in_second_epoch, train, weights
from timespot import TimespotError
from timespot.research.training.recipe import load_recipe

MORE_VIDEOS = {"cone": 46, "moment-detr": 106}  # these learn ten by heart, and their score on others is then luck


@pytest.mark.parametrize("recipe", QUICK)
def test_every_method_learns(steps, encoder, tmp_path, recipe):
    if videos := MORE_VIDEOS.get(recipe):
        steps = write_steps(tmp_path, encoder, videos=videos)
    labels = steps.points if recipe in ("climer", "spotter") else steps.spans
    model = train(steps, tmp_path / "m", recipe, labels, **QUICK[recipe])
    assert mean_iou(model, steps, tmp_path) > 40 > 2 * mean_iou("random", steps, tmp_path)
    assert list((tmp_path / "m" / "tensorboard").iterdir())


@pytest.mark.parametrize(("seconds", "words"), [((6, 11), 3), ((2, 4), 6), ((60, 200), 6)])
def test_spotter_finds_its_own_time_scale(tmp_path, encoder, seconds, words):
    steps = write_steps(tmp_path, encoder, seconds=seconds, words=words)
    assert mean_iou(train(steps, tmp_path / "m", epochs=6, depths=[1]), steps, tmp_path) > 70


def test_the_same_seed_gives_the_same_model_even_across_a_kill(steps, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(steps, tmp_path / "broken", progress=stop_in_second_epoch, **TINY)
    with pytest.raises(TimespotError, match="other settings"):
        train(steps, tmp_path / "broken", seed=1, **TINY)
    checkpoint = tmp_path / "broken" / "checkpoint.safetensors"
    whole = checkpoint.read_bytes()
    checkpoint.write_bytes(whole[:-4] + b"oops")
    with pytest.raises(TimespotError, match="damaged"):
        train(steps, tmp_path / "broken", **TINY)
    checkpoint.write_bytes(whole)
    seen = []
    train(steps, tmp_path / "broken", progress=lambda _, done, total: seen.append(done), **TINY)
    train(steps, tmp_path / "whole", **TINY)
    train(steps, tmp_path / "other", seed=1, **TINY)
    assert min(seen) > 1 and weights(tmp_path / "broken") == weights(tmp_path / "whole") != weights(tmp_path / "other")


def test_training_stops_early_and_keeps_the_best(steps, tmp_path):
    seen = []
    train(
        steps,
        tmp_path / "m",
        progress=lambda _, done, total: seen.append(done),
        **TINY | {"epochs": 50, "rate": 1e-12, "patience": 2},
    )
    assert max(seen) == 3 and described(tmp_path / "m")["training"]["best"]["epoch"] == 1


def test_two_processes_train_one_model(steps, tmp_path):
    data = ["--annotations", steps.spans, "--features", steps.features, "--stride", "1", "--out", tmp_path / "m"]
    settings = [f"--set={key}={value}" for key, value in (steps.settings | QUICK["spotter"]).items()]
    launch("-m", "timespot", "train", "spotter", *data, *settings, timeout=300)
    assert described(tmp_path / "m")["training"]["processes"] == 2
    assert mean_iou(tmp_path / "m", steps, tmp_path) > 60


def test_recipes_extend_and_refuse_unknown_keys(tmp_path):
    (tmp_path / "r.toml").write_bytes(b'\xef\xbb\xbfextends = "cone"\r\n[train]\r\nepochs = 7\r\n')
    recipe = load_recipe(tmp_path / "r.toml", {"window": 20})
    assert (recipe.train.epochs, recipe.train.decay, recipe.settings.window) == (7, "cosine", 20)
    for overrides, message in (({"train.epoch": 1}, "Did you mean train.epochs"), ({"epochs": 0}, "greater than 0")):
        with pytest.raises(TimespotError, match=message):
            load_recipe("cone", overrides)


def test_a_damaged_newer_or_mismatched_model_is_refused(steps, tmp_path, library):
    model = train(steps, tmp_path / "m", **TINY)
    with pytest.raises(TimespotError, match=f"an unrecorded encoder.*{library.encoder}"):
        library.search("red", model=model)
    next((tmp_path / "m").glob("weights-*")).write_bytes(b"")
    with pytest.raises(TimespotError, match="damaged"):
        timespot.load_model(tmp_path / "m")
    (tmp_path / "m" / "model.json").write_text('{"format_version": 2}')
    with pytest.raises(TimespotError, match="Upgrade"):
        timespot.load_model(tmp_path / "m")
