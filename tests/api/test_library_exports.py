"""Collections and notes as files."""

import csv

import pytest

import timespot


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
