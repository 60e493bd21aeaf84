import pytest

from timespot.research.training.validation import match_line


def firsts(right_from, count=100):
    return [(number / count, number >= right_from) for number in range(count)]


def test_only_scores_that_proved_mostly_right_are_matches():
    assert match_line(firsts(right_from=60)) == 0.5  # 40 right of the best 50


def test_a_model_that_is_always_right_still_doubts_its_lowest_scores():
    assert match_line(firsts(right_from=0)) == pytest.approx(0.15, abs=0.01)


def test_a_model_that_is_never_right_gives_no_matches():
    assert match_line(firsts(right_from=100)) > 0.99
