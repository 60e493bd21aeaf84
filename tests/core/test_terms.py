"""Which spellings are one term, and which are not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from timespot.core.terms import stem, terms_of


def stems(text):
    return [stem(term) for term in terms_of(text)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("use", "using"),
        ("closed", "Closing"),
        ("two hundred", "200"),
        ("fifteen hundred", "1,500"),
        ("forty-two minutes", "42 minutes"),
        ("the twenty-first", "the 21st"),
        ("後來的醬油", "后来的酱油"),
        ("他看著裏面", "他看着里面"),
        ("in nineteen eighty-four", "in 1984"),
        ("nineteen oh five", "1905"),
        ("two point five million", "2,500,000"),
        ("2 million", "two million"),
        ("zweihundertfünf Euro", "205 Euro"),
        ("vingt-six ans", "26 ans"),
        ("mil quinientos", "1.500"),
        ("١٢٣", "123"),
        ("красной книгой", "красная книга"),
        ("Zoë’s café", "zoe CAFE"),
    ],
)
def test_two_ways_of_writing_a_thing_match(one, other):
    assert stems(one) == stems(other)


@pytest.mark.parametrize(
    ("one", "other"), [("car", "care"), ("plane", "plan"), ("twenty, one", "21"), ("once", "11"), ("19 84", "1984")]
)
def test_different_words_stay_apart(one, other):
    assert stems(one) != stems(other)


@given(st.text(st.characters()))
def test_any_text_has_terms_without_spaces_or_quotation_marks(text):
    assert all(term and not set(term) & set(' "\0') for term in stems(f"{text}醬"))
