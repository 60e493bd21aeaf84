"""The vector index, and what a search costs."""

from pathlib import Path

import psutil
import pytest

import timespot
from support.large import through_the_index
from support.rows import library_of, scene_rows
from timespot.media.discovery.names import UnclearName, VideoNames
from timespot.models.encoder import text
from timespot.search.picture import retriever as picture


def test_the_vector_index_finds_a_needle_among_far_more_keys_than_it_passes_on(tmp_path, encoder, rng):
    hay = [("grey", 9), ("green", 6), ("red", 5)] * 40
    videos = {f"hay{number}": scene_rows(hay, rng) for number in range(12)}
    library = library_of(tmp_path, encoder, videos | {"needle": scene_rows([*hay, ("blue", 7), *hay], rng)})
    (exact,) = library.search("blue", top=1)
    with through_the_index():
        found = library.search("blue", top=1)
    assert (found[0].start, found[0].end) == (exact.start, exact.end) == (800, 807)
    assert found[0].score == pytest.approx(exact.score, abs=0.02)
    assert Path(found[0].video).stem == "needle"


def test_among_many_videos_one_may_hold_all_the_best_moments(tmp_path, encoder, rng):
    videos = {f"v{n}": scene_rows([("grey", 5), ("green", 5)], rng) for n in range(12)}
    library = library_of(tmp_path, encoder, videos | {"rich": scene_rows([("grey", 9), ("red", 5)] * 3, rng)})
    found = library.search("red", top=3)
    assert found == library.search("red", top=13)[:3] and {Path(moment.video).stem for moment in found} == {"rich"}


def test_searching_many_videos_holds_none_open(tmp_path, encoder, rng):
    library = library_of(tmp_path, encoder, {f"v{n}": scene_rows([("grey", 5), ("red", 5)], rng) for n in range(40)})
    assert len({moment.video for moment in library.search("red", top=40)}) == 40
    process = psutil.Process()
    held = [each.path for each in (*process.open_files(), *process.memory_maps())]
    assert not [path for path in held if path.startswith(str(tmp_path))]


def test_a_sentence_is_embedded_once_for_its_search_and_its_curve(library, footage, tmp_path, monkeypatch):
    embedded, vectors = [], text.Tower.vectors
    monkeypatch.setattr(text.Tower, "vectors", lambda self, keys: embedded.extend(keys) or vectors(self, keys))
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0))
    library.search("where is the red hammer wug?")
    timespot.find(footage / "day one.mp4", "where is the red hammer wug?", library=library, plot=tmp_path / "p.png")
    assert embedded == ["the red hammer wug", "a photo of a red hammer wug."]


NAMES = VideoNames(["/v/day1/A.mp4", "/v/day1/a.mp4", "/v/day10/b.mp4", "/v/day2/b.mp4", "/v/day2/café.1.mov"], "here")


@pytest.mark.parametrize(
    ("name", "beside", "expected"),
    [
        ("A", None, "/v/day1/A.mp4"),
        ("DAY2\\B.MP4", None, "/v/day2/b.mp4"),
        ("cafe\u0301.1", None, "/v/day2/café.1.mov"),
        ("b.mp4", Path("/v/day10"), "/v/day10/b.mp4"),
        ("b", Path("/v/day2"), "/v/day2/b.mp4"),
        ("D:\\day2\\café.1.mp4", Path("/notes"), "/v/day2/café.1.mov"),
    ],
)
def test_a_name_finds_its_video(name, beside, expected):
    assert NAMES.one(name, beside=beside) == expected


def test_a_doubtful_name_is_refused():
    for name, message in (("b", "could be"), ("/elsewhere/a.mp4", "not in here"), ("ay2/b", "not in here")):
        with pytest.raises(UnclearName, match=message):
            NAMES.one(name)


def test_many_hours_of_features_with_no_text_tower_are_indexed_all_the_same(tmp_path, rng, monkeypatch, caplog):
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0))
    library = library_of(tmp_path, str(tmp_path), {name: scene_rows([("red", 5)], rng) for name in "ab"})
    assert len(library.videos()) == 2 and "not ready for zero-shot search" in caplog.text


def test_a_long_moment_keeps_its_whole_length_through_the_vector_index(tmp_path, encoder, rng):
    videos = {"a": scene_rows([("grey", 300), ("red", 110), ("grey", 300)], rng), "b": scene_rows([("grey", 99)], rng)}
    library = library_of(tmp_path, encoder, videos)
    (exact,) = library.search("a red hammer", top=1)
    with through_the_index():
        (found,) = library.search("a red hammer", top=1)
    assert (found.start, found.end) == (exact.start, exact.end) == (300, 410)
