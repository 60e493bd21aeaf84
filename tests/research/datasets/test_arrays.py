import h5py
import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from timespot.research.datasets import FeatureStore, Query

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
