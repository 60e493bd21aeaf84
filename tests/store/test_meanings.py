import numpy as np

from timespot.store.derived.meanings import MeaningCache


class Lengths:
    """A sentence model that counts letters."""

    identity = "lengths"

    def __init__(self):
        self.asked = []

    def vectors(self, sentences):
        self.asked += sentences
        lengths = np.array([[len(sentence)] for sentence in sentences])
        return lengths * np.array([1, -1])


def test_only_building_writes_and_it_keeps_just_its_sentences_without_their_words(tmp_path):
    cache = MeaningCache(tmp_path, model := Lengths())
    assert cache.of(["a mug", "the door"])[:, 0].tolist() == [5, 8] and not list(tmp_path.iterdir())
    cache.build(["the door", "a", "a"])
    assert model.asked == ["a mug", "the door", "a"] and b"door" not in next(tmp_path.iterdir()).read_bytes()
    assert MeaningCache(tmp_path, model := Lengths()).of(["a", "a mug"]).tolist() == [[1, -1], [5, -5]]
    assert model.asked == ["a mug"]
    cache.build([])
    assert MeaningCache(tmp_path, model := Lengths()).of(["a"]).any() and model.asked == ["a"]
