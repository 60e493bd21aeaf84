"""`steps`: reading a list, and placing it on footage."""

from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import timespot
from support.rows import library_of, scene_rows
from support.steps import read_lines
from support.videos import scenes_video
from timespot.notes.step_lists import MAX_STEPS, read_steps
from timespot.search.steps import placing
from timespot.store import feature_folder as stored

RECIPE = ["Boil the water", "2 spoons of tea, heaped", "1.5 cups of milk", "Stir"]


def listed(*markers, end="\n"):
    return "".join(f"{marker}{step}{end}" for marker, step in zip(markers, RECIPE, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        listed("", "", "", ""),
        "\ufeff" + listed("1. ", "2. ", "3. ", "4. ", end=" \r\n\r\n"),
        listed("1)", "(2) ", "3 - ", "4:\t", end="\r"),
        listed("1.", "2. ", "3. ", "4."),
        listed("Step 1: ", "STEP 2 ", "step 3. ", "#4 "),
        listed("Step 1\n", "Step 2:\n", "3.\n", "Step 4\n"),
        listed("- ", "* ", "•\t", "- [x] "),
        listed("a) ", "b. ", "(iii) ", "1.2. "),
        listed("1 ", "2 ", "3 ", "4 "),
        listed("1\t", "2\t", "3\t", "4\t"),
        listed("", "2. ", "3. ", "4. "),
        listed("1. ", "", "- ", "4) "),
        "Tea for two\n===========\n" + listed("1. ", "2. ", "3. ", "4. "),
        "# Tea\n" + listed("", "Then:\n", "---\n", ""),
        listed("1. ", "2. ", "3. ", "4. ").replace("the water", "\n   the water"),
        listed("", "", "", "").replace(RECIPE[1], f'"{RECIPE[1]}"'),
    ],
)
def test_a_list_reads_the_same_however_it_is_typed(tmp_path, text):
    (tmp_path / "steps.txt").write_bytes(text.encode())
    assert read_steps(tmp_path / "steps.txt") == RECIPE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('Step,Description\r\n1,Crème brûlée\r\n2,"Stir, then wait"\r\n', "cp1252"),
        ("sep=;\r\n1;Crème brûlée;;\r\n2;Stir, then wait;;\r\n", "utf-8-sig"),
        ("Task\tWho is to do it\r\nCrème brûlée\tthe cook and the cook's mate\r\nStir, then wait\t\r\n", "utf-16"),
        ("Steps\r\nCrème brûlée\r\n\x1b[32mStir, then wait\x1b[0m\r\n", "utf-16-le"),
    ],
)
def test_a_list_from_a_spreadsheet(tmp_path, text, encoding):
    (tmp_path / "steps.csv").write_bytes(text.encode(encoding))
    assert read_steps(tmp_path / "steps.csv") == ["Crème brûlée", "Stir, then wait"]


def test_a_list_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Tea for two"], ["#", "Step"], *enumerate(RECIPE, start=1)):
        book.active.append(row)
    book.save(tmp_path / "steps.xlsx")
    assert read_steps(tmp_path / "steps.xlsx") == RECIPE


@pytest.mark.parametrize(
    "steps",
    [["1 egg, beaten", "3 onions"], ["2-3 minutes of stirring", "10:30 break"], ["A bolt goes in", "I tighten it"]],
)
def test_words_and_amounts_are_not_taken_for_numbering(tmp_path, steps):
    (tmp_path / "steps.txt").write_text("\n".join(steps))
    assert read_steps(tmp_path / "steps.txt") == steps


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n - \n1.\n", "no steps"),
        (b"PK\x03\x04\0\0Stir", "not plain text"),
        (b"{\\rtf1 Stir}", "plain text"),
        (b"Stir\n" * (MAX_STEPS + 1), "more than 500"),
        (b"Stir\n" + b"x" * 2001, "Step 2: .* limit"),
        (b"x" * 2**21, "over 1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "steps.txt").write_bytes(content)
    with pytest.raises(timespot.TimespotError, match=f"steps.txt.*{message}"):
        read_steps(tmp_path / "steps.txt")


@given(st.text(' \t\n1209.):-*#"[]xiStep•é', max_size=40))
def test_any_text_gives_steps_or_an_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(text, encoding="utf-8")
    try:
        assert all(step and step == step.strip() for step in read_steps(path))
    except timespot.TimespotError as error:
        assert "any.txt" in str(error)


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


def test_a_step_that_was_not_done_is_skipped(cooked):
    found = cooked.steps("a", [*COLOURS[:2], "yellow", *COLOURS[2:]])
    skipped = found.pop(2)
    assert (skipped.start, skipped.end, skipped.match) == (None, None, False) and skipped.score < 0.5
    assert times(found) == pytest.approx(np.array(TRUE), abs=0.3)


def test_a_misplaced_step_does_not_drag_the_rest(cooked):
    misplaced, *others = cooked.steps("a", ["blue", *COLOURS[:3]])
    assert misplaced.start is None and times(others) == pytest.approx(np.array(TRUE[:3]), abs=0.3)


def test_a_list_about_other_footage_matches_nowhere(cooked):
    assert not any(step.match for step in cooked.steps("a", ["yellow", "a penguin", "a hammer"]))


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
    table = cli("steps", video, listing, "--encoder", encoder, "--plot", tmp_path / "p.png", *where).out.splitlines()
    assert table[3].split() == ["3", "skipped", "$yellow$?"]
    assert table[4].split() == ["4", "0:07.0", "0:25.0", "0:29.0", "0:04.0", "yes", "red"]
    assert (np.array(Image.open(tmp_path / "p.png").convert("RGB")) == (0x25, 0x63, 0xEB)).all(2).sum() > 5000
    video.unlink()
    result = cli("steps", "a", listing, "--json", *where).json
    assert result["video"] == str(video) and list(result["steps"][0]) == ["text", "start", "end", "score", "match"]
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
