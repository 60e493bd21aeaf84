"""Which words count as found in a line."""

import pytest

from timespot.search.words.matching import log_odds, shortfall


@pytest.mark.parametrize(
    ("words", "text", "is_found"),
    [
        ("use", "I am using it", True),
        ("cat", "a cat", True),
        ("747", "a seven forty-seven", True),
        ("eleven thirty", "at 11:30", True),
        ("May 3", "on May third", True),
        ("cubernetes", "about Kubernetes", True),
        ("Häuser", "das Haus ist alt", True),
        ("comer", "estamos comiendo", True),
        ("car", "take care of it", False),
        ("plane", "we have a plan", False),
        ("the plane", "the plan is good", False),
        ("planet", "the plane is late", False),
        ("45", "about 4.5", False),
    ],
)
def test_a_word_is_found_in_its_other_forms_and_not_in_other_words(words, text, is_found):
    odds = log_odds(words, text) - shortfall(words, (), text)
    assert odds >= 1.5 if is_found else odds < 0
