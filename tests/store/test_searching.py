"""A search takes no lock, and needs to write nothing."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest
from filelock import BaseFileLock

from support import systems
from support.released import files_in, set_writable
from support.videos import scenes_video
from timespot import Library

SENTENCES = "red", "the wuggle drives off", "a zorblat"


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, encoder):
    """A library with a picture, speech and a note; and its answers."""
    folder = tmp_path_factory.mktemp("indexed")
    (folder / "a.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nthe wuggle drives off\n")
    library = Library(folder / "library")
    library.index(scenes_video(folder / "a.mp4", [("grey", 6), ("red", 4), ("blue", 4)]), encoder=encoder)
    library.add_note("a", "a zorblat", 10, 14)
    expected = answers(library.path)
    assert [round(each[0].start) for each in expected] == [6, 1, 10]
    return library.path, expected


@pytest.fixture
def copy(indexed, tmp_path):
    return shutil.copytree(indexed[0], tmp_path / "library")


def answers(library):
    return list(map(Library(library).search, SENTENCES))


def test_a_search_of_an_indexed_library_writes_nothing(indexed, copy):
    before = files_in(copy)
    assert answers(copy) == indexed[1] and files_in(copy) == before


def test_a_search_goes_on_while_every_database_is_being_written(indexed, copy, monkeypatch):
    shutil.rmtree(copy / "search")
    acquire = BaseFileLock.acquire

    def only_elsewhere(lock, *arguments, **options):
        assert not lock.lock_file.startswith(str(copy))
        return acquire(lock, *arguments, **options)

    monkeypatch.setattr(BaseFileLock, "acquire", only_elsewhere)
    with ExitStack() as writing:
        for file in copy.glob("*.sqlite"):
            writing.enter_context(closing(sqlite3.connect(file))).execute("BEGIN IMMEDIATE")
        assert answers(copy) == indexed[1]


def test_a_search_goes_on_at_every_step_of_indexing(indexed, copy, tmp_path):
    new, seen = scenes_video(tmp_path / "new.mp4", [("green", 125)], fps=1), {}
    reader = Library(copy)

    def search(label, done, total):
        seen[label.split()[0]] = reader.search("red")[0].start, reader.search("green")[0].match

    Library(copy).index(new, progress=search)
    assert (seen["Checking"], seen["Taking"], seen["Indexing"]) == ((6, False), (6, False), (6, True))
    assert {start for start, _ in seen.values()} == {6} and reader.search("green")[0].video == str(new)


@systems.needs_read_only_folders
def test_a_read_only_library_is_searched_without_its_indexes_but_not_changed(indexed, copy, tmp_path):
    def timespot(*arguments):
        command = [*systems.AS_ORDINARY_USER, sys.executable, "-m", "timespot", *arguments, "--library", copy]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    shutil.rmtree(copy / "search")
    before = files_in(copy)
    set_writable(copy, False)
    try:
        assert answers(copy) == indexed[1]
        assert json.loads(timespot("search", "red", "--json").stdout)["moments"][0]["start"] == 6
        refused = timespot("index", scenes_video(tmp_path / "new.mp4", [("yellow", 2)]))
        assert refused.returncode == 1 and "readonly" in refused.stderr and "Traceback" not in refused.stderr
        assert files_in(copy) == before
    finally:
        set_writable(copy, True)
