import inspect
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pytest

import timespot
from timespot import TimespotError
from timespot.core.arguments import naming_wrong_types


def test_no_argument_of_the_wrong_type_gives_a_bare_exception(library, footage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIMESPOT_LIBRARY", str(library.path))
    video = {"video": footage / "day one.mp4"}
    calls = {
        timespot.Library: {},
        library.index: {},
        library.search: {"sentence": "red"},
        library.search_many: {"sentences": ["red"]},
        library.steps: video | {"steps": ["red"]},
        library.thumbnail: video | {"time": 1},
        library.add_note: video | {"text": "a mug", "start": 1},
        library.import_notes: {"notes": []},
        library.forget: {"paths": "nothing"},
        timespot.cut: video | {"start": 0, "end": "0:00.4", "out": "b.mp4"},
        timespot.probe: video,
        timespot.find: video | {"sentence": "red"},
        timespot.export: {"results": library.search("red"), "out": "a.csv"},
    }
    named = set()
    for function, given in calls.items():
        for name in inspect.signature(function).parameters.keys() - {"options"}:
            for wrong in (object(), [None]):
                try:
                    function(**given | {name: wrong})
                except TimespotError as error:
                    named |= {name} if f"`{name}` should be" in str(error) else set()
    assert named >= {"top", "video", "text", "start", "out", "model", "progress", "size"}


def test_the_message_says_what_would_do_and_a_fault_of_ours_is_not_hidden():
    @naming_wrong_types
    def divide(names: list[Path], top: int | None = None) -> object:
        return names[0] / top

    with pytest.raises(TimespotError, match=r"`top` should be a valid integer, not 2\.5"):
        divide([Path()], 2.5)
    with pytest.raises(TypeError):
        divide([Path()], np.int64(2))


def test_arguments_arrive_as_they_were_given_and_a_wrong_item_is_named():
    @naming_wrong_types
    def first(words: Iterable[str]) -> object:
        return words, next(iter(words)).upper()

    words = iter(["a", "b"])
    assert first(words) == (words, "A")
    assert list(words) == ["b"]
    with pytest.raises(TimespotError, match="`words` should be a valid string, not 7"):
        first([7])
