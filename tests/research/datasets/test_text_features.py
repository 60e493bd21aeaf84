import numpy as np
import pytest

from timespot import TimespotError
from timespot.research.datasets.text import TextFeatures


@pytest.mark.parametrize(
    ("before", "asked", "after"),
    [
        (("stored:a", "stored:a"), ("stored:b", None), ("stored:b", "stored:b")),
        (("stored:a", "bert"), ("stored:b", None), ("stored:b", "bert")),
        (("stored:a", None), ("clip", "clip"), ("clip", None)),
        (("bert", "bert"), ("clip", None), ("bert", "bert")),
        (("bert", "bert"), (None, "stored:b"), ("bert", "stored:b")),
    ],
)
def test_only_stored_features_can_be_swapped(before, asked, after):
    assert TextFeatures(*before).swapped(*asked) == TextFeatures(*after)


def test_a_sentence_has_a_token_for_each_word_alone_as_in_a_batch(encoder):
    source = TextFeatures(encoder, encoder)
    (alone,), (_, batched, blank) = source.embed(["a Red wug"]), source.embed(["blue", "a Red wug", ""])
    assert (len(alone.tokens), len(blank.tokens)) == (3, 1)
    assert alone.tokens == pytest.approx(batched.tokens) and alone.vector == pytest.approx(batched.vector)


def test_stored_features_are_found_by_id_and_cannot_read_a_new_sentence(tmp_path):
    np.savez(tmp_path / "qid7", last_hidden_state=np.eye(2), pooler_output=[0, 3])
    source = TextFeatures(f"stored:{tmp_path}", f"stored:{tmp_path}")
    (found,) = source.embed(["x"], ["7"])
    assert found.vector.tolist() == [0, 1] and found.tokens.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(TimespotError, match="no text features for the query '8'"):
        source.embed(["x"], ["8"])
    with pytest.raises(TimespotError, match="cannot read a new sentence"):
        source.embed(["x"])
