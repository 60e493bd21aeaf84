"""What version 0.3.0 stored."""

import json

import pytest

import timespot
from support.released import copy_of


@pytest.fixture
def stored(tmp_path, encoder):
    return copy_of("0.3.0", tmp_path, encoder)


def first(results):
    return results[0].video, results[0].start, results[0].end


def assert_has_the_tracks(library):
    assert first(library.search("green", video="one")) == pytest.approx(("/footage/one.mp4", 20, 26), abs=1)
    assert [(u.start, u.end, u.text) for u in library.transcript("one")] == [(2, 4, "Zoë brings batch 4471")]
    assert first(library.search('"batch 4471"', channels="speech")) == ("/footage/one.mp4", 2, 4)


def assert_has_the_work(library):
    notes = [(note.text, note.start, note.end) for note in library.notes() if note.video == "/footage/one.mp4"]
    assert notes == [("wug", 6, 11), ("zorblat", 14, 20), ("a café", 17, None), ("blick", 20, 26)]
    assert len(library.notes()) == 8
    assert [(m.start, m.end) for m in library.collections.named("Trip").moments] == [(14, 20)]
    morning = library.step_lists.named("Morning")
    assert [step.text for step in morning.steps] == ["red", "blue", "green"]
    (run,) = library.step_lists.runs(morning.id)
    assert (run[0].start, run[0].end) == (5, 12)
    assert (library.path / "models" / "taught" / "model.json").exists()


def test_its_library_opens_whole(stored):
    library = timespot.Library(stored / "library")
    assert_has_the_tracks(library)
    assert_has_the_work(library)
    taught = library.search("wug", video="two", model=library.path / "models" / "taught", channels="picture")
    assert first(taught) == pytest.approx(("/footage/two.mp4", 3, 10), abs=1)
    assert library.folders() == ["/footage"]
    assert [video.path for video in library.videos("unfinished")] == ["/footage/long.mp4"]
    assert first(library.search("yellow", video="long")) == pytest.approx(("/footage/long.mp4", 40, 64), abs=8)


def test_its_trash_is_kept(stored, monkeypatch):
    monkeypatch.setattr("timespot.store.trash.LASTS", float("inf"))
    assert [deleted.note.text for deleted in timespot.Library(stored / "library").trash.all()] == ["a slip"]


def test_its_features_and_its_backup_make_the_library_again(stored):
    library = timespot.Library(stored / "new")
    library.index(stored / "features", channels="picture,speech")
    library.restore(stored / "backup.zip")
    assert_has_the_tracks(library)
    assert_has_the_work(library)


@pytest.mark.parametrize("model", ["spotter", "cone"])
def test_its_models_answer_as_they_did(stored, model):
    found = timespot.Library(stored / "library").search("red", video="two", model=stored / model, channels="picture")[0]
    expected = json.loads((stored / "answers.json").read_text())[model]
    assert [found.start, found.end, found.score] == pytest.approx(expected, abs=0.02)
