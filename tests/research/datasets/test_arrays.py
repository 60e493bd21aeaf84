import errno
import os
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from timespot import TimespotError
from timespot.research.datasets import FeatureStore, Query
from timespot.research.datasets.arrays import ArrayStore, Spool

ROWS = np.arange(400, dtype=np.float32).reshape(200, 2)


def write_hdf5(folder, **options):
    with h5py.File(folder / "all.h5", "w") as file:
        file.create_dataset("V", data=ROWS, **options)
    return folder / "all.h5"


def write_link(folder):
    with h5py.File(folder / "links.h5", "w") as file:
        file["V"] = h5py.ExternalLink(write_hdf5(folder).name, "V")
    return folder / "links.h5"


PLAIN = {
    "npy": lambda folder: np.save(folder / "V.npy", ROWS),
    "big-endian npy": lambda folder: np.save(folder / "V.npy", ROWS.astype(">f8")),
    "pt": lambda folder: torch.save(torch.from_numpy(ROWS).half(), folder / "V.pt"),
    "pt of a slice": lambda folder: torch.save(torch.arange(-6.0, 410).view(-1, 2)[3:203], folder / "V.pt"),
    "safetensors": lambda folder: save_file({"a": ROWS[:5], "features": ROWS}, folder / "V.safetensors", {"b": "c"}),
    "hdf5": write_hdf5,
}
SEEKABLE = PLAIN | {
    "npy by columns": lambda folder: np.save(folder / "V.npy", np.asfortranarray(ROWS)),
    "pt of a view": lambda folder: torch.save(torch.from_numpy(ROWS.T.copy()).T, folder / "V.pt"),
    "pt of twins": lambda folder: torch.save(
        {"a": torch.ones(200, 2), "features": torch.tensor(ROWS)}, folder / "V.pt"
    ),
    "one safetensors": lambda folder: save_file({"V": ROWS}, folder / "a.safetensors") or folder / "a.safetensors",
    "compressed hdf5": lambda folder: write_hdf5(folder, chunks=(16, 2), compression="gzip"),
    "linked hdf5": write_link,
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


@pytest.mark.parametrize("kind", PLAIN)
def test_threads_read_plain_rows_without_the_files_library(tmp_path, monkeypatch, kind):
    read = FeatureStore(PLAIN[kind](tmp_path) or tmp_path, 0.5).reader(Query("q", "V", "x"))
    monkeypatch.delattr(ArrayStore, "opened")
    monkeypatch.delattr(h5py.Dataset, "__getitem__")
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(np.concatenate(list(pool.map(read, (slice(n, n + 2) for n in range(0, 200, 2))))), ROWS)


def test_bfloat16_is_read_and_a_file_that_was_cut_short_meanwhile_is_named(tmp_path):
    torch.save(torch.from_numpy(ROWS).bfloat16(), tmp_path / "V.pt")
    read = FeatureStore(tmp_path, 0.5).reader(Query("q", "V", "x"))
    assert np.array_equal(read(slice(5, 9)), ROWS[5:9])
    os.truncate(tmp_path / "V.pt", 100)
    with pytest.raises(TimespotError, match=r"V\.pt is damaged"):
        read(slice(5, 9))


def test_a_spool_gives_back_what_it_was_given_in_memory_and_on_disk(tmp_path, monkeypatch, rng):
    monkeypatch.setattr("timespot.research.datasets.arrays.IN_MEMORY", 300)
    arrays = [rng.normal(size=(9, 3)).astype("f2"), np.empty((0, 0)), rng.normal(size=(4, 50)).T, np.ones((1, 1), "f")]
    kept, places = Spool(tmp_path), []
    for array in arrays:
        places.append(kept.add(array))
        assert all(np.array_equal(kept.read(place), given) for place, given in zip(places, arrays, strict=False))
    assert np.array_equal(kept.read(places[2], slice(7, 11)), arrays[2][7:11])


def test_a_full_disk_names_the_folder_of_the_working_copy(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.SpooledTemporaryFile.write", refuse)
    with pytest.raises(TimespotError, match=f"working copy.*{tmp_path.name}: No space left"):
        Spool(tmp_path).add(np.ones((2, 2)))
