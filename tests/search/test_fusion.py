import pytest

from timespot.core.spans import Evidence, Span
from timespot.search.fusion import fuse
from timespot.search.question import Candidate, Question


def fused(sentence, *given):
    """From (channel, start, log-odds), each eight seconds long."""
    candidates = [Candidate("v", Span(at, at + 8), odds, name, (Evidence(name, ""),)) for name, at, odds in given]
    return fuse(Question(sentence, {}, None, None, 5), candidates)


def test_agreement_raises_a_moment_and_one_that_two_channels_propose_comes_once():
    ranked = fused("a mug", ("picture", 0, 3), ("picture", 20, 2), ("speech", 21, 1.5), ("speech", 40, 0.5))
    assert [(each.span.start, each.log_odds) for each in ranked] == [(20, 3.5), (0, 3), (40, 0.5)]
    assert [why.channel for why in ranked[0].evidence] == ["picture", "speech"]


@pytest.mark.parametrize(("other", "log_odds"), [("speech", -1), ("notes", 1)])
def test_neither_a_hopeless_line_nor_the_note_that_taught_it_raises_a_picture(other, log_odds):
    assert fused("a mug", ("picture", 0, 2), (other, 0, log_odds))[0].log_odds == 2


@pytest.mark.parametrize(
    ("sentence", "heard", "first"),
    [("the mug", 1, "picture"), ("when did she mention the mug?", 1, "speech"), ('"the mug"', 1, "speech")],
)
def test_the_channel_that_a_sentence_asks_for_leads(sentence, heard, first):
    assert fused(sentence, ("picture", 0, 2), ("speech", 30, heard))[0].channel == first


@pytest.mark.parametrize("others", [[], [("speech", 30, -1)]])
def test_seeing_a_thing_is_the_best_guess_but_no_proof_that_it_was_spoken_of(others):
    first = fused("when did she mention the mug?", ("picture", 0, 2), *others)[0]
    assert (first.channel, first.log_odds, first.is_match) == ("picture", -0.5, False)
