"""`steps`: reading a list, and placing it on footage."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import timespot
from support.rows import library_of, scene_rows
from support.steps import read_lines
from support.videos import scenes_video
from timespot.core.rows import Features
from timespot.search.steps import placing
from timespot.search.steps.confidence import list_belief, order_evidence
from timespot.store import feature_folder as stored

SCENES = [("grey", 3), ("red", 6), ("green", 9), ("grey", 7), ("red", 4), ("blue", 12), ("grey", 3)]
TRUE = [(3, 9), (9, 18), (25, 29), (29, 41)]
COLOURS = ["red", "green", "red", "blue"]


def times(steps):
    return np.array([(step.start, step.end) for step in steps], float)


@pytest.fixture
def cooked(tmp_path, encoder, rng):
    return library_of(tmp_path, encoder, {"a": scene_rows(SCENES, rng)})


def test_order_tells_alike_steps_apart_and_pauses_stay_empty(cooked):
    found = cooked.steps("a", COLOURS)
    assert times(found) == pytest.approx(np.array(TRUE), abs=0.3)
    assert [(step.text, step.match) for step in found] == [(colour, True) for colour in COLOURS]
    assert found.verdict == "found"


def test_a_step_that_was_not_done_is_skipped(cooked):
    found = cooked.steps("a", [*COLOURS[:2], "yellow", *COLOURS[2:]])
    skipped = found.pop(2)
    assert (skipped.start, skipped.end, skipped.match) == (None, None, False) and skipped.score < 0.5
    assert times(found) == pytest.approx(np.array(TRUE), abs=0.3)


def test_a_misplaced_step_does_not_drag_the_rest(cooked):
    listed = [f"{c} {c} {c}" for c in ["blue", *COLOURS[:3]]]  # sentences, not names
    misplaced, *others = cooked.steps("a", listed, in_order=True)
    assert misplaced.start is None and times(others) == pytest.approx(np.array(TRUE[:3]), abs=0.3)
    misplaced, *others = cooked.steps("a", listed)
    assert times([*others, misplaced]) == pytest.approx(np.array(TRUE), abs=0.3)
    assert misplaced.out_of_order and not any(step.out_of_order for step in others)


def test_a_list_about_other_footage_matches_nowhere(cooked):
    found = cooked.steps("a", ["yellow", "a penguin", "a hammer"])
    assert found.verdict == "absent" and not any(step.match for step in found)


def test_the_true_order_is_evidence_and_another_is_evidence_against(rng):
    inside = np.eye(10).repeat(5, axis=1) + rng.normal(0, 0.5, (10, 50))
    assert order_evidence(inside) > 3 > -2 > order_evidence(inside[::-1])
    assert order_evidence(inside[:1]) == 0


def test_an_order_that_a_model_only_expects_is_no_evidence(rng):
    usual, features = np.eye(10).repeat(5, axis=1), Features(np.zeros((50, 0)), 1.0, 50)
    expected = replace(placing.blank_evidence(features, 10), inside=usual, plausible=0.5, is_calibrated=True)
    unseen = replace(expected, seen=rng.normal(size=usual.shape))
    with_one_more = placing.overruled(placing.blank_evidence(features, 11), range(10), unseen)
    assert list_belief(expected) > 0.9 > 0.5 > max(list_belief(unseen), list_belief(with_one_more))
    assert with_one_more.seen.shape == (11, 50)


def test_a_short_procedure_is_found_in_a_long_video(tmp_path, encoder, rng):
    scenes = [("grey", 300), ("red", 5), ("grey", 1695), *SCENES, ("grey", 900), ("blue", 9)]
    found = library_of(tmp_path, encoder, {"long": scene_rows(scenes, rng)}).steps("long", COLOURS)
    assert times(found) == pytest.approx(np.array(TRUE) + 2000, abs=0.3)


def test_joining_rows_to_save_memory_keeps_the_times(cooked, monkeypatch):
    monkeypatch.setattr(placing, "_MOST_CELLS", 4 * 22)
    assert times(cooked.steps("a", COLOURS)) == pytest.approx(np.array(TRUE), abs=1.2)


@pytest.mark.parametrize(("seconds", "steps"), [(1, 1), (1, 5), (3, 40), (30, 1)])
def test_any_number_of_steps_fits_any_video(tmp_path, encoder, rng, seconds, steps):
    found = library_of(tmp_path, encoder, {"v": scene_rows([("red", seconds)], rng)}).steps("v", ["red"] * steps)
    edges = times(step for step in found if step.start is not None).ravel()
    assert len(found) == steps and (len(edges) or steps > seconds) and (np.diff([0, *edges, seconds]) >= 0).all()


def test_the_command_indexes_a_new_file_then_prints_and_draws(cli, tmp_path, encoder):
    video, listing = scenes_video(tmp_path / "a.mp4", SCENES), tmp_path / "steps.txt"
    listing.write_text("1. red\n2. green\n3. $yellow$\x1b\n4. red\n5. blue\n")
    where = "--library", tmp_path / "library"
    outcome = cli("steps", video, listing, "--encoder", encoder, "--plot", tmp_path / "p.png", *where)
    assert outcome.status == 0, outcome.err
    table = outcome.out.splitlines()
    assert table[3].split() == ["3", "skipped", "$yellow$?"]
    assert table[4].split() == ["4", "0:07.0", "0:25.0", "0:29.0", "0:04.0", "yes", "red"]
    assert (np.array(Image.open(tmp_path / "p.png").convert("RGB")) == (0x25, 0x63, 0xEB)).all(2).sum() > 5000
    video.unlink()
    result = cli("steps", "a", listing, "--json", *where).json
    keys = ["text", "start", "end", "score", "match", "judged", "out_of_order", "unusual"]
    assert result["video"] == str(video) and list(result["steps"][0]) == keys
    assert (result["verdict"], table[-1]) == ("found", "The list fits this video.")
    assert [step["start"] for step in result["steps"]] == pytest.approx([3, 9, None, 25, 29], abs=0.1)


def test_a_replaced_video_is_refused(tmp_path, encoder):
    library = timespot.Library(tmp_path / "library")
    library.index(scenes_video(tmp_path / "a.mp4", SCENES), encoder=encoder)
    scenes_video(tmp_path / "a.mp4", [("blue", 4)])
    with pytest.raises(timespot.TimespotError, match="Index it again"):
        library.steps("a", COLOURS)


@pytest.mark.parametrize(("recipe", "epochs"), [("spotter", 12), ("vslnet", 12)])
def test_a_trained_model_places_steps_in_features_of_no_text_space(steps, tmp_path, recipe, epochs):
    stored.start_folder(tmp_path / "features", str(tmp_path), 1.0)
    for file in steps.features.glob("*.npy"):
        rows = np.load(file)
        stored.write_video(
            tmp_path / "features", stored.Extracted(file.stem, f"/v/{file.stem}.mp4", file.stem, len(rows)), rows
        )
    settings = steps.settings | {"epochs": epochs}
    model = timespot.train(recipe, steps.spans, tmp_path / "features", tmp_path / "model", settings=settings)
    library = timespot.Library(tmp_path / "library")
    library.index(tmp_path / "features")
    labels = [row for row in read_lines(steps.spans) if row["video"] == "v15"]
    found = library.steps(Path("v15"), [row["text"] for row in labels], model=model)
    assert times(found) == pytest.approx(np.array([(row["start"], row["end"]) for row in labels]), abs=1.5)
