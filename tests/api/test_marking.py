import pytest
from hypothesis import given
from hypothesis import strategies as st

from timespot.api.marking import marked


@pytest.mark.parametrize(
    ("text", "sentence", "expected"),
    [
        ("Keep the Warranties, and the box.", "the warranty", ["the Warranties,"]),
        ("It is at the CAFÉ by gate twelve", "cafe 12", ["CAFÉ", "twelve"]),
        ("To be or not to be", "not to be", ["To be", "not to be"]),
        ("我把钥匙放在桌上", "钥匙", ["钥匙"]),
        ("It is guaranteed for a year", "the warranty", []),
    ],
)
def test_the_words_that_were_searched_for_are_marked(text, sentence, expected):
    assert [piece.text for piece in marked(text, sentence) if piece.marked] == expected


@given(st.text(), st.text())
def test_marking_loses_no_text(text, sentence):
    assert "".join(piece.text for piece in marked(text, f"{sentence} {text[:5]}")) == text
