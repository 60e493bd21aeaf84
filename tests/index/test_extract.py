"""Folders of features."""

import json
import shutil

from filelock import FileLock

import timespot
from support.clips import clip, hits
from timespot import Library


def test_extract_records_how_and_keeps_the_features_of_other_cards(tmp_path, encoder):
    out = tmp_path / "features"
    for folder, colour in (("day1", "red"), ("day2", "blue"), ("day2", "green")):
        timespot.extract(clip(tmp_path / folder / "C0001.MP4", colour), out, encoder=encoder, precision="fp32")
        shutil.rmtree(tmp_path / folder)
    record = json.loads((out / "C0001.json").read_text())
    assert (record["precision"], record["proxy"]) == ("fp32", None)
    for source, colours in ((out, ("red", "green")), (out / "replaced", ("blue",))):
        library = Library(tmp_path / colours[0])
        library.index(source)
        assert all(len(hits(library, colour)) == 1 for colour in colours)


def test_extract_keeps_apart_names_that_differ_only_in_case(tmp_path, encoder):
    videos = clip(tmp_path / "A.mp4", "red"), clip(tmp_path / "a.mov", "blue")
    timespot.extract(videos, tmp_path / "f", encoder=encoder)
    assert len({path.name.casefold() for path in (tmp_path / "f").glob("*.npy")}) == 2


def test_extract_leaves_a_users_json_of_the_same_name(tmp_path, encoder):
    (tmp_path / "a.json").write_text('{"camera": "left"}')
    for done in (1, 0):
        assert len(timespot.extract(clip(tmp_path / "a.mp4", "red"), tmp_path, encoder=encoder).done) == done
    assert (tmp_path / "a.json").read_text() == '{"camera": "left"}'


def test_a_second_run_waits_for_the_first(tmp_path, encoder, monkeypatch):
    told, first = [], FileLock(tmp_path / "f" / ".lock")
    first.acquire()
    monkeypatch.setattr("timespot.store.tracks.log.warning", lambda _, text: (told.append(text), first.release()))
    assert timespot.extract(clip(tmp_path / "a.mp4", "red"), tmp_path / "f", encoder=encoder).done
    assert told == [f"Another run is extracting into {tmp_path / 'f'}; waiting for it."]
