"""Libraries of 0.1.0 and 0.2.0 are upgraded when they are opened."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support import systems
from support.killing import run
from support.released import copy_of, files_in, set_writable
from timespot import Library, TimespotError
from timespot.store.folder import LibraryFolder

OLD_INDEXES = "0123456789abcdef/a.npz", "0123456789abcdef/vectors.sqlite", "speech-words-2.sqlite", "meanings-a.npz"


@pytest.fixture(params=["1", "0.2.0"])
def old(request, tmp_path, encoder):
    """With search indexes, and a model in it where the viewer puts those that it has taught."""
    stored = copy_of(request.param, tmp_path, encoder)
    shutil.copytree(stored / ("spotter" if request.param == "1" else "taught"), stored / "library/models/taught")
    for name in OLD_INDEXES:
        (file := stored / "library/search" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"old")
    return stored / "library"


def versions(library):
    with closing(sqlite3.connect(library / "catalogue.sqlite")) as connection:
        (catalogue,) = connection.execute("PRAGMA user_version").fetchone()
    return json.loads((library / "library.json").read_text())["format_version"], catalogue


def contents(library):
    folder = LibraryFolder(library)
    return folder.catalogue.every_place(), folder.notes.all(), folder.collections.all(), folder.settings, folder.encoder


def test_only_the_versions_change_and_the_old_indexes_go(old):
    before = files_in(old)
    assert versions(old) == (1, 1)
    Library(old)
    after = files_in(old)
    assert versions(old) == (2, 2) and before.keys() - after.keys() == {f"search/{name}" for name in OLD_INDEXES}
    changed = {name for name in after if after[name] != before.get(name)}
    assert changed == {"library.json", "catalogue.sqlite", "backups/before-format-2.zip"}
    Library(old)
    assert files_in(old) == after


def test_the_backup_that_is_taken_first_holds_all_the_work(old, tmp_path):
    library, restored = Library(old), Library(tmp_path / "restored")
    restored.restore(old / "backups" / "before-format-2.zip")
    assert [(n.text, n.start, n.end) for n in restored.notes()] == [(n.text, n.start, n.end) for n in library.notes()]
    assert (restored.collections.all(), restored.folders()) == (library.collections.all(), library.folders())
    assert files_in(restored.path / "models").keys() == files_in(old / "models").keys()


def test_an_upgraded_library_is_added_to_and_forgets(old, footage):
    library = Library(old)
    notes, count = library.notes(), len(library.videos())
    assert len(library.index(footage / "später", channels="picture").done) == 1
    assert library.search("green", video=footage / "später")[0].match and len(library.videos()) == count + 1
    library.forget(missing=True)
    assert len(library.videos()) == 1 and [note.text for note in library.notes()] == [note.text for note in notes]


def test_a_kill_at_any_point_is_made_good_by_the_next_opening(old, tmp_path):
    status, writes, printed = run(["list", "--library", whole := shutil.copytree(old, tmp_path / "whole")])
    assert status == 0, printed
    seen = set()
    for point in range(1, writes + 1):
        copy = shutil.copytree(old, tmp_path / str(point))
        assert run(["list", "--library", copy], kill_at=point)[0] == systems.KILLED
        seen.add(left := versions(copy))
        assert contents(copy) == contents(whole) and versions(copy) == (2, 2)
        assert not list(copy.glob("search/*"))
        if left == (2, 2):
            break
    assert seen == {(1, 1), (2, 1), (2, 2)}


def test_several_may_open_it_at_once(old):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(contents, [old] * 4)
    assert others == [first] * 3 and first[1] and versions(old) == (2, 2)


@systems.needs_read_only_folders
def test_a_read_only_one_is_searched_as_it_is(old, tmp_path):
    writable, before = Library(shutil.copytree(old, tmp_path / "copy")), files_in(old)
    set_writable(old, False)
    try:
        assert contents(old) == contents(writable.path)
        for sentence in "blue", "a café", "Zoë brings the batch":
            assert Library(old).search(sentence) == writable.search(sentence)
        with pytest.raises(TimespotError, match="Make it writable"):
            LibraryFolder(old).catalogue.remove([])
        assert files_in(old) == before
    finally:
        set_writable(old, True)
