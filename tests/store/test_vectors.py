"""The vector index by itself."""

import subprocess
import sys

import numpy as np
import pytest

from timespot.store.catalogue import Entry
from timespot.store.derived import segments, vectors
from timespot.store.derived.vectors import VectorIndex, drop_forgotten

WIDTH = 96
VIDEOS = [Entry(n, f"/{n}.mp4", f"v{n}", 100, 0, 0, True) for n in range(24)]


def keys_of(video):
    """They differ mostly in a few directions, as real ones do."""
    rng = np.random.default_rng(video.id)
    keys = 1 + rng.normal(size=(250 + video.id, WIDTH)) / np.arange(1, WIDTH + 1) ** 0.7
    return np.arange(len(keys)) + 0.5, keys


def agreement(index, videos, rng, stamps=None):
    """The share of the five best keys that are among its first ten."""
    shares, places = [], [(video.id, time) for video in videos for time in keys_of(video)[0]]
    keys = np.concatenate([keys_of(video)[1] for video in videos])
    for query in rng.normal(size=(40, WIDTH)):
        found = [(place.video.id, place.time) for place in index.nearest(videos, stamps or {}, query, 10)]
        assert {number for number, _ in found} <= {video.id for video in videos}
        shares.append(len(set(found) & {places[number] for number in np.argsort(-keys @ query)[:5]}) / 5)
    return np.mean(shares)


def stored_but(*gone):
    return lambda: {video.fingerprint for video in VIDEOS} - set(gone)


def index_in(folder, keys=keys_of):
    return VectorIndex(folder, keys, stored_but())


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def has_trace(folder, video):
    levels = segments.quantised(*keys_of(video))["levels"][7].tobytes()
    return any(levels in content for content in files_in(folder).values())


@pytest.fixture(autouse=True)
def _small_segments(monkeypatch):
    monkeypatch.setattr(vectors, "EFFORT", vectors.Effort(fewest=20, segment=2000, worth_keeping=600))


@pytest.mark.parametrize("faiss", ["here", "in a child", "as for macOS 14"])
def test_it_follows_additions_removals_and_scopes_and_computes_keys_once(tmp_path, rng, monkeypatch, faiss):
    monkeypatch.setattr(segments, "IN_CHILD", faiss == "in a child")
    if faiss == "as for macOS 14":
        monkeypatch.setattr(segments, "_SELECTS_SINCE", (99,))
    made = []
    index = index_in(tmp_path, lambda video: made.append(video.id) or keys_of(video))
    assert agreement(index, VIDEOS[:15], rng) > 0.9 and agreement(index, VIDEOS, rng) > 0.9
    assert agreement(index, VIDEOS[1::3], rng) > 0.9 and agreement(index, VIDEOS[5:6], rng) > 0.9
    index.build(VIDEOS, {})
    drop_forgotten(tmp_path, stored_but("v2", "v3", "v11"))
    left = [video for video in VIDEOS if video.id not in (2, 3, 11)]
    assert agreement(index, left, rng) > 0.9 and made == list(range(24))
    assert agreement(index_in(tmp_path, None), left, rng) > 0.9
    assert agreement(index, left, rng, {"v7": "changed"}) > 0.9 and made[24:] == [7]


def test_a_key_unlike_all_others_is_found(tmp_path):
    def with_needle(video):
        times, keys = keys_of(video)
        keys[9, -1] += 2 * (video.id == 20)
        return times, keys

    query, index = np.eye(WIDTH)[-1] + 0.1 * np.eye(WIDTH)[:8].sum(0), index_in(tmp_path, with_needle)
    index.build(VIDEOS, {})
    (place,) = index.nearest(VIDEOS, {}, query, 1)
    assert (place.video.id, place.time) == (20, 9.5)


def test_videos_that_come_one_by_one_make_few_files_and_old_keys_go(tmp_path):
    index = index_in(tmp_path)
    for count in range(1, 25):
        index.build(VIDEOS[:count], {})
    assert len(files_in(tmp_path)) <= 6
    index.build(VIDEOS, {"v4": "changed"})
    held = [version for file in tmp_path.iterdir() for version in segments.Segment(file).versions]
    assert len(held) == 24 and ("v4", "changed") in held


def test_a_search_leaves_many_new_keys_for_the_next_but_not_a_few(tmp_path, rng):
    assert agreement(index_in(tmp_path), VIDEOS[:2], rng) > 0.9 and not files_in(tmp_path)
    assert agreement(index_in(tmp_path), VIDEOS[:6], rng) > 0.9
    assert agreement(index_in(tmp_path, None), VIDEOS[:6], rng) > 0.9


def test_a_forgotten_video_leaves_no_trace(tmp_path):
    index_in(tmp_path).build(VIDEOS[:3], {})
    assert has_trace(tmp_path, VIDEOS[1])
    drop_forgotten(tmp_path, stored_but("v1"))
    assert not has_trace(tmp_path, VIDEOS[1]) and has_trace(tmp_path, VIDEOS[2])


def test_a_video_that_is_forgotten_while_a_search_saves_its_keys_does_not_come_back(tmp_path, rng, monkeypatch):
    gone, write = [], segments.write_rows

    def forget_and_write(*arguments):
        gone.append("v1")
        drop_forgotten(tmp_path, stored_but(*gone))
        write(*arguments)

    monkeypatch.setattr(segments, "write_rows", forget_and_write)
    VectorIndex(tmp_path, keys_of, lambda: stored_but(*gone)()).nearest(VIDEOS[:4], {}, np.ones(WIDTH), 5)
    assert gone and not has_trace(tmp_path, VIDEOS[1])


@pytest.mark.parametrize("part", ["versions", "codes", "length", "all"])
def test_a_damaged_segment_is_made_again(tmp_path, rng, part):
    index_in(tmp_path).build(VIDEOS, {})
    for file in list(tmp_path.iterdir()):
        if part in ("length", "all"):
            file.write_bytes(file.read_bytes()[:5000] if part == "length" else b"rubbish")
        else:
            np.lib.format.open_memmap(file, "r+")[part][0, 1] = 77
    before = files_in(tmp_path)
    assert agreement(index_in(tmp_path), VIDEOS, rng) > 0.9
    assert files_in(tmp_path).keys().isdisjoint(before)
    assert agreement(index_in(tmp_path, None), VIDEOS, rng) > 0.9


def test_what_cannot_be_written_is_kept_in_memory(tmp_path, rng, monkeypatch):
    index_in(tmp_path).build(VIDEOS[:12], {})
    before = files_in(tmp_path)
    monkeypatch.setattr(vectors, "is_writable", lambda path: False)
    assert agreement(index_in(tmp_path), VIDEOS, rng) > 0.9 and files_in(tmp_path) == before


APART = """
import pathlib, sys, numpy as np
from timespot.store.derived import segments

segments.IN_CHILD, rows = True, np.eye(96)
segment = segments.Segment.write(pathlib.Path(sys.argv[1]), {("a", ""): segments.quantised(np.arange(96), rows)})
segments._child().kill()
((_, numbers),) = segments.scan({segment: np.array([True])}, rows[[5]].astype(np.float32), 1)
print(numbers.item(), "faiss" in sys.modules)
"""


def test_a_child_keeps_faiss_out_of_the_process_and_is_started_again(tmp_path):
    assert subprocess.check_output([sys.executable, "-c", APART, tmp_path], text=True) == "5 False\n"
