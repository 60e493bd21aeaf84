from unittest import mock

import pytest

from support.steps import write_steps
from support.training import TINY, described, train
from timespot.research.datasets import Query
from timespot.research.training import validation
from timespot.research.training.validation import absent_beside, match_line


def firsts(right_from, count=100):
    return [(number / count, number >= right_from) for number in range(count)]


def test_only_scores_that_proved_mostly_right_are_matches():
    assert match_line(firsts(right_from=60)) == 0.5  # 40 right of the best 50


def test_a_model_that_is_always_right_still_doubts_its_lowest_scores():
    assert match_line(firsts(right_from=0)) == pytest.approx(0.15, abs=0.01)


def test_scores_that_absent_sentences_reach_too_are_no_matches():
    assert match_line(firsts(right_from=0), [0.705] * 100) == 0.71
    assert match_line(firsts(right_from=0, count=10), [0.45] * 10) == 0.5
    assert match_line(firsts(right_from=0, count=10), [0.95] * 10) == 0.7  # too few to ask for more than the usual


def test_a_video_is_asked_only_for_what_none_of_its_labels_says():
    said = {"a": ["I cut the bread", "I pour tea"], "b": ["cutting bread", "I feed the cat"]}
    every = [Query(f"{video}{n}", video, text) for video in said for n, text in enumerate(said[video])]
    assert {(q.video, q.id, q.text) for q in absent_beside(every[:1] * 50, every)} == {("a", "b1", "I feed the cat")}


def test_the_kept_model_has_the_line_that_its_absent_sentences_set(steps, tmp_path):
    half = write_steps(tmp_path, steps.settings["data.sentences"], words=3)
    with mock.patch.object(validation, "match_line", return_value=0.7 / 1.3) as line:
        train(half, tmp_path / "m", **TINY)
    present, absent = line.call_args.args
    assert len(present) == 9 and 0 < len(absent) < 9 and described(tmp_path / "m")["threshold"] == pytest.approx(1 / 3)


def test_a_model_that_is_never_right_gives_no_matches():
    assert match_line(firsts(right_from=100)) > 0.99
