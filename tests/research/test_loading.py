"""Training reads only what a batch needs, ahead of time, and gets what reading everything would give."""

import errno
import threading
import tracemalloc

import h5py
import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

import timespot
from support import layouts
from timespot import TimespotError
from timespot.research.datasets import spool
from timespot.research.datasets.annotations import read_annotations
from timespot.research.datasets.arrays import ArrayStore
from timespot.research.datasets.features import FeatureStore
from timespot.research.datasets.query import Query
from timespot.research.training.fit import prefetched
from timespot.research.training.recipe import load_recipe
from timespot.research.training.starting import build

ROWS = np.arange(400, dtype=np.float32).reshape(200, 2)


def write_hdf5(folder, **options):
    with h5py.File(folder / "all.h5", "w") as file:
        file.create_dataset("V", data=ROWS, **options)
    return folder / "all.h5"


SEEKABLE = {
    "npy": lambda folder: np.save(folder / "V.npy", ROWS),
    "pt": lambda folder: torch.save(torch.from_numpy(ROWS).half(), folder / "V.pt"),
    "pt of a view": lambda folder: torch.save(torch.from_numpy(ROWS.T.copy()).T, folder / "V.pt"),
    "safetensors": lambda folder: save_file({"x": ROWS}, folder / "V.safetensors"),
    "hdf5": write_hdf5,
    "compressed hdf5": lambda folder: write_hdf5(folder, chunks=(16, 2), compression="gzip"),
}
PACKED = {
    "npz": lambda folder: np.savez_compressed(folder / "V.npz", features=ROWS),
    "old pt": lambda folder: torch.save(torch.from_numpy(ROWS), folder / "V.pt", _use_new_zipfile_serialization=False),
}


@pytest.mark.parametrize("kind", SEEKABLE | PACKED)
def test_a_part_of_a_clip_is_read_from_its_place_in_the_video(tmp_path, kind):
    store = FeatureStore((SEEKABLE | PACKED)[kind](tmp_path) or tmp_path, 0.5)
    clip = Query("q", "C", "x", duration=30, source_video="V", source_start=20)
    assert np.array_equal(store.features(clip).rows, ROWS[40:100])
    read = store.reader(clip)
    assert read is None if kind in PACKED else np.array_equal(read(slice(5, 9)), ROWS[45:49])


def built(folder, recipe, seek=True, **settings):
    store = FeatureStore(folder / layouts.MAD_VIDEO, 0.2)
    queries = read_annotations(folder / "MAD_train.json").queries
    queries = [Query(q.id, q.video, q.text, q.spans, q.spans[0].centre, duration=q.duration) for q in queries]
    if not seek:
        store.reader = lambda _: None
    settings |= {"sentences": f"stored:{folder / layouts.MAD_TEXT}", "model.width": 16}
    return build(load_recipe(recipe, settings), queries, store, folder, seed=0)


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
    expected, (model, data) = first_batch(*built(films, recipe, False, **settings)), built(films, recipe, **settings)
    counts, read = [], ArrayStore.read
    monkeypatch.setattr(ArrayStore, "read", lambda *given: counts.append(len(rows := read(*given))) or rows)
    torch.testing.assert_close(first_batch(model, data), expected, equal_nan=True)
    assert 0 < sum(counts) < 10_000 / 3, "a film has 10,000 rows"


@pytest.mark.parametrize("recipe", ["cone-mad", "cone"])
def test_neither_rows_nor_tokens_stay_in_memory(tmp_path, monkeypatch, rng, recipe):
    """`cone` subtracts each film's mean row, so it reads from a working copy."""
    monkeypatch.setattr(spool, "IN_MEMORY", 1)
    layouts.write_mad(tmp_path / "mad", layouts.Size((12, 0, 0), seconds=400, sentences=50), rng)
    built(tmp_path / "mad", recipe, pool=1)  # whatever is imported on the way is not counted
    files = set((tmp_path / "mad").iterdir())
    tracemalloc.start()
    model, data = built(tmp_path / "mad", recipe, pool=1)
    for example in data.examples[::10]:
        model.batch(data, [example], rng, 0)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < min(path.stat().st_size for path in files if path.suffix == ".h5") / 4
    del model, data
    assert {path for path in (tmp_path / "mad").iterdir() if path.suffix} == files


def test_a_spool_gives_back_what_it_was_given_in_memory_and_on_disk(tmp_path, monkeypatch, rng):
    monkeypatch.setattr(spool, "IN_MEMORY", 300)
    arrays = [rng.normal(size=(9, 3)).astype("f2"), np.empty((0, 0)), rng.normal(size=(4, 50)).T, np.ones((1, 1), "f")]
    kept, places = spool.Spool(tmp_path), []
    for array in arrays:
        places.append(kept.add(array))
        assert all(np.array_equal(kept.read(place), given) for place, given in zip(places, arrays, strict=False))
    assert np.array_equal(kept.read(places[2], slice(7, 11)), arrays[2][7:11])


def test_a_full_disk_names_the_folder_of_the_working_copy(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.SpooledTemporaryFile.write", refuse)
    with pytest.raises(TimespotError, match=f"working copy.*{tmp_path.name}: No space left"):
        spool.Spool(tmp_path).add(ROWS)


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


def test_videos_of_different_widths_are_refused_before_training(steps, tmp_path):
    for file in steps.features.iterdir():
        np.save(tmp_path / file.name, np.load(file)[:, : 20 if file.stem == "v4" else None])
    with pytest.raises(TimespotError, match="v4 have 20 numbers a row, but those of v0 have 24"):
        timespot.train("cone", steps.spans, tmp_path, tmp_path / "m", stride=1, settings=steps.settings)
