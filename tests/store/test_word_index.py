"""The word index by itself."""

import pytest

from timespot.core.words import Utterance
from timespot.store.derived.words import WordIndex

SAID = {"a": ["good morning", "the wuggle drives off"], "b": ["a zorblat is here"]}
STAMPS = dict.fromkeys(SAID, "1")


def source(content):
    return [Utterance(time, time + 1, text) for time, text in enumerate(SAID[content])], SAID[content]


def found(file, stamps, words, source=source):
    (index := WordIndex(file)).update(stamps, source)
    return set(index.nearest(words, stamps, 5))


@pytest.fixture
def file(tmp_path):
    WordIndex(path := tmp_path / "words.npy").build(STAMPS, source)
    return path


def test_what_was_built_is_not_read_again(file):
    (index := WordIndex(file)).update(STAMPS, pytest.fail)
    assert set(index.nearest("wugle", STAMPS, 5)) == {("a", 1)} and not index.nearest("wuggle", ["b"], 5)
    assert index.lines_from([("a", 1)], 3) == {("a", 1): [Utterance(1, 2, "the wuggle drives off")]}


def test_a_search_follows_the_tracks_and_writes_nothing(file):
    before = file.read_bytes()
    assert found(file, {"a": "2"}, "zorblat", lambda content: source("b")) == {("a", 0)}
    assert file.read_bytes() == before and found(file.with_name("none.npy"), STAMPS, "zorblat") == {("b", 0)}
    assert list(file.parent.iterdir()) == [file]


def test_a_dropped_track_leaves_no_trace(file):
    assert b"wuggl" in file.read_bytes()
    WordIndex(file).build({"b": "1"}, None)
    assert b"uggl" not in file.read_bytes() and found(file, {"b": "1"}, "zorblat", pytest.fail) == {("b", 0)}


def test_a_damaged_file_is_passed_over_and_keeps_no_dropped_track(file):
    file.write_bytes(file.read_bytes().replace(b"morning", b"evening"))
    assert found(file, STAMPS, "morning") == {("a", 0)}
    WordIndex(file).build({"b": "1"}, None)
    assert not file.exists()
