"""What a name or an id means, and how videos are listed."""

import shutil
from pathlib import Path

import pytest

import timespot
from support.videos import scenes_video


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
