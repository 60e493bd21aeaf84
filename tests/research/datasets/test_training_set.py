"""Rough clips; and that training reads only what a batch needs, yet gets what reading everything would give."""

import tracemalloc

import numpy as np
import pytest
import torch

import timespot
from support import layouts
from support.training import narrated
from timespot import TimespotError
from timespot.research.datasets import FeatureStore, Query, arrays, read_annotations
from timespot.research.datasets.arrays import ArrayStore
from timespot.research.training.recipe import load_recipe
from timespot.research.training.start import build


@pytest.mark.parametrize(
    ("rule", "span"), [("halfway", (30, 70)), ("full", (20, 100)), ("fixed", (37, 43)), ("egovlp", (39.5, 40.5))]
)
def test_rough_clips_follow_each_bound_rule(rng, rule, span):
    data = narrated([100, 20, 40], rng)
    assert data.spans(data.examples[1], rng, rule, 6) == (span,)


def test_random_bounds_lie_between_halfway_and_the_neighbour(rng):
    data = narrated([100, 20, 40], rng)
    starts, ends = np.array([data.spans(data.examples[1], rng)[0] for _ in range(300)]).T
    assert (starts.min(), starts.max(), ends.min(), ends.max()) == pytest.approx((20, 30, 70, 100), abs=0.7)


def started(folder, recipe, seek=True, **settings):
    store = FeatureStore(folder / layouts.MAD_VIDEO, 0.2)
    queries = read_annotations(folder / "MAD_train.json").queries
    queries = [Query(q.id, q.video, q.text, q.spans, q.spans[0].centre, duration=q.duration) for q in queries]
    if not seek:
        store.reader = lambda _: None
    settings |= {"sentences": f"stored:{folder / layouts.MAD_TEXT}", "model.width": 16}
    return build(load_recipe(recipe, settings), queries, store, folder, 0, None)


def first_batch(model, data):
    return model.batch(data, model.units(data)[:4], np.random.default_rng(0), 0)


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films") / "mad"
    layouts.write_mad(folder, layouts.Size(seconds=2000), np.random.default_rng(0), width=32)
    return folder


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("cone-mad", {}),
        ("cone-mad", {"multi_scale": True}),
        ("climer-epic", {"hidden": 8, "head_width": 4, "bounds": "fixed"}),
        ("climer-epic", {"hidden": 8, "head_width": 4, "bounds": "fixed", "merging": "none"}),
        ("spotter", {"centre": 0, "pool": 1}),
    ],
)
def test_a_batch_reads_few_rows_and_equals_one_from_whole_videos(films, monkeypatch, recipe, settings):
    expected, (model, data) = (
        first_batch(*started(films, recipe, False, **settings)),
        started(films, recipe, **settings),
    )
    counts, read = [], ArrayStore.read
    monkeypatch.setattr(ArrayStore, "read", lambda *given: counts.append(len(rows := read(*given))) or rows)
    torch.testing.assert_close(first_batch(model, data), expected, equal_nan=True)
    assert 0 < sum(counts) < 10_000 / 3, "a film has 10,000 rows"


@pytest.mark.parametrize("recipe", ["cone-mad", "cone"])
def test_many_parts_are_the_rows_of_each(films, recipe):
    _, data = started(films, recipe, pool=1)
    wanted = [(0, 5, 6), (1, 0, 9000), (2, 7, 4000), (0, 100, 5000), (1, 3, 9)]
    for found, part in zip(data.parts(wanted), wanted, strict=True):
        assert np.array_equal(found, data.rows(*part)) and np.allclose(np.linalg.norm(found, axis=1), 1)


@pytest.mark.parametrize("recipe", ["cone-mad", "cone"])
def test_neither_rows_nor_tokens_stay_in_memory(tmp_path, monkeypatch, rng, recipe):
    """`cone` subtracts each film's mean row, so it reads from a working copy."""
    monkeypatch.setattr(arrays, "IN_MEMORY", 1)
    layouts.write_mad(tmp_path / "mad", layouts.Size((12, 0, 0), seconds=200, sentences=20), rng)
    started(tmp_path / "mad", recipe, pool=1)  # whatever is imported on the way is not counted
    files = set((tmp_path / "mad").iterdir())
    tracemalloc.start()
    model, data = started(tmp_path / "mad", recipe, pool=1)
    for example in data.examples[::10]:
        model.batch(data, [example], rng, 0)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < min(path.stat().st_size for path in files if path.suffix == ".h5") / 4
    del model, data
    assert {path for path in (tmp_path / "mad").iterdir() if path.suffix} == files


def test_videos_of_different_widths_are_refused_before_training(steps, tmp_path):
    for file in steps.features.iterdir():
        np.save(tmp_path / file.name, np.load(file)[:, : 20 if file.stem == "v4" else None])
    with pytest.raises(TimespotError, match="v4 have 20 numbers a row, but those of v0 have 24"):
        timespot.train("cone", steps.spans, tmp_path, tmp_path / "m", stride=1, settings=steps.settings)
