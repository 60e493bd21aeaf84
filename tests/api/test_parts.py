"""What the viewer can do, as Python calls."""

import csv
import shutil
from pathlib import Path

import pytest

import timespot
from support import systems
from support.serving import eventually
from support.videos import scenes_video
from timespot.api import media


def states(library):
    return {Path(video.path).stem: video.state for video in library.videos("all")}


def test_each_video_has_a_state_and_the_command_lists_them_apart(library, tmp_path, cli):
    library.index(card := scenes_video(tmp_path / "card.mp4", [("yellow", 3)]))
    library.index(scenes_video(card, [("red", 4)]))
    library.index(scenes_video(tmp_path / "quick.mp4", [("blue", 5)]), quick=True)
    library.index(scenes_video(tmp_path / "said.mp4", [("grey", 6)]), channels="speech")
    lengths = {state: [video.duration for video in library.videos(state)] for state in ("unfinished", "words")}
    assert lengths == {"unfinished": [5], "words": [6]}
    assert sorted(video.duration for video in library.videos()) == [4, 32, 35]
    assert [(video.duration, video.missing) for video in library.videos("displaced")] == [(3, True)]
    listed = cli("list", "--library", library.path, "--json").json
    assert {key: len(each) for key, each in listed.items()} == {
        "videos": 3,
        "unfinished": 1,
        "sounds": 1,
        "displaced": 1,
    }
    with pytest.raises(timespot.TimespotError, match="Choose among the states"):
        library.videos("sounds")


def test_an_id_follows_a_move_and_never_means_other_footage(library, tmp_path):
    library.index(old := scenes_video(tmp_path / "old.mp4", [("yellow", 3)]))
    number = library.video("old").id
    library.index(new := old.rename(tmp_path / "new.mp4"))
    assert library.search("yellow", video=number)[0].video == library.add_note(number, "sun", 1).video == str(new)
    library.index(scenes_video(new, [("red", 4)]))
    with pytest.raises(timespot.TimespotError, match="now holds another video"):
        library.search("yellow", video=[number])
    library.forget(number)
    assert not library.videos("displaced") and library.video("new").duration == 4
    for unknown in (number, -1, 2**70):
        with pytest.raises(timespot.TimespotError, match="has no video"):
            library.video(unknown)


def test_forgetting_an_id_drops_its_copies_but_with_missing_none_that_is_there(library, footage, tmp_path):
    library.index(shutil.copy(footage / "day one.mp4", tmp_path / "copy.mp4"))
    number = library.video("copy").id
    assert library.forget(number, missing=True) == []
    assert len(library.forget(number)) == 2 and states(library) == {"two": "ready"}


def test_a_collection_is_filled_from_a_search_and_exported(library, footage, tmp_path):
    trip = library.collections.save("Trip")
    red = library.collections.keep(trip, library.search("red")[0])
    library.collections.keep(trip, library.search("blue")[0], 0)
    (collection,) = timespot.Library(library.path).collections.all()
    assert library.export(collection.moments, tmp_path / "trip.csv", title="Trip") == []
    rows = csv.DictReader((tmp_path / "trip.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [(row["start"], row["query"]) for row in rows] == [("20.0", "Trip"), ("6.0", "Trip")]
    with pytest.raises(timespot.TimespotError, match="is an input"):
        library.export(collection.moments, footage / "später" / "two.mp4", force=True)
    library.collections.discard(trip, red.id)
    assert [moment.start for moment in library.collections.all()[0].moments] == [20]


def test_exported_notes_can_be_imported_and_replace_no_other_file(library, tmp_path):
    notes = [("day one", "the mug", 6, 11), ("two", "the lawn", 13, None)]
    assert [len(library.add_notes(notes)) for _ in range(2)] == [2, 0]
    before = library.revisions()
    library.export_notes(out := tmp_path / "notes.csv")
    library.remove_note(*(note.id for note in library.notes()))
    assert [name for name, mark in library.revisions().items() if mark != before[name]] == ["notes"]
    assert [(note.text, note.start, note.end) for note in library.import_notes(out)] == [note[1:] for note in notes]
    out.write_text("corrected")
    with pytest.raises(timespot.TimespotError, match="force"):
        library.export_notes(out)


def test_the_cache_of_previews_is_bounded_and_a_busy_one_stops_no_other(library, tmp_path, monkeypatch):
    def unlink(path, missing_ok=False):
        raise PermissionError(13, "It is being used by another process")

    systems.move_cache(monkeypatch, tmp_path)
    monkeypatch.setattr(media, "CACHE_BYTES", 1)
    files = [library.media("day one").preview(start, start + 1) for start in range(3)]
    assert [file.exists() for file in files] == [False, False, True]
    monkeypatch.setattr(Path, "unlink", unlink)
    assert timespot.probe(library.media("day one").preview(1, 3)).duration == pytest.approx(2, abs=0.1)


def test_a_program_indexes_in_the_background_and_a_pause_is_remembered(footage, tmp_path, encoder):
    library = timespot.Library(tmp_path)
    library.indexing.add(footage)
    assert library.indexing.status().state == "off"
    library.indexing.pause()
    try:
        library.indexing.start(footage, encoder=encoder)
        assert library.indexing.status().state == timespot.Library(tmp_path).indexing.status().state == "paused"
        library.indexing.resume()
        eventually(lambda: library.indexing.status().state != "working")
        status = library.indexing.status()
    finally:
        library.indexing.stop()
    assert (status.state, [each.progress for each in status.passes]) == ("watching", [1, 1, 1])
    assert states(library) == {"day one": "ready", "two": "ready"}
