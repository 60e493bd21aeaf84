"""Having deleted work back, and erasing it."""

import time

import pytest

from support.videos import scenes_video
from timespot import Evidence, Kept, Library, Origin, PlacedStep, TimespotError
from timespot.store import trash


def work_in(library):
    return library.notes(), library.collections.all(), library.step_lists.all()


@pytest.fixture
def used(library):
    library.add_notes([("day one", "the zygote", 6, 11), ("two", "the lawn", 1, None)])
    library.collections.save("Trip", "c")
    for key, name in zip("abc", ("day one", "day one", "two"), strict=True):
        video, origin = library.video(name), Origin("q", 7, 9, 0.5, [Evidence("speech", f"said in {name}")])
        library.collections.keep("c", Kept(key, video.content, video.path, 7, 9, key, origin))
    (step,) = library.step_lists.named(library.step_lists.save("Steps", ["red"], "s")).steps
    library.step_lists.correct("s", "day one", {step.id: PlacedStep(6, 11)})
    return library


def delete_all(library):
    library.remove_note(*(note.id for note in library.notes()))
    library.collections.discard("c", "b")
    library.collections.delete("c")
    library.step_lists.delete("s")


def test_all_that_is_deleted_comes_back_as_it_was_for_thirty_days(used, monkeypatch):
    before, now = work_in(used), time.time()
    delete_all(used)
    assert work_in(used) == ([], [], [])
    monkeypatch.setattr(trash.time, "time", lambda: now + 29.9 * 86400)
    for item in (later := Library(used.path)).trash.all():
        later.trash.restore(item.id)
    assert work_in(used) == before and not used.trash.all()

    delete_all(used)
    monkeypatch.setattr(trash.time, "time", lambda: now + 60 * 86400)
    with pytest.raises(TimespotError, match="no longer in the trash"):
        used.trash.restore("note/1")
    assert b"zygote" not in (used.path / "trash.sqlite").read_bytes()


def test_forget_erases_what_the_trash_has_of_that_video(used):
    content = used.video("day one").content
    delete_all(used)
    used.forget("day one")
    held = (used.path / "trash.sqlite").read_bytes()
    assert not [word for word in ("zygote", "day one", content) if word.encode() in held]
    assert sorted(item.id for item in used.trash.all()) == ["collection/c", "list/s", "note/2"]
    used.trash.empty()
    assert b"lawn" not in (used.path / "trash.sqlite").read_bytes()


def test_what_is_restored_goes_to_the_copy_that_has_replaced_its_footage(used, tmp_path):
    used.index(old := scenes_video(tmp_path / "old.mp4", [("yellow", 9)]))
    going, _ = used.add_notes([("old", "going", 5, 7), ("old", "staying", 6, None)])
    used.remove_note(going.id)
    old.unlink()
    used.move_notes("old", "two", shift=10)
    used.trash.restore(f"note/{going.id}")
    assert [(note.start, note.missing) for note in used.notes() if note.id == going.id] == [(15, False)]
