"""Which notes are taken to say what a sentence says, with the models that users get."""

import pytest

from timespot.core.grounder import MATCH_ODDS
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
    "I pour the honey on the bread",
    "did not add salt",
    "Anna signs the contract",
    "I move the pan from the counter to the stove",
    "Ich öffne den Deckel des Glases",
]


@pytest.fixture(scope="module")
def related():
    model = sentence_model()
    wordings = Wordings(NOTED, (model, model.vectors(NOTED)))
    return lambda sentence: wordings.related(sentence, among=NOTED)


@pytest.mark.parametrize(
    ("sentence", "noted"),
    [
        ("shut the jar", "I close the jar"),
        ("when did she take the lid off the jar?", "I open the jar"),
        ("he undoes a bolt", "I loosen the bolt"),
        ("dicing onions", "I chop the onion"),
        ("a puppy grabs a frisbee", "the dog catches the frisbee"),
        ("did I put any honey on the sandwich?", "I pour the honey on the bread"),
        ("when was the agreement signed?", "Anna signs the contract"),
        ("BATCH 4471", "sealing batch 4471"),
    ],
)
def test_a_rewording_names_its_note_and_no_other(related, sentence, noted):
    first, second, *_ = related(sentence)
    assert first.sentence == noted and first.log_odds >= MATCH_ODDS > second.log_odds


@pytest.mark.parametrize("sentence", ["I wash the jar", "I chop the carrot", "sealing batch 4472", "a boat on a lake"])
def test_another_action_thing_or_number_names_no_note(related, sentence):
    assert related(sentence)[0].log_odds < -2


@pytest.mark.parametrize(
    "sentence",
    [
        "did I add salt?",
        "I do not chop the onion",
        "I open the honey",
        "Peter signs the contract",
        "I move the pan from the stove to the counter",
        "Ich schließe den Deckel des Glases",
    ],
)
def test_nearly_the_same_words_that_say_something_else_are_no_match(related, sentence):
    assert related(sentence)[0].log_odds < MATCH_ODDS
