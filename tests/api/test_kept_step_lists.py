"""Lists of steps in the library, and their corrections."""

import pytest

from support.videos import scenes_video
from timespot import Library, ListedStep, PlacedStep, Restored, TimespotError
from timespot.notes.corrections import identified


def places(library, video="day one"):
    (step_list,), content = library.step_lists.all(), library.video(video).content
    placed = next((each.steps for each in step_list.placements if each.content == content), {})
    return {step.text: (placed[step.id].start, placed[step.id].end) for step in step_list.steps if step.id in placed}


@pytest.fixture
def lists(library):
    """With the list "c" placed in day one, and its first step corrected there."""
    lists = library.step_lists
    lists.place(lists.save("Colours", ["red", "blue"], "c"), "day one")
    lists.correct("c", "day one", {lists.named("colours").steps[0].id: PlacedStep(5, 22)})
    return lists


@pytest.mark.parametrize(
    ("edited", "ids"),
    [
        (["pour the milk", "boil water", "stir"], "bac"),
        (["boil some water", "poor the milk", "stir it very well"], "abc"),
        (["boil water", "add sugar", "pour the milk", "stir", "stir"], "a?bc?"),
        (["boil water", "feed the cat", "stir"], "a?c"),
    ],
)
def test_a_step_is_known_when_it_is_moved_or_reworded_but_not_when_replaced(edited, ids):
    found = identified(edited, list(map(ListedStep, "abc", ["boil water", "pour the milk", "stir"])))
    assert "".join(step.id if len(step.id) == 1 else "?" for step in found) == ids
    assert len({step.id for step in found}) == len(edited)


def test_one_list_has_corrections_in_several_videos_which_outlive_its_edits(library, lists):
    red, blue = lists.named("c").steps
    lists.correct("c", "two", {blue.id: PlacedStep(1, 2)})
    for steps in (["blue"], ["red", "blue"], ["red", "Blue."]):
        lists.save("Colours", steps, "c")
    lists.place("c", "day one")
    assert places(library) == {"red": (5, 22), "Blue.": pytest.approx((22, 28), abs=0.2)}
    assert places(library, "two") == {"Blue.": (1, 2)}
    for bad in (PlacedStep(3, 2), PlacedStep(None, 2), PlacedStep(40, 41), PlacedStep(1, float("nan"))):
        with pytest.raises(TimespotError, match="must lie within"):
            lists.correct("c", "day one", {red.id: bad})


def test_a_correction_teaches_the_other_runs_and_is_no_note(library, tmp_path):
    library.index(
        scenes_video(tmp_path / "again.mp4", [("grey", 14), ("red", 4), ("grey", 3), ("blue", 6), ("grey", 5)])
    )
    lists = library.step_lists
    before = lists.place(lists.save("Odd", ["yellow", "green"], "o"), ["again", "day one"])  # words that mislead
    seen, (odd, blue) = lists.named("o").placements, lists.named("o").steps
    lists.correct("o", "day one", {odd.id: PlacedStep(6, 11), blue.id: PlacedStep(20, 28)})
    runs = lists.place("o", "again")
    assert [run.verdict for run in (*before, *runs)] == ["absent", "absent", "found", "found"]
    assert places(library, "again")["yellow"] == pytest.approx((14, 18), abs=0.5)
    assert runs.steps[0].median == pytest.approx(4.5, abs=0.3) and library.notes() == []

    stale = next(each.steps for each in seen if each.video.endswith("again.mp4"))
    lists.correct("o", "again", {odd.id: PlacedStep(28, 30)}, seen=stale)  # only the machine has changed it since
    assert sum(step.out_of_order for run in lists.runs("o") for step in run) == 1
    lists.correct("o", "again", {odd.id: None, blue.id: None})
    assert lists.runs("o").names == ["day one.mp4"]


def test_a_stale_change_is_joined_to_others_or_refused(library, lists):
    seen = lists.named("c")
    (red, blue), before = seen.steps, seen.placements[0].steps
    lists.save("Renamed", seen.steps, "c", seen=seen)
    lists.save("Colours", ["red", "blue", "grey"], "c", seen=seen)
    for change in ({red.id: PlacedStep(4, 9)}, {blue.id: PlacedStep(21, 23)}) * 2:
        lists.correct("c", "day one", change, seen=before)
    with pytest.raises(TimespotError, match="changed meanwhile"):
        lists.correct("c", "day one", {red.id: PlacedStep(1, 9)}, seen=before)
    with pytest.raises(TimespotError, match="changed meanwhile"):
        lists.save("Colours", ["red"], "c", seen=seen)
    assert len(lists.named("Renamed").steps) == 3 and places(library) == {"red": (4, 9), "blue": (21, 23)}


def test_notes_follow_their_steps_except_in_what_was_edited(library, lists):
    red, blue = lists.named("c").steps
    assert [len(lists.accept("c", "day one")) for _ in range(2)] == [2, 0] and len(lists.accepted()) == 1
    first, second = library.notes()
    library.add_note("day one", "my own words", first.start, first.end, replace=first)
    lists.correct("c", "day one", {red.id: PlacedStep(1, 2), blue.id: PlacedStep(None, None)})
    assert not lists.accepted()
    lists.accept("c", "day one")
    assert [(note.text, note.start, note.end) for note in library.notes()] == [("my own words", 1, 2)]
    assert [item.note.id for item in library.trash.all()] == [second.id]


def test_a_list_is_backed_up_follows_its_footage_and_is_forgotten_as_a_collection_is(
    library, lists, footage, encoder, tmp_path
):
    library.forget("day one")
    library.index(footage / "day one.mp4")
    assert places(library) == {"red": (5, 22)}
    lists.accept("c", "day one")
    library.backup(tmp_path / "backup.zip")
    (other := Library(tmp_path / "other")).index(footage, encoder=encoder)
    other.add_note("day one", "has the id that the step's note had", 5, 22)
    assert other.restore(tmp_path / "backup.zip") == Restored(notes=1, step_lists=1)
    other.index(scenes_video(tmp_path / "trimmed.mp4", [("grey", 2), ("red", 20)]))
    other.move_notes("day one", "trimmed", shift=-4)
    assert places(other, "trimmed") == {"red": (1, 18)} and not places(other)
    other.step_lists.correct("c", "trimmed", {lists.named("c").steps[0].id: PlacedStep(2, 18)})
    ((before, after),) = other.step_lists.accept("c", "trimmed")
    assert (before.text, before.start, after.start, len(other.notes())) == ("red", 1, 2, 2)
