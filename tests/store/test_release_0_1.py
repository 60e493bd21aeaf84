"""What version 0.1.0 stored goes on opening."""

import json
from copy import deepcopy
from dataclasses import asdict, replace

import numpy as np
import pytest

import timespot
from support.released import copy_of
from support.rows import library_of, scene_rows
from timespot.core.rows import Features
from timespot.core.spans import Span
from timespot.search.picture import retriever as picture


@pytest.fixture
def stored(tmp_path, encoder):
    return copy_of("1", tmp_path, encoder)


def test_a_version_1_library_opens_whole(stored):
    library = timespot.Library(stored / "library")
    assert [(video.path, video.duration) for video in library.videos()] == [("/footage/day one.mp4", 32)]
    assert [(m.start, m.end) for m in library.search("blue") if m.match] == [pytest.approx((20, 28), abs=1)]
    assert [(note.text, note.start, note.end) for note in library.notes()] == [("a café", 6, 11)]


def test_a_moment_is_still_plain_data(stored):
    moment = timespot.Library(stored / "library").search("blue")[0]
    assert json.dumps(vars(moment)) == json.dumps(asdict(moment)) and moment.evidence[0].text == "blue"
    assert {moment} == {deepcopy(moment)} and timespot.Moment(moment.video, 1, 2, 0.5, True).evidence == ()


def test_version_1_features_open_whole(stored):
    library = timespot.Library(stored / "new")
    library.index(stored / "features")
    assert library.search("red") == timespot.Library(stored / "library").search("red")


@pytest.mark.parametrize("method", ["spotter", "climer", "cone", "moment-detr", "vslnet"])
def test_a_version_1_model_answers_as_it_did(stored, method):
    first = timespot.Library(stored / "library").search("red", model=stored / method)[0]
    expected = json.loads((stored / "answers.json").read_text())[method]
    assert [first.start, first.end, first.score] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("method", ["climer", "cone", "vslnet"])
def test_a_trained_model_answers_alike_in_a_large_library(stored, method, monkeypatch, encoder, rng):
    """Each video's two halves are so unlike that no part has the mean of the whole."""
    scenes = {name: [(name, 900), ("red", 6), ("grey", 1500)] for name in ("green", "blue")}
    library = library_of(stored, encoder, {name: scene_rows(each, rng) for name, each in scenes.items()})
    expected = library.search("red", model=stored / method)
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0))
    assert timespot.Library(library.path).search("red", model=stored / method) == expected


def test_a_trained_model_sees_a_part_of_a_video_as_it_sees_the_whole(stored, rng):
    grounder = timespot.load_model(stored / "cone").grounder
    video, part = Features(scene_rows([("green", 50), ("red", 50)], rng), 1, 100), Span(61, 80)
    whole, wanted = grounder.inputs(video), grounder.inputs(replace(video, wanted=part))
    assert np.array_equal(wanted.rows, whole.excerpt(part).rows) and wanted.offset == whole.excerpt(part).offset
    assert not np.allclose(grounder.inputs(video.excerpt(part)).rows[0], wanted.rows[0], atol=0.1)
