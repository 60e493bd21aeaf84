import errno

import numpy as np
import pytest

from timespot import TimespotError
from timespot.research.datasets import spool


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
        spool.Spool(tmp_path).add(np.ones((2, 2)))
