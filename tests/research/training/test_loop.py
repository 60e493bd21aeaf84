import threading

import pytest

from support.training import TINY, described, stop_in_second_epoch, train, weights
from timespot import TimespotError
from timespot.research.training.loop import prefetched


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


def test_batches_are_drawn_ahead_in_order_but_not_without_bound():
    made, third = [], threading.Event()

    def make(number):
        made.append(number)
        if number == 2:
            third.set()
        return 10 // (5 - number)

    batches = prefetched(make, range(100))
    assert next(batches) == 2 and third.wait(60) and len(made) <= 4
    assert [next(batches) for _ in range(4)] == [2, 3, 5, 10]
    with pytest.raises(ZeroDivisionError):
        next(batches)
    assert made == sorted(made) and len(made) < 10
