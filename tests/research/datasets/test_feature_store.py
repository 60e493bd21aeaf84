import io
import pickle

import h5py
import lmdb
import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from timespot import TimespotError
from timespot.research.datasets import FeatureStore, Query

ROWS = np.arange(40, dtype=np.float32).reshape(20, 2)
QUERY = Query("q", "v", "x", duration=10)


def write_hdf5(folder):
    with h5py.File(folder / "all.h5", "w") as file:
        file["v/c3d_features"] = ROWS
    return folder / "all.h5"


def write_lmdb(folder, value=None):
    content = io.BytesIO()
    np.savez_compressed(content, features=ROWS)
    with lmdb.open(str(folder)) as store, store.begin(write=True) as records:
        records.put(b"v", value or content.getvalue())


WRITERS = {
    "npy": lambda folder: np.save(folder / "v.npy", ROWS),
    "npz": lambda folder: np.savez(folder / "v.npz", features=ROWS),
    "pt": lambda folder: torch.save(torch.from_numpy(ROWS).half(), folder / "v.pt"),
    "safetensors": lambda folder: save_file({"x": ROWS}, folder / "v.safetensors"),
    "hdf5": write_hdf5,
    "lmdb": write_lmdb,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_container_gives_the_same_rows(tmp_path, kind):
    features = FeatureStore(WRITERS[kind](tmp_path) or tmp_path, 0.5).features(QUERY)
    assert np.array_equal(features.rows, ROWS) and features.seconds(3) == 1.5


def test_official_ego4d_rows_are_centred_one_stride_in_and_cut_to_the_clip(tmp_path):
    stride = 16 / 30
    np.save(tmp_path / "V.npy", np.arange(100, dtype=np.float32)[:, None].repeat(1536, 1))
    clip = FeatureStore(tmp_path, stride).features(Query("q", "C", "x", duration=10, source_video="V", source_start=20))
    assert 20 + clip.seconds(5.5) == pytest.approx((clip.rows[5, 0] + 1) * stride)


def test_a_wrong_stride_or_a_nan_names_the_video(tmp_path):
    np.save(tmp_path / "v.npy", np.where(ROWS == 7, np.nan, ROWS))
    with pytest.raises(TimespotError, match=r"v has 20 rows.*0\.5 s"):
        FeatureStore(tmp_path, 1).features(QUERY)
    with pytest.raises(TimespotError, match=r"of v hold NaN.*row 3"):
        FeatureStore(tmp_path, 0.5).features(QUERY)


@pytest.mark.parametrize("kind", ["pt", "npy", "lmdb"])
def test_nothing_is_unpickled(tmp_path, kind):
    marker = tmp_path / "ran"

    class Trap:
        def __reduce__(self):
            return marker.touch, ()

    {
        "pt": lambda: torch.save(Trap(), tmp_path / "v.pt"),
        "npy": lambda: np.save(tmp_path / "v.npy", np.array([Trap()])),
        "lmdb": lambda: write_lmdb(tmp_path, pickle.dumps(Trap())),
    }[kind]()
    with pytest.raises(TimespotError):
        FeatureStore(tmp_path, 0.5).features(QUERY)
    assert not marker.exists()
