"""Anchors, orders and counts where the search is unsure. A stand-in for the pipeline sets each place's score."""

import numpy as np
import pytest

from support.rows import library_of, scene_rows
from timespot.core.grounder import logit
from timespot.core.spans import PICTURE, Span, covered
from timespot.search.pipeline import Pipeline
from timespot.search.question import Candidate


@pytest.fixture(scope="module")
def video(tmp_path_factory, encoder):
    rows = scene_rows([("grey", 10), ("red", 10)] * 10, np.random.default_rng(0))
    return library_of(tmp_path_factory.mktemp("doubts"), encoder, {"a": rows})


@pytest.fixture
def ask(video, monkeypatch):
    """Each keyword is a clause's last word, or `whole`, with the scores of its places by their starts."""

    def ask(sentence, **things):
        def ranked(pipeline, question):
            name = "whole" if " after " in question.sentence else question.sentence.split()[-1]
            scores = things.get(name, {}) if PICTURE in pipeline.sources.retrievers else {}
            return [
                Candidate(entry, Span(start, start + 10), float(logit(np.array(score))), PICTURE)
                for entry, part in question.scope.items()
                for start, score in sorted(scores.items(), key=lambda item: -item[1])
                if covered(Span(start, start + 10), part)
            ]

        monkeypatch.setattr(Pipeline, "ranked", ranked)
        return video.search(sentence)

    return ask


def starts(moments):
    return [moment.start for moment in moments]


def test_several_likely_places_outweigh_the_one_likeliest(ask):
    found = ask("where is the cup after the jar?", cup={60: 0.4, 180: 0.1}, jar={150: 0.35, 40: 0.3, 20: 0.3})
    assert starts(found) == [60, 180] and found.understood.after_moment.start == 40
    assert [moment.score for moment in found] == pytest.approx([0.4, 0.1])


def test_with_an_unsure_anchor_the_whole_sentence_offers_guesses(ask):
    places = {"cup": {60: 0.2}, "whole": {100: 0.9, 61: 0.1}}
    found = ask("where is the cup after the jar?", jar={20: 0.4}, **places)
    assert [(moment.start, moment.match) for moment in found] == [(100, False), (60, False)]
    assert starts(ask("where is the cup after the jar?", jar={20: 0.9}, **places)) == [60]


def test_the_nearest_beyond_an_anchor_leads_a_better_fit(ask):
    assert starts(ask("where is the cup after the jar?", cup={160: 0.95, 60: 0.8}, jar={20: 0.95})) == [60, 160]


@pytest.mark.parametrize(("score", "verdict", "count"), [(0.95, "found", (1, 0)), (0.4, "unsure", (0, 1))])
def test_a_match_beyond_an_unsure_anchor_stays_one_but_is_not_found(ask, score, verdict, count):
    places = {"cup": {60: 0.95}, "jar": {20: score}}
    found = ask("where is the cup after the jar?", **places)
    assert (found.verdict, found[0].match) == (verdict, True)
    assert any("“the jar” was not found for certain" in each for each in found.understood.remarks) == (score < 0.5)
    counted = ask("how many times did I see the cup after the jar?", **places).understood
    assert (counted.count, counted.unsure) == count


def test_what_came_next_is_no_likelier_than_its_anchor(ask):
    found = ask("what did I do after the jar?", jar={20: 0.4, 100: 0.3})
    assert found.verdict == "unsure" and [round(m.end) for m in found] == [40, 120]
    assert 0.4 > found[0].score > found[1].score
    between = ask("what happened between the jar and the cup?", jar={150: 0.45, 20: 0.4}, cup={60: 0.45})
    assert [(m.start, m.end, m.score) for m in between] == [(30, 60, pytest.approx(0.18))]
    assert between.verdict == "unsure" and ask("what did I do after the jar?", jar={20: 0.01}).verdict == "absent"


@pytest.mark.parametrize(
    ("scores", "order", "verdict"),
    [
        ({20: 0.95, 60: 0.9, 100: 0.02}, [60, 20], "found"),
        ({20: 0.95, 100: 0.35}, [20], "unsure"),
        ({20: 0.8, 100: 0.65}, [100, 20], "unsure"),
        ({20: 0.45, 100: 0.25}, [20], "unsure"),
        ({20: 0.4, 100: 0.39}, [100, 20], "unsure"),
    ],
)
def test_the_last_is_found_only_without_a_later_rival(ask, scores, order, verdict):
    found = ask("where did I last see the cup?", cup=scores)
    assert (starts(found), found.verdict) == (order, verdict)
    assert ("An unsure moment is later still: a.mp4 1:40.0." in found.understood.remarks) == (order == [20])


@pytest.mark.parametrize(
    ("scores", "conclusion"),
    [
        ({0: 0.9, 20: 0.9, 40: 0.45, 60: 0.4, 80: 0.35, 100: 0.02}, "2 found, 3 more unsure."),
        ({0: 0.9, 100: 0.02}, "1 found."),
        ({0: 0.45, 20: 0.4}, "Unsure: 0 found, and up to 2 possible."),
        ({0: 0.35, 20: 0.12, 40: 0.05}, "Unsure: 0 found, and up to 2 possible."),
        ({0: 0.02}, "Probably not there."),
    ],
)
def test_a_count_is_a_range(ask, scores, conclusion):
    assert ask("how many times did I see the cup?", cup=scores).understood.conclusion() == conclusion
