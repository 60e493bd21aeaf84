import errno

import h5py
import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from timespot import TimespotError
from timespot.research.datasets import FeatureStore, Query
from timespot.research.datasets.arrays import Spool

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
