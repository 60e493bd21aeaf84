"""The quick pass, and searches that fill it in."""

import shutil

import numpy as np
import pytest

import timespot
from support.palette import COLOURS
from support.videos import flat, write_video
from timespot.media.decode import keyframes
from timespot.media.decode.probe import inspect
from timespot.search.picture import retriever as picture

SCENES = [("grey", 41), ("red", 9), ("green", 53), ("blue", 7), ("grey", 50), ("yellow", 10), ("green", 30)]


def restless_video(path, scenes, gop=2):
    """A corner changes every second, so that no picture stands in for the next."""
    pictures = []
    for second, colour in enumerate(colour for colour, seconds in scenes for _ in range(seconds)):
        pictures += [flat(COLOURS[colour])] * 2
        pictures[-1][:6, 16:24] = 60 * (second % 3)
    return write_video(path, pictures, fps=2, options={"g": str(gop), "sc_threshold": "0"})


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return restless_video(tmp_path_factory.mktemp("long") / "a.mp4", SCENES)


@pytest.fixture
def video(original, tmp_path):
    return shutil.copy(original, tmp_path / "a.mp4")


def first(library, sentence, **options):
    moment = library.search(sentence, top=1, **options)[0]
    return moment.start, moment.end


def test_no_picture_is_encoded_twice_from_the_quick_pass_through_searches_to_the_end(tmp_path, video, encoder, encoded):
    library = timespot.Library(tmp_path / "library")
    assert library.index(video, encoder=encoder, quick=True).done == [str(video)] and sum(encoded) == 25
    assert (library.videos(), library.videos("words"), len(library.videos("unfinished"))) == ([], [], 1)
    assert library.index(quick=True).unchanged and not list(library.path.glob("features/*"))
    assert first(library, "red", budget=0) != (41, 50) and sum(encoded) == 25
    assert first(library, "red") == (41, 50) and 25 < sum(encoded) < 200
    before = sum(encoded)
    assert first(timespot.Library(library.path), "red") == (41, 50) and sum(encoded) == before
    assert library.index().done and 190 < sum(encoded) <= 200 and len(library.videos()) == 1
    assert not list(library.path.glob("tracks/quick/*.npy")) and not library.search("red").understood.remarks
    timespot.extract(video, tmp_path / "direct", encoder=encoder)
    rows = np.load(next(library.path.glob("features/*.npy")))
    assert rows == pytest.approx(np.load(tmp_path / "direct" / "a.npy"), abs=2e-3)


def test_every_video_is_searchable_before_the_first_is_finished(tmp_path, video, encoder):
    restless_video(tmp_path / "b.mp4", [("grey", 20), ("yellow", 30)])
    library, seen = timespot.Library(tmp_path / "library"), []

    def progress(activity, done, total):
        if activity == "Indexing a.mp4" and not seen:
            seen.append((library.videos(), first(library, "yellow", video="b")))

    library.index(tmp_path, encoder=encoder, progress=progress)
    assert seen == [([], pytest.approx(first(library, "yellow", video="b"), abs=1))] and len(library.videos()) == 2


def test_an_offline_video_answers_from_its_coarse_rows_and_is_forgotten_whole(tmp_path, video, encoder, cli):
    where = "--library", tmp_path / "library"
    assert cli("index", video, "--quick", "--encoder", encoder, *where).out == "1 indexed.\n"
    assert "quick pass only" in cli("list", *where).out and cli("list", "--json", *where).json["videos"] == []
    video.unlink()
    found = cli("search", "blue", "--json", *where)
    assert found.json["moments"][0]["start"] == pytest.approx(103, abs=2) and "only a quick pass" in found.err
    library = timespot.Library(where[1])
    assert library.curve("blue", "a")[106, 1] > 0.5 and library.add_note("a", "the sky", 105)
    with pytest.raises(timespot.TimespotError, match="only a quick pass"):
        library.steps("a", ["red", "blue"])
    library.forget("a")
    assert not [file for file in library.path.rglob("*.npy") if not file.name.startswith("meanings")]


def test_a_budget_stops_the_filling_and_says_so(tmp_path, video, encoder, encoded):
    library = timespot.Library(tmp_path / "library")
    library.index(video, encoder=encoder, quick=True)
    assert "Time ran out" in library.search("red", budget=1e-6).understood.remarks[0] and sum(encoded) <= 50 + 16
    assert "Time ran out" not in library.search("green", budget=0).understood.remarks[0]


def test_coarse_videos_go_through_the_vector_index_and_take_examples(tmp_path, video, encoder, monkeypatch):
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0))
    library = timespot.Library(tmp_path / "library")
    library.index([video, restless_video(tmp_path / "b.mp4", [("grey", 30)])], encoder=encoder, quick=True)
    assert first(library, "blue") == (103, 110)
    assert first(library, "", like="a@42-49") == pytest.approx((41, 50), abs=1)
    library.index()
    assert first(library, "yellow") == (160, 170)


@pytest.mark.parametrize(
    ("gop", "expected"),
    [(2, range(0, 40, 8)), (6, range(0, 40, 9)), (20, [0, 10, 20, 30, 38]), (200, range(0, 40, 8))],
)
def test_the_quick_pass_waits_for_a_keyframe_but_not_for_long(tmp_path, gop, expected):
    video = inspect(restless_video(tmp_path / "a.mp4", [("red", 40)], gop))
    assert keyframes.quick_rows(video, 1.0) == list(expected)
