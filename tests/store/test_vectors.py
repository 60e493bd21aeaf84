"""The vector index by itself."""

import sqlite3
import subprocess
import sys

import numpy as np
import pytest

from timespot.store import vector_file, vectors
from timespot.store import vector_scan as scanning
from timespot.store.catalogue import Entry
from timespot.store.vector_file import FILE_NAME, VectorFile
from timespot.store.vectors import VectorIndex, remove_videos

WIDTH = 96
VIDEOS = [Entry(n, f"/{n}.mp4", f"v{n}", 100, 0, 0, True) for n in range(24)]


def keys_of(video):
    """They differ mostly in a few directions, as real ones do."""
    rng = np.random.default_rng(video.id)
    keys = 1 + rng.normal(size=(250 + video.id, WIDTH)) / np.arange(1, WIDTH + 1) ** 0.7
    return np.arange(len(keys)) + 0.5, keys


def exact(videos, query, count):
    products = [(key @ query, v.id, time) for v in videos for time, key in zip(*keys_of(v), strict=True)]
    return [found[1:] for found in sorted(products, reverse=True)[:count]]


def agreement(index, videos, rng, stamps=None):
    shares = []
    for query in rng.normal(size=(8, WIDTH)):
        found = [(place.video.id, place.time) for place in index.nearest(videos, stamps or {}, query, 10)]
        assert {number for number, _ in found} <= {video.id for video in videos}
        shares.append(len(set(found) & set(exact(videos, query, 5))) / 5)
    return np.mean(shares)


@pytest.fixture(autouse=True)
def _small_segments(monkeypatch):
    monkeypatch.setattr(vector_file, "_SEGMENT", 2000)
    monkeypatch.setattr(vectors, "EFFORT", vectors.Effort(fewest=20, batch=700))


@pytest.fixture(params=["here", "in a child", "as for macOS 14"])
def _scanner(request, monkeypatch):
    monkeypatch.setattr(scanning, "IN_CHILD", request.param == "in a child")
    scanning.scanner.cache_clear()
    if request.param == "as for macOS 14":
        scanning.scanner().selects = False
    yield
    scanning.scanner.cache_clear()


@pytest.mark.usefixtures("_scanner")
def test_it_follows_additions_removals_and_scopes_and_computes_keys_once(tmp_path, rng):
    made = []
    index = VectorIndex(tmp_path / "a", lambda video: made.append(video.id) or keys_of(video))
    assert agreement(index, VIDEOS[:15], rng) > 0.9 and agreement(index, VIDEOS, rng) > 0.9
    assert agreement(index, VIDEOS[1::3], rng) > 0.9 and agreement(index, VIDEOS[5:6], rng) > 0.9
    remove_videos(tmp_path, ["v2", "v3", "v11"])
    left = [video for video in VIDEOS if video.id not in (2, 3, 11)]
    assert agreement(index, left, rng) > 0.9 and made == list(range(24))
    assert agreement(VectorIndex(tmp_path / "a", None), left, rng) > 0.9
    assert agreement(index, left, rng, {"v7": "changed"}) > 0.9 and made[24:] == [7]


def test_a_key_unlike_all_others_is_found(tmp_path):
    def with_needle(video):
        times, keys = keys_of(video)
        keys[9, -1] += 2 * (video.id == 20)
        return times, keys

    query = np.eye(WIDTH)[-1] + 0.1 * np.eye(WIDTH)[:8].sum(0)
    (place,) = VectorIndex(tmp_path, with_needle).nearest(VIDEOS, {}, query, 1)
    assert (place.video.id, place.time) == (20, 9.5)


def test_a_removed_video_leaves_no_trace(tmp_path):
    VectorIndex(tmp_path / "a", keys_of).build(VIDEOS[:3], {})
    file, key = tmp_path / "a" / FILE_NAME, keys_of(VIDEOS[1])[1][7].astype(np.float32)
    stored = np.rint(key / (np.abs(key).max() / 127)).astype(np.int8).tobytes()
    assert stored in file.read_bytes()
    remove_videos(tmp_path, ["v1"])
    assert stored not in file.read_bytes()


@pytest.mark.parametrize("damage", ["UPDATE segments SET codes = zeroblob(length(codes))", "DELETE FROM keys", None])
def test_a_damaged_index_is_made_again(tmp_path, rng, damage):
    VectorIndex(tmp_path, keys_of).build(VIDEOS, {})
    if damage:
        with sqlite3.connect(tmp_path / FILE_NAME) as connection:
            connection.execute(damage)
        connection.close()
    else:
        (tmp_path / FILE_NAME).write_text("no database" * 99)
    assert agreement(VectorIndex(tmp_path, keys_of), VIDEOS, rng) > 0.9


def test_what_cannot_be_written_is_kept_in_memory(tmp_path, rng, monkeypatch):
    VectorIndex(tmp_path, keys_of).build(VIDEOS[:12], {})
    before, connect = (tmp_path / FILE_NAME).read_bytes(), sqlite3.connect

    def read_only(address, **options):
        return connect(address.partition("?")[0] + "?mode=ro" * address.startswith("file"), **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert agreement(VectorIndex(tmp_path, keys_of), VIDEOS, rng) > 0.9
    assert (tmp_path / FILE_NAME).read_bytes() == before


KILLED = """
import os, pathlib, sys, numpy as np
from timespot.store import vector_scan as scanning
from timespot.store import vector_file

class Fatal:
    def __len__(self):
        os._exit(9)

scanning.IN_CHILD = True
rows = np.ones((60_000, 96), np.float32)  # more than SQLite's cache, so that the file itself is written
videos = [vector_file.Keys("v0", "", rows[:, 0], rows), vector_file.Keys("v99", "", Fatal(), rows[:1])]
scanning.scanner().release([])
print("faiss" in sys.modules, flush=True)
vector_file.VectorFile(pathlib.Path(sys.argv[1])).add(videos)
"""


def test_a_kill_in_the_middle_of_a_change_undoes_it_and_a_child_keeps_faiss_out(tmp_path, rng):
    VectorIndex(tmp_path, keys_of).build(VIDEOS, {})
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path / FILE_NAME], capture_output=True, text=True)
    assert (killed.returncode, killed.stdout) == (9, "False\n") and (tmp_path / f"{FILE_NAME}-journal").exists()
    assert agreement(VectorIndex(tmp_path, None), VIDEOS, rng) > 0.9
    with VectorFile(tmp_path / FILE_NAME).reading() as snapshot:
        assert len(snapshot.videos()) == 24
