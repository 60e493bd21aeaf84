import pytest

from timespot.search.zero_shot.things import name_in, things_in


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("cup", "cup"),
        ("A red car.", "red car"),
        ("dining table", "dining table"),
        ("a cutting board", "cutting board"),
        ("cutting onions", None),
        ("open door", None),
        ("people dancing", None),
        ("I stir", None),
        ("a cup on a table", None),
        ("我把剪刀放在桌子上", None),
    ],
)
def test_a_name_is_told_from_an_action(sentence, name):
    assert name_in(sentence) == name


@pytest.mark.parametrize(
    ("sentence", "things"),
    [
        ("I spread the peanut butter on the bread", ["peanut butter", "bread"]),
        ("a man in a black jacket stands at the table", ["black jacket stands", "table"]),
        ("a dog running after a ball", ["dog", "ball"]),
        ("person opens refrigerator.", ["refrigerator"]),
        ("a person", []),
        ("", []),
    ],
)
def test_the_things_that_a_sentence_names(sentence, things):
    assert things_in(sentence) == things
