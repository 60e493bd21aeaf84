"""The vector index by itself."""

from functools import cache

import numpy as np
import pytest

from timespot.store.catalogue import Entry
from timespot.store.derived import cache as derived
from timespot.store.derived import vectors
from timespot.store.derived.vectors import VectorIndex

WIDTH = 96
VIDEOS = [Entry(n, f"/{n}.mp4", f"v{n}", 100, 0, 0, True) for n in range(24)]


@cache
def keys_of(video):
    """They differ mostly in a few directions, as real ones do."""
    rng = np.random.default_rng(video.id)
    keys = 1 + rng.normal(size=(250 + video.id, WIDTH)) / np.arange(1, WIDTH + 1) ** 0.7
    return np.arange(len(keys)) + 0.5, keys


def agreement(index, videos, rng, stamps=None):
    """The share of the five best keys that are among its first ten."""
    shares, places = [], [(video.id, time) for video in videos for time in keys_of(video)[0]]
    keys = np.concatenate([keys_of(video)[1] for video in videos])
    for query in rng.normal(size=(20, WIDTH)):
        found = [(place.video.id, place.time) for place in index.nearest(videos, stamps or {}, query, 10)]
        assert {number for number, _ in found} <= {video.id for video in videos}
        shares.append(len(set(found) & {places[number] for number in np.argsort(-keys @ query)[:5]}) / 5)
    return np.mean(shares)


def index_in(folder, keys=keys_of, gone=()):
    return VectorIndex(folder, keys, lambda content: content not in gone)


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(autouse=True)
def _short_lists(monkeypatch):
    monkeypatch.setattr(vectors, "_SHORTLIST", 120)


def test_it_follows_additions_changes_and_scopes_and_computes_keys_once(tmp_path, rng):
    made = []
    index = index_in(tmp_path, lambda video: made.append(video.id) or keys_of(video))
    for videos in VIDEOS[:15], VIDEOS, VIDEOS[1::3], VIDEOS[5:6]:
        assert agreement(index, videos, rng) > 0.9
    index.build(VIDEOS, {})
    assert made == list(range(24)) and agreement(index_in(tmp_path, None), VIDEOS, rng) > 0.9
    assert agreement(index, VIDEOS, rng, {"v7": "changed"}) > 0.9 and made[24:] == [7]
    assert len(files_in(tmp_path)) == 24


def test_the_first_sieve_keeps_the_best_keys_of_the_videos_asked_for_on_any_shelf(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(vectors, "_SHELF", 5)
    monkeypatch.setattr(vectors, "_SIEVED", 4)
    index = index_in(tmp_path)
    assert agreement(index, VIDEOS, rng) > 0.9 and agreement(index, VIDEOS[3:18:2], rng) > 0.9


def test_each_query_gets_its_own_keys_best_first_with_their_products(tmp_path, rng):
    queries = rng.normal(size=(2, WIDTH))
    places = index_in(tmp_path).nearest([VIDEOS[0], VIDEOS[0]], {}, queries, 3)
    expected = -np.sort(-queries @ keys_of(VIDEOS[0])[1].T)[:, :3]
    assert [place.product for place in places] == pytest.approx(expected.ravel(), abs=0.2)


def test_a_key_unlike_all_others_is_found(tmp_path):
    def with_needle(video):
        times, keys = map(np.copy, keys_of(video))
        keys[9, -1] += 2 * (video.id == 20)
        return times, keys

    query = np.eye(WIDTH)[-1] + 0.1 * np.eye(WIDTH)[:8].sum(0)
    (place,) = index_in(tmp_path, with_needle).nearest(VIDEOS, {}, query, 1)
    assert (place.video.id, place.time) == (20, 9.5)


def test_a_video_may_have_one_key_or_none(tmp_path):
    index = index_in(tmp_path, lambda video: tuple(part[: video.id] for part in keys_of(video)))
    assert index.nearest(VIDEOS[:1], {}, np.ones(WIDTH), 5) == index.nearest([], {}, np.ones(WIDTH), 5) == []
    assert [place[:2] for place in index.nearest(VIDEOS[:2], {}, np.ones(WIDTH), 5)] == [(VIDEOS[1], 0.5)]


def test_a_video_that_is_forgotten_while_its_keys_are_made_does_not_come_back(tmp_path):
    gone = []
    index = index_in(tmp_path, lambda video: gone.append("v1") or keys_of(video), gone)
    assert index.nearest(VIDEOS[:3], {}, np.ones(WIDTH), 5)
    assert files_in(tmp_path).keys() == {"v0.npy", "v2.npy"}


@pytest.mark.parametrize("damage", [lambda old: old[:5000], lambda old: b"rubbish", None])
def test_a_search_makes_again_what_is_cut_short_or_deleted(tmp_path, rng, damage):
    running = index_in(tmp_path)
    assert agreement(running, VIDEOS[:4], rng) > 0.9
    for index in running, index_in(tmp_path):
        for name, content in files_in(tmp_path).items():
            (tmp_path / name).write_bytes(damage(content)) if damage else (tmp_path / name).unlink()
        assert agreement(index, VIDEOS[:4], rng) > 0.9


def test_building_mends_damage_inside_a_file(tmp_path):
    index_in(tmp_path).build(VIDEOS[:2], {})
    before = files_in(tmp_path)
    (tmp_path / "v1.npy").write_bytes(before["v1.npy"][:3000] + b"!!" + before["v1.npy"][3002:])
    index_in(tmp_path).build(VIDEOS[:2], {})
    assert files_in(tmp_path) == before


def test_what_cannot_be_written_is_kept_in_memory(tmp_path, rng, monkeypatch):
    index_in(tmp_path).build(VIDEOS[:12], {})
    before = files_in(tmp_path)
    monkeypatch.setattr(derived, "is_writable", lambda path: False)
    assert agreement(index_in(tmp_path), VIDEOS, rng) > 0.9 and files_in(tmp_path) == before
