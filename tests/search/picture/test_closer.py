"""`search --closer`: crops, frames between rows, and exact cuts."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import timespot
from support.palette import COLOURS
from support.videos import flat, scenes_video, write_video
from timespot.media.decode.probe import inspect
from timespot.media.decode.shots import cut_near
from timespot.search.picture import closer


@pytest.fixture
def indexed(tmp_path, encoder):
    def index(video):
        library = timespot.Library(tmp_path / "library")
        library.index(video, encoder=encoder)
        return library

    return index


def test_a_thing_at_the_edge_of_the_frame_is_found(tmp_path, indexed):
    """The palette encoder sees only the middle of a wide frame."""
    plain, corner = flat(COLOURS["green"], 192), flat(COLOURS["blue"], 192)
    corner[:20, :70] = COLOURS["red"]
    library = indexed(
        write_video(tmp_path / "a.mp4", [plain] * 9 + [corner] * 4 + [flat(COLOURS["grey"], 192)] * 9, fps=1)
    )
    assert not library.search("red")[0].match
    first = library.search("red", closer=True)[0]
    assert first.match and 9 <= first.start < first.end <= 13


def test_crops_do_not_reorder_an_action_within_one_setting(tmp_path, indexed):
    plain, corner = flat(COLOURS["blue"], 192), flat(COLOURS["blue"], 192)
    corner[:20, :60] = COLOURS["red"]
    library = indexed(write_video(tmp_path / "a.mp4", [plain] * 40 + [corner] * 40, fps=1))
    action = "the person is red"
    plain, looked = ([(m.start, m.end, m.score) for m in library.search(action, closer=each)] for each in (False, True))
    assert np.array(looked) == pytest.approx(np.array(plain), abs=1), "a bound may move to the cut"
    assert [score for *_, score in looked] == [score for *_, score in plain]
    assert library.search("red", closer=True)[0].start > 30 > library.search("red")[0].start


def test_something_between_two_rows_is_found(tmp_path, indexed):
    library = indexed(scenes_video(tmp_path / "a.mp4", [("grey", 7.7), ("red", 0.6), ("grey", 9)], fps=10))
    assert not library.search("red")[0].match
    first = library.search("red", closer=True)[0]
    assert first.match and (first.start, first.end) == pytest.approx((7.7, 8.3), abs=0.05)


def test_bounds_move_to_the_very_frame_of_a_cut(tmp_path, indexed, cli):
    library = indexed(scenes_video(tmp_path / "a.mp4", [("grey", 4.28), ("red", 5.4), ("grey", 5)], fps=25))
    firsts = [
        cli("search", "red", "--library", library.path, "--json", *flag).json["moments"][0]
        for flag in ([], ["--closer"])
    ]
    assert [(first["start"], first["end"]) for first in firsts] == [(4, 10), (4.28, 9.68)]


def test_the_first_frames_of_an_event_are_no_second_moment(tmp_path, indexed):
    library = indexed(scenes_video(tmp_path / "a.mp4", [("grey", 3.6), ("red", 5.8), ("grey", 5)], fps=10))
    assert [(m.start, m.end) for m in library.search("red", closer=True) if m.match] == [(3.6, 9.4)]


def test_a_fade_is_no_cut(tmp_path):
    video = inspect(write_video(tmp_path / "a.mp4", [flat(level) for level in np.arange(0, 250, 15)], fps=10))
    assert cut_near(video, 0.8, 0.6) is None


def test_it_stops_when_its_time_is_up_and_says_so(library, monkeypatch, caplog):
    looked, crops = [], closer.LiveEncoder.crops
    monkeypatch.setattr(closer.LiveEncoder, "crops", lambda own, *rest: looked.append(1) or crops.__get__(own)(*rest))
    monkeypatch.setattr(closer, "monotonic", itertools.count(step=3).__next__)
    with caplog.at_level("INFO", "timespot"):
        assert library.search("red", closer=True, budget=10)[0].start == 6
    assert len(looked) == 2 and "time to look closer at 2 of" in caplog.text


def test_a_video_that_is_not_at_hand_keeps_its_plain_answers(tmp_path, indexed, caplog):
    library = indexed(video := scenes_video(tmp_path / "a.mp4", [("grey", 4), ("red", 5), ("grey", 5)]))
    plain = library.search("red")
    video.unlink()
    assert library.search("red", closer=True) == [replace(moment, missing=True) for moment in plain]
    assert caplog.text.count(f"Not looking closer: {video} is missing") == 1


@pytest.mark.parametrize("budget", ["0", "nan", "1e9"])
def test_a_bad_budget_is_refused(library, cli, budget):
    outcome = cli("search", "red", "--closer", "--budget", budget, "--library", library.path)
    assert outcome.status == 2 and "budget is in seconds" in outcome.err
