import threading

import pytest

from support.training import SMALL, TINY, described, stop_in_second_epoch, train, weights
from timespot import TimespotError
from timespot.research.training.loop import _Run, prefetched
from timespot.research.training.recipe import Schedule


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
    train(steps, tmp_path / "broken", progress=lambda _, done, total: seen.append(done), workers=5, **TINY)
    train(steps, tmp_path / "whole", workers=1, **TINY)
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


def test_batches_are_drawn_ahead_in_order_but_not_without_bound():
    made, third = [], threading.Event()

    def make(number):
        made.append(number)
        if number == 2:
            third.set()
        return 10 // (5 - number)

    batches = prefetched(make, range(100), 1)
    assert next(batches) == 2 and third.wait(60) and len(made) <= 3
    assert [next(batches) for _ in range(4)] == [2, 3, 5, 10]
    with pytest.raises(ZeroDivisionError):
        next(batches)
    assert made == sorted(made) and len(made) < 10


def test_workers_draw_at_once_and_end_with_the_loop():
    together = threading.Barrier(3, timeout=60)
    batches = prefetched(lambda number: (together.wait() if number < 3 else 0, number)[1], range(100), 3)
    assert [next(batches) for _ in range(6)] == list(range(6))
    batches.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("timespot-batches")]


@pytest.mark.parametrize("recipe", ["climer", "cone"])
def test_the_model_is_the_same_whatever_the_workers(steps, tmp_path, recipe):
    for workers in (1, 4):
        settings = SMALL | {"train.steps": 6, "batch": 4, "centre": 0, "pool": 1, "workers": workers}
        train(steps, tmp_path / str(workers), recipe, **settings)
    assert described(tmp_path / "1") == described(tmp_path / "4")


def test_a_run_of_some_steps_has_the_whole_schedule_and_resumes_exactly(steps, tmp_path, monkeypatch, caplog):
    rates, step = [], _Run._step
    monkeypatch.setattr(
        _Run, "_step", lambda run, *given: (step(run, *given), rates.append(run.optimizer.param_groups[0]["lr"]))[0]
    )
    train(steps, tmp_path / "epoch", **TINY | {"epochs": 1, "train.steps": 1000})
    assert f"The epochs end after {len(rates)} steps" in caplog.text
    count = 2 * len(rates) + 1
    settings = TINY | {
        "epochs": 50,
        "train.steps": count,
        "validate_every": 9,
        "decay": "linear",
        "warmup": 0,
        "rate": 0.01,
    }
    rates.clear()
    train(steps, tmp_path / "whole", **settings)
    assert rates == pytest.approx([0.01 * (1 - done / count) for done in range(count)])
    assert described(tmp_path / "whole")["training"]["best"].keys() >= {"epoch", "mIoU"}
    assert not (tmp_path / "whole" / "checkpoint.safetensors").exists()

    with pytest.raises(KeyboardInterrupt):
        train(steps, tmp_path / "broken", progress=stop_in_second_epoch, **settings)
    with pytest.raises(TimespotError, match="other settings"):
        train(steps, tmp_path / "broken", **settings | {"train.steps": count + 1})
    train(steps, tmp_path / "broken", **settings)
    assert described(tmp_path / "broken") == described(tmp_path / "whole")


def test_a_schedule_is_described_as_the_released_checkpoints_know_it():
    assert repr(Schedule()) == (
        "Schedule(epochs=30, batch=32, rate=0.0001, weight_decay=0.0, clip=0.0, decay='none', step_epoch=0, "
        "warmup=0.0, mixed_precision=False, validate_every=1, patience=0, protocol='ego4d', select=('mIoU',))"
    )
