"""A sentence that denies something never gives that thing first."""

import numpy as np
import pytest

import timespot
from support.rows import library_of, scene_rows
from support.videos import scenes_video
from timespot.core.rows import unit


@pytest.fixture(scope="module")
def mixed(tmp_path_factory, encoder):
    """Red and blue together from 10 to 20, and a fainter red from 30 to 40."""
    rng = np.random.default_rng(0)
    reds = scene_rows([("grey", 10), ("red", 10), ("grey", 10), ("red", 10), ("grey", 10)], rng, noise=0.001)
    others = scene_rows([("grey", 10), ("blue", 10), ("grey", 10), ("green", 10), ("grey", 10)], rng, noise=0.001)
    others[30:40] *= 2
    return library_of(tmp_path_factory.mktemp("mixed"), encoder, {"a": unit(reds + others)})


def spans(moments):
    return [(round(moment.start), round(moment.end)) for moment in moments]


@pytest.mark.parametrize("sentence", ["red without blue", "red with no blue", "red but not blue"])
def test_what_is_denied_is_lowered(mixed, sentence):
    assert spans(mixed.search("red"))[0] == (10, 20)
    found = mixed.search(sentence)
    assert spans(found)[0] == (30, 40) and "lowering" in str(found.understood)
    assert not any(moment.match for moment in found[1:])
    assert spans(mixed.search(sentence, literal=True, order="first"))[0] == (30, 40)


def test_with_nothing_else_named_the_stretches_that_lack_it_are_guesses(mixed):
    found = mixed.search("anything but red", all=True)
    assert sorted(spans(found)) == [(0, 10), (20, 30), (40, 50)] and found.verdict == "unsure"
    assert (mixed.curve("red without blue", "a") == mixed.curve("red", "a")).all()
    assert len(mixed.curve("anything but red", "a")) == 50


def test_words_are_found_as_they_were_said_and_what_was_not_done_is_refused(tmp_path, encoder):
    scenes_video(tmp_path / "1.mp4", [("grey", 4), ("red", 4)])
    (tmp_path / "1.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nHonestly, I don't know.\n")
    library = timespot.Library(tmp_path / "library")
    library.index(tmp_path, encoder=encoder)
    library.add_note("1", "I closed the fridge", 5, 7)
    for sentence in ("honestly I don't know", "when did he say honestly he doesn't know?"):
        assert spans(library.search(sentence))[0] == (1, 3)
    with pytest.raises(timespot.TimespotError, match="what did not happen has no moment"):
        library.search("I didn't close the fridge")
    assert not library.search("I didn't close the fridge", channels="notes")
    library.add_note("1", "I never closed the fridge", 0, 1)
    assert spans(library.search("I never closed the fridge"))[0] == (0, 1)
