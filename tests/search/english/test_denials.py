"""What sentences deny, with no library."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from timespot.search.english.negation import Denial, denial_in


@pytest.mark.parametrize(
    ("sentence", "wanted", "denied"),
    [
        ("a table without a cup", "a table", ["a cup"]),
        ("A table with no cups or plates on it.", "A table", ["cups", "plates"]),
        ("a table without a cup of tea, a plate and a fork", "a table", ["a cup of tea", "a plate", "a fork"]),
        ("there isn't a cup on the table", "on the table", ["a cup"]),
        ("a table which doesn’t have a cup", "a table", ["a cup"]),
        ("a man not wearing a helmet rides a bike", "a man rides a bike", ["a helmet"]),
        ("a man without a helmet riding a bike", "a man riding a bike", ["a helmet"]),
        ("a street empty of people", "a street", ["people"]),
        ("all the animals except for the dog", "all the animals", ["the dog"]),
        ("dogs but not cats", "dogs", ["cats"]),
        ("a dog, not a cat", "a dog", ["a cat"]),
        ("no one is standing at the table", "at the table", ["a person standing"]),
        ("when is nobody there?", "", ["a person"]),
        ("no cars are driving", "", ["cars are driving"]),
        ("anything but a car", "", ["a car"]),
        ("neither a dog nor a cat", "", ["a dog", "a cat"]),
    ],
)
def test_things(sentence, wanted, denied):
    assert denial_in(sentence) == Denial(wanted, tuple(denied))


@pytest.mark.parametrize(
    ("sentence", "wanted", "denied"),
    [
        ("I didn't close the fridge", "", "close the fridge"),
        ("I never opened the jar", "", "opened the jar"),
        ("when did I forget to lock the door?", "", "lock the door"),
        ("a car that is not white", "a car", "white"),
        ("a man leaves without paying", "a man leaves", "paying"),
        ("nothing on the table", "", "things on the table"),
        ("a table that is never without a cup", "", "a table that is never without a cup"),
    ],
)
def test_actions_and_states(sentence, wanted, denied):
    assert denial_in(sentence) == Denial(wanted, (denied,), of_things=False)


@pytest.mark.parametrize(
    "sentence",
    [
        "a no parking sign",
        "the No. 5 bus",
        "no-bake cake",
        "forget-me-not flowers",
        "a knot in a note",
        "she not only sings but dances",
        "did I lock the door or not?",
        'when did she say "I do not know"?',
    ],
)
def test_words_that_only_look_like_denials(sentence):
    assert denial_in(sentence) == Denial(sentence)


PIECES = """no not never without nobody one nothing isn't there is with and or but , . " a the it on going İ""".split()


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=30).map(" ".join))
def test_any_words_are_read_and_what_is_wanted_denies_nothing(words):
    denial = denial_in(words)
    assert all(denial.denied) and not denial_in(denial.wanted).denied
