"""Scores and verdicts, on footage of plain colours."""

import numpy as np
import pytest

from support.rows import library_of, scene_rows
from timespot.core.grounder import MATCH, sigmoid
from timespot.search.zero_shot.confidence import ACTION, Confidence, Cues

ACTION_IN_RED = "someone is red"


@pytest.fixture
def library(tmp_path, encoder, rng):
    once = [("grey", 40), ("red", 8), ("grey", 40), ("green", 8)]
    often = [("grey", 40), ("red", 8)] * 4
    return library_of(tmp_path, encoder, {"once": scene_rows(once, rng), "often": scene_rows(often, rng)})


def test_an_action_is_found_where_one_place_stands_out_and_unsure_among_its_likes(library):
    assert library.search(ACTION_IN_RED, video="once").verdict == "found"
    among_likes = library.search(ACTION_IN_RED, video="often")
    assert among_likes.verdict == "unsure" and among_likes[0].start % 48 == 40


def test_a_thing_is_a_match_each_time_that_it_is_seen_and_nowhere_else(library):
    found = library.search("red", video="often", top=8)
    assert sorted(moment.start for moment in found if moment.match) == [40, 88, 136, 184]


def test_what_is_not_there_scores_low_and_still_has_best_guesses(library):
    thing, action = (library.search(sentence, top=3) for sentence in ("blue", "someone is blue"))
    assert thing.verdict == "absent" and len(thing) == len(action) == 3 and max(thing[0].score, action[0].score) < 0.3


def test_scores_fall_and_do_not_depend_on_how_many_are_asked_for(library):
    scores = [moment.score for moment in library.search(ACTION_IN_RED, top=9)]
    assert scores == sorted(scores, reverse=True)
    assert library.search(ACTION_IN_RED, top=1)[0].score == scores[0]


def test_a_short_clip_is_no_reason_to_say_that_something_happened():
    def score(fit):
        cues = Cues(fit=fit, things=0, minutes=0.3, lead=-1.5, near=4, distinct=2)
        return sigmoid(Confidence(ACTION, cues, {}, None).of_fits(np.array(fit)))

    assert 0.6 < score(-0.3) < MATCH < score(1.0)
