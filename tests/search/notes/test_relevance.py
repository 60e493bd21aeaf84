"""Which notes are taken to say what a sentence says, with the sentence model that users get."""

import pytest

from timespot.models.sentence.meaning import sentence_model
from timespot.search.notes.relevance import Wordings

NOTED = [
    "I open the ketchup",
    "I close the mustard",
    "I open the jar",
    "I close the jar",
    "I tighten the bolt",
    "I loosen the bolt",
    "I chop the onion",
    "the dog catches the frisbee",
    "sealing batch 4471",
]


@pytest.fixture(scope="module")
def related():
    model = sentence_model()
    wordings = Wordings(NOTED, (model, model.meanings(NOTED)))
    return lambda sentence: wordings.related(sentence, among=NOTED)


@pytest.mark.parametrize(
    ("sentence", "noted"),
    [
        ("shut the jar", "I close the jar"),
        ("when did she take the lid off the jar?", "I open the jar"),
        ("he undoes a bolt", "I loosen the bolt"),
        ("dicing onions", "I chop the onion"),
        ("a puppy grabs a frisbee", "the dog catches the frisbee"),
        ("BATCH 4471", "sealing batch 4471"),
    ],
)
def test_a_rewording_names_its_note_and_no_other(related, sentence, noted):
    first, second, *_ = related(sentence)
    assert first.sentence == noted and first.log_odds >= 0 > second.log_odds


@pytest.mark.parametrize("sentence", ["I wash the jar", "I chop the carrot", "sealing batch 4472", "a boat on a lake"])
def test_another_action_thing_or_number_names_no_note(related, sentence):
    assert related(sentence)[0].log_odds < -2
