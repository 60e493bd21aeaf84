import os
import time

import pytest

from support import systems
from support.videos import scenes_video
from timespot import Library
from timespot.index.leftovers import changing
from timespot.store.folder import LibraryFolder


def files_of(library):
    return {path.relative_to(library.path).as_posix() for path in library.path.rglob("*") if path.is_file()}


def make(library, *names):
    for name in names:
        (library.path / name).parent.mkdir(parents=True, exist_ok=True)
        (library.path / name).touch()


def test_what_kills_leave_is_swept_but_nothing_of_the_users(library):
    clean, theirs = files_of(library), {".clip.mp4.0a0a0a0a.part", "search/mine/a.npz", "models/a/.w.0a0a0a0a.part"}
    assert not [name for name in clean if name.endswith(".lock") and not name.endswith("/.lock") and name != ".lock"]
    make(library, ".settings.json.0a0a0a0a.part", "features/.x.npy.0a0a0a0a.part", "unfinished/x.lock", ".run-dead")
    make(library, "tracks/speech/unfinished/x/.0.npy.0a0a0a0a.part", "search/.speech-words.npy.0a0a0a0a.part", *theirs)
    library.index()
    assert files_of(library) == clean | theirs


def test_nothing_is_swept_while_another_run_may_need_it(library):
    make(library, part := "features/.x.npy.0a0a0a0a.part")
    with changing(LibraryFolder(library.path)):
        Library(library.path).index()
        assert part in files_of(library)
    assert part not in files_of(library)


@pytest.mark.skipif(systems.WINDOWS, reason="it renames the folder of an open file")
def test_the_work_on_an_unplugged_card_is_kept(library, tmp_path, encoded):
    path = scenes_video(tmp_path / "card" / "long.mp4", [("yellow", 112), ("grey", 80)], fps=1)

    def unplug(label, done, total):
        if label.startswith("Indexing") and path.exists():
            path.parent.rename(tmp_path / "away")

    assert list(library.index(path, progress=unplug).failed) == [str(path)]
    library.index()
    assert [video.missing for video in library.videos("unfinished")] == [True]
    (tmp_path / "away").rename(path.parent)
    encoded.clear()
    assert library.index().done == [str(path)] and not encoded


def test_the_indexes_of_models_long_unused_are_swept(library):
    days = {"a" * 16: 100, "b" * 16: 110, "c" * 16: 140}
    for name, age in days.items():
        make(library, f"search/{name}/notes.txt")
        os.utime(library.path / "search" / name, (time.time() - age * 86400,) * 2)
    library.index()
    assert {path.name for path in library.path.glob("search/*/")} == {"a" * 16, "b" * 16}
