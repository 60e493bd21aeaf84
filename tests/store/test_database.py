"""SQLite files, as every part of a library uses them."""

import os
from pathlib import Path, PureWindowsPath

from support import systems
from timespot.store import database
from timespot.store.database import Database
from timespot.store.tracks import version_of

SCHEMA = "CREATE TABLE things (name TEXT)"


def test_a_file_on_a_windows_share_opens(tmp_path):
    assert database._uri(PureWindowsPath(r"\\nas\my cards\v#1")) == "file:////nas/my%20cards/v%231"
    assert database._uri(PureWindowsPath(r"C:\é")) == "file:///C:/%C3%A9"
    things = Database(Path(tmp_path if systems.WINDOWS else f"/{tmp_path}", "50% #1"), SCHEMA)  # as a share begins
    with things.transaction() as connection:
        connection.execute("INSERT INTO things VALUES ('mug')")
    assert Database(tmp_path / "50% #1", SCHEMA).read("SELECT * FROM things") == [("mug",)]


def test_reading_creates_nothing_and_does_not_wait_for_a_large_change(tmp_path):
    things = Database(tmp_path / "things.sqlite", SCHEMA)
    assert things.read("SELECT * FROM things") == [] and not list(tmp_path.iterdir())
    with things.transaction() as connection:
        connection.executemany("INSERT INTO things VALUES (?)", [("x" * 1000,)] * 8000)  # more than SQLite's cache
        assert things.read("SELECT COUNT(*) FROM things") == [(0,)]
    assert things.read("SELECT COUNT(*) FROM things") == [(8000,)]


def test_a_version_stays_only_while_a_file_is_unchanged_and_too_old_to_change_unseen(tmp_path):
    (file := tmp_path / "file").write_text("a")
    assert version_of(file) != version_of(file)
    os.utime(file, (1000, 1000))
    assert (version := version_of(file)) == version_of(file)
    os.utime(file, (1001, 1001))
    assert version_of(file) != version
