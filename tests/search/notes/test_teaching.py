from pathlib import Path

import numpy as np
import pytest

import timespot
from support.serving import client_of
from support.steps import read_lines, write_lines
from support.videos import scenes_video
from timespot.core.grounder import logit
from timespot.search.picture import retriever as picture
from timespot.store.folder import LibraryFolder


def test_too_few_notes_says_how_many_more(tmp_path, library, cli):
    notes = write_lines(tmp_path / "n.jsonl", [{"video": "two", "text": "wug", "timestamp": t} for t in range(3)])
    outcome = cli("teach", notes, "--library", library.path, "--out", tmp_path / "m")
    assert outcome.status == 1 and "at least 8 notes and has 3: add 5 more" in outcome.err


def test_teaching_adds_words_and_leaves_the_rest_as_it_was(tmp_path, library, footage):
    names = {"red": "zorblat", "blue": "quux", "yellow": "blicket"}
    order = [*names] * 4
    library.index(scenes_video(tmp_path / "lesson.mp4", [scene for c in order for scene in (("grey", 3), (c, 6))]))
    notes = [
        {"video": "lesson", "text": f"the {names[c]} is a person", "timestamp": 9 * n + 6} for n, c in enumerate(order)
    ]
    lesson = timespot.teach(write_lines(tmp_path / "n.jsonl", notes), tmp_path / "m", library=library)
    assert lesson.taught > lesson.zero_shot and (lesson.notes, lesson.held_back) == (12, 3)
    first = library.search("quux", video=footage, model=tmp_path / "m")[0]
    assert first.match and (first.start, first.end) == pytest.approx((20, 28), abs=1.5)
    assert library.search("green", model=lesson.model) == library.search("green")
    mixed = library.steps("day one", ["zorblat", "grey", "quux"], model=lesson.model)
    assert [step.match for step in mixed] == [True] * 3
    assert [step.start for step in mixed] == pytest.approx([6, 11, 20], abs=1.5)


def lessons(library, folder, count, *, disagreeing=False):
    """Videos that show three things in different orders, and a note on each showing."""
    names, rng, notes = {"red": "zorblat", "blue": "quux", "yellow": "blicket"}, np.random.default_rng(0), []
    for number in range(count):
        order = rng.permutation(list(names)).tolist()
        scenes = [scene for colour in order for scene in (("grey", 4), (colour, 6))]
        library.index(scenes_video(folder / f"lesson {number}.mp4", [*scenes, ("grey", 3 + number)]))
        for place, colour in enumerate(order):
            name = [*names.values()][([*names].index(colour) + number * disagreeing) % 3]
            notes.append({"video": f"lesson {number}", "text": name, "start": 10 * place + 7})
    return notes


def test_the_verdict_is_on_whole_videos_and_the_model_works_in_another_library(tmp_path, library, footage, encoder):
    lesson = timespot.teach(lessons(library, tmp_path, 3), tmp_path / "m", library=library)
    assert (lesson.held_back, lesson.whole_videos) == (9, True) and "The notes help." in lesson.summary
    assert lesson.taught > 80 and lesson.zero_shot < 40 and not library.notes()
    other = timespot.Library(tmp_path / "other")
    other.index(footage, encoder=encoder)
    first = other.search("where is the quux?", model=tmp_path / "m")[0]
    assert first.match and (first.start, first.end) == pytest.approx((20, 28), abs=1)
    other.add_note("two", "the wuggle", 12, 24)
    assert other.search("wuggle", model=tmp_path / "m")[0].match, "a later note counts beside the model's"


def test_the_verdict_does_not_praise_notes_that_disagree(tmp_path, library):
    lesson = timespot.teach(lessons(library, tmp_path, 3, disagreeing=True), tmp_path / "m", library=library)
    assert lesson.held_back == 9 and "The notes help." not in lesson.summary


def test_the_verdict_counts_a_repeated_sentence_once(tmp_path, library):
    notes = [{"video": "two", "text": "the wuggle", "start": 12 + n / 4} for n in range(40)]
    lesson = timespot.teach(notes, tmp_path / "m", library=library)
    assert lesson.held_back == 1 and "too little to judge" in lesson.summary


def test_the_verdict_says_when_nothing_held_back_is_like_the_rest(tmp_path, library):
    texts = "paint a fence|feed a cat|sign a form|read a map|ring a bell|fly a kite|bake a cake|row a boat".split("|")
    notes = [{"video": "two", "text": text, "start": 4 * n + 1} for n, text in enumerate(texts)]
    lesson = timespot.teach(notes, tmp_path / "m", library=library)
    assert lesson.held_back == 0 and "too little to judge" in lesson.summary


@pytest.mark.parametrize("recipe", ["spotter", "climer", "cone", "moment-detr", "vslnet"])
def test_every_trained_method_works_in_find_search_and_serve(tmp_path, library, footage, encoder, recipe, monkeypatch):
    timespot.extract(footage, tmp_path / "f", encoder=encoder)
    spans = [
        ("day one", "red", 6, 11),
        ("day one", "blue", 20, 28),
        ("day one", "grey", 11, 20),
        ("two", "green", 12, 24),
    ]
    rows = [
        {"video": v, "text": t, "start": a, "end": b, "split": "val" if v == "two" else "train"} for v, t, a, b in spans
    ]
    model = timespot.train(
        recipe, write_lines(tmp_path / "a.jsonl", rows), tmp_path / "f", tmp_path / "m", settings={"epochs": 1}
    )
    video = footage / "day one.mp4"
    found = timespot.find(video, "red", model=tmp_path / "m", library=library, plot=tmp_path / "p.png")
    assert found == library.search("red", video=video, model=model)
    assert all(0 <= m.start <= m.end <= 32 and 0 <= m.score <= 1 for m in found)
    exact = library.search("red", model=model)
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0))
    assert library.search("red", model=model)[0] == exact[0]
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0, spare_stretches=0, keys_per_stretch=1))
    if recipe == "spotter":  # its own keys: their product with the query is its curve, pooled and summed over networks
        _, keys = model.grounder.keys(
            LibraryFolder(library.path).pictures.features(LibraryFolder(library.path).videos.named(video))
        )
        products = keys @ model.grounder.query_vector(*model.grounder.text.embed(["red"]))
        pooled = logit(library.curve("red", video, model=model)[:, 1]).reshape(-1, 4).mean(1)
        assert np.corrcoef(products, pooled)[0, 1] > 0.999
    else:  # it sees only the video that zero-shot picks
        for colour, name in (("red", "day one.mp4"), ("blue", "day one.mp4"), ("green", "two.mp4")):
            assert {Path(m.video).name for m in library.search(colour, model=model, top=1)} == {name}
    monkeypatch.undo()
    client = client_of(library, model=str(tmp_path / "m"))
    assert client.post("/api/search", json={"q": "red"}).json()["moments"][0]["start"] == exact[0].start
    assert np.max(client.get("/api/videos/1/curve?q=red").json()["scores"]) <= 1
    timespot.predict(model, tmp_path / "a.jsonl", tmp_path / "p.jsonl", videos=footage)
    assert read_lines(tmp_path / "p.jsonl")[0]["moments"][0][:2] == [found[0].start, found[0].end]
