"""A note teaches as soon as it is saved. The test encoder knows colours only, so every other word is a private one."""

import os
from pathlib import Path

import numpy as np
import pytest

import timespot
from support.large import through_the_index
from support.videos import scenes_video
from timespot import TimespotError
from timespot.core.spans import LikeNote
from timespot.models.sentence.meaning import SentenceModel


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """Red at 17 to 22 and blue at 3 to 11, unlike in "day one"."""
    scenes = [("grey", 3), ("blue", 8), ("grey", 6), ("red", 5), ("grey", 9), ("yellow", 6), ("grey", 3)]
    return scenes_video(tmp_path_factory.mktemp("elsewhere") / "day two.mp4", scenes)


@pytest.fixture
def library(library, elsewhere):
    library.index(elsewhere)
    return library


def bounds(moment):
    return pytest.approx((moment.start, moment.end), abs=1)


def test_notes_are_added_listed_imported_and_removed(library, cli, tmp_path):
    def notes(*arguments):
        return cli("notes", *arguments, "--library", library.path)

    assert notes("add", "day one", "0:06-0:11", "[bold]café[/bold]").status == 0
    (tmp_path / "n.csv").write_text("video,time,text\ntwo,0:14,the lawn\nnowhere,3,lost\n")
    first, again = notes("import", tmp_path / "n.csv"), notes("import", tmp_path / "n.csv")
    assert (first.out, again.out) == ("1 added.\n", "0 added.\n") and "line 3" in first.err
    listed = notes("list", "--json").json["notes"]
    assert [(n["id"], Path(n["video"]).name, n["text"], n["start"], n["end"]) for n in listed] == [
        (1, "day one.mp4", "[bold]café[/bold]", 6, 11),
        (2, "two.mp4", "the lawn", 14, None),
    ]
    assert "[bold]café[/bold]" in notes("list").out
    assert notes("remove", 1, 7).status != 0 and len(library.notes()) == 2
    assert notes("remove", 1, 2).status == 0 and notes("list", "--json").json == {"notes": []}


@pytest.mark.parametrize(
    ("video", "time", "text", "cause"),
    [
        ("day one", "soon", "a", "not a time"),
        ("day one", "9-4", "a", "end"),
        ("day one", "5:00", "a", "within its video"),
        ("day one", "5", " ", "empty"),
        ("nowhere", "5", "a", "not in the library"),
    ],
)
def test_a_bad_note_is_refused_with_its_cause(library, cli, video, time, text, cause):
    outcome = cli("notes", "add", video, time, text, "--library", library.path)
    assert outcome.status != 0 and cause in outcome.err and not library.notes()


def test_notes_in_memory_are_imported_and_a_bad_file_stores_nothing(library, tmp_path):
    given = [
        {"video": "day one", "text": "a", "start": np.float32(6), "end": 11},
        {"video": "two", "text": "b", "timestamp": "0:14"},
        {"video": "two", "text": "c", "start": 3, "end": float("nan")},
    ]
    (tmp_path / "n.csv").write_text("video,time,text\ntwo,soon,x\n")
    with pytest.raises(TimespotError, match="line 2"):
        library.import_notes([*given, tmp_path / "n.csv"])
    assert not library.notes()
    assert [(n.text, n.start, n.end) for n in library.import_notes(given)] == [
        ("a", 6, 11),
        ("b", 14, None),
        ("c", 3, None),
    ]
    assert library.import_notes(library.notes()) == []


@pytest.mark.parametrize("times", [(6, 11), (9.5,)])
@pytest.mark.parametrize("sentence", ["the wuggle", "where did I last see my wuggle?", "I pick up the wuggle"])
def test_one_note_finds_its_private_word_in_another_video(library, times, sentence):
    assert not library.search(sentence, video="day two")[0].match
    library.add_note("day one", "I pick up the wuggle", *times)
    first = library.search(sentence, video="day two")[0]
    assert bounds(first) == (17, 22) and first.match
    assert first.evidence[0] == LikeNote("like-note", "I pick up the wuggle", library.video("day one").path, times[0])
    assert not library.search(sentence, video="two")[0].match


def test_a_private_word_with_another_action_is_found_but_is_no_match(library):
    library.add_note("day one", "I pick up the wuggle", 6, 11)
    first = library.search("when did I wash the wuggle?", video="day two")[0]
    assert bounds(first) == (17, 22) and not first.match


def test_a_rewording_gets_the_taught_answer_and_another_sentence_does_not(library):
    untaught = library.search("a dog runs over the green lawn")
    library.add_note("day one", "I pour the mustard on the bread", 6, 11)
    library.add_note("day one", "I wash my hands", 20, 28)
    for sentence in ("I pour the mustard onto the bread", "squeeze mustard on the bun"):
        assert bounds(library.search(sentence, video="day two")[0]) == (17, 22)
    assert bounds(library.search("rinsing hands", video="day two")[0]) == (3, 11)
    assert library.search("a dog runs over the green lawn") == untaught


def test_a_shared_name_does_not_make_a_note_the_answer(library):
    library.add_note("day one", "Tomasz lifts the red box", 6, 11)
    moments = library.search("Tomasz lifts the blue box", video="day one", top=9)
    assert bounds(moments[0]) == (20, 28) and not any(moment.match for moment in moments[1:])


def test_a_note_that_says_it_comes_first_and_what_only_looks_like_it_says_so(library, cli):
    library.add_note("day one", "I pour the mustard on the bread", 6, 11)
    asked = cli("search", "when did I put mustard on the sandwich?", "--library", library.path, "--json").json
    noted, alike, *_ = asked["moments"]
    assert (noted["start"], noted["end"], noted["match"], asked["verdict"]) == (6, 11, True, "found")
    assert noted["evidence"][0] == {"channel": "notes", "text": "I pour the mustard on the bread"}
    assert all(each["channel"] != "like-note" for each in noted["evidence"]) and alike["score"] < noted["score"]
    assert alike["evidence"][0] == noted["evidence"][0] | {"channel": "like-note", "video": noted["video"], "start": 6}
    shown = cli("search", "I pour the mustard on the bread", "--video", "day two", "--library", library.path).out
    assert "looks like your note on day one.mp4, 0:06" in shown


def test_a_lookalike_stays_below_the_least_sure_note_that_says_it(library):
    library.add_note("day one", "the wuggle", 6, 11)
    library.add_note("two", "I pick up the wuggle", 12, 24)
    first, second, third = library.search("the wuggle", top=3)
    assert [each.evidence[0].channel for each in (first, second, third)] == ["notes", "notes", "like-note"]


def test_a_lookalike_is_no_match_where_its_own_note_says_something_else(library):
    library.add_note("day one", "I close the sugar", 6, 11)
    assert library.search("did I close the sugar?", video="day two")[0].match
    library.add_note("day two", "I close the mayonnaise", 17, 22)
    assert [moment.match for moment in library.search("did I close the sugar?", top=3)] == [True, False, False]


def test_a_note_that_says_otherwise_overrules_the_picture_and_one_on_something_else_does_not(library):
    def first():
        return library.search("I open the red jar", video="day one")[0]

    library.add_note("day one", "the kettle whistles", 6, 11)
    assert first().match and bounds(first()) == (6, 11)
    library.add_note("day one", "I close the red jar", 6, 11)
    assert not first().match and bounds(first()) == (6, 11)


def test_a_note_on_the_opposite_changes_nothing(library):
    untaught = library.search("I close the red jar")
    library.add_note("day one", "I open the red jar", 20, 28)
    assert library.search("I close the red jar") == untaught


def test_a_filter_does_not_change_the_score_of_a_lookalike(library):
    library.add_note("day one", "the wuggle", 6, 11)
    whole, later = (library.search("the wuggle", video="day two", after=after)[0] for after in (None, "day two@3-11"))
    assert bounds(later) == (17, 22) and later.score == pytest.approx(whole.score, abs=0.01)


def test_a_title_is_found_by_its_words_and_hides_no_moment(library, tmp_path):
    library.index(scenes_video(tmp_path / "long.mp4", [("grey", 30), ("yellow", 5), ("grey", 15)]))
    library.add_note("long", "painting the shed yellow", 0, 50)
    assert [bounds(moment) for moment in library.search("yellow", video="long", top=2)] == [(30, 35), (0, 50)]


def test_each_noted_moment_is_given_once_however_many_there_are(library):
    texts = (f"batch {4000 + n} is checked" for n in range(140))
    library.import_notes([{"video": "two", "text": t, "start": n / 4, "end": n / 4 + 0.2} for n, t in enumerate(texts)])
    library.import_notes([{"video": "day one", "text": "a batch", "start": a, "end": b} for a, b in ((4, 20), (6, 9))])
    assert len(library.search("batch", channels="notes", all=True)) == 141


def test_a_note_on_a_replaced_video_is_refused_until_it_is_indexed(library, tmp_path):
    library.index(scenes_video(tmp_path / "a.mp4", [("red", 4)]))
    scenes_video(tmp_path / "a.mp4", [("blue", 5)])
    with pytest.raises(TimespotError, match="Index it again"):
        library.add_note("a", "the wuggle", 2)
    library.index(tmp_path / "a.mp4")
    library.remove_note(np.int64(library.add_note("a", "the wuggle", 2).id))
    assert not library.notes()


def test_notes_can_be_left_out_or_searched_alone_and_a_removed_one_is_forgotten(library, cli):
    def search(*arguments):
        return cli("search", "the wuggle", "--library", library.path, "--json", *arguments)

    untaught, before = search().json, library.search("the wuggle")
    assert "no notes" in search("--in", "notes").err
    note = library.add_note("day one", "the wuggle", 6, 11)
    assert search().json != untaught == search("--in", "picture").json
    (only,) = search("--in", "notes").json["moments"]
    assert (only["start"], only["end"], only["evidence"]) == (6, 11, [{"channel": "notes", "text": "the wuggle"}])
    assert search("--in", "smell").status == 2
    assert library.search("the wuggle") != before
    library.remove_note(note.id)
    assert library.search("the wuggle") == before


@pytest.mark.parametrize(
    ("wanted", "other", "query"),
    [
        ("sealing batch 4471", "sealing batch 4472", "batch 4471"),
        ("醤油を入れる", "玉ねぎを切る", "醤油"),
        ("Zwiebeln für die Soße schneiden", "Hände gründlich waschen", "zwiebeln"),
        ("fitting the XK-220", "fitting the XK-230", "xk220"),
        ("🔥", "🐶", "🔥"),
        ("open the jar", "close the jar", "unscrew the jar"),
    ],
)
def test_a_note_is_found_by_its_own_words(library, wanted, other, query):
    library.add_note("day one", other, 1, 4)
    library.add_note("day one", wanted, 13, 16)
    first = library.search(query)[0]
    assert (Path(first.video).stem, first.start, first.end, first.match) == ("day one", 13, 16, True)


def test_rough_timestamps_get_the_bounds_of_what_was_going_on(library):
    notes = {"one": 4.5, "another": 15.5, "a third": 21.5, "the last": 32}
    library.import_notes([{"video": "day two", "text": text, "start": time} for text, time in notes.items()])
    found = [library.search(text, channels="notes")[0] for text in notes]
    assert [bounds(moment) for moment in found] == [(3, 11), (11, 17), (17, 22), (31, 37)]


def test_steps_use_the_notes_and_zero_shot_for_the_rest(library):
    library.add_note("day one", "fit the zorblat", 6, 11)
    library.add_note("day one", "oil the quux", 20, 28)
    listed = ["oil the quux", "fit the zorblat", "yellow"]
    steps = library.steps("day two", listed)
    assert [bounds(step) for step in steps] == [(3, 11), (17, 22), (31, 37)] and all(step.match for step in steps)
    assert bounds(library.steps("day two", listed, channels="picture")[0]) != (3, 11)


def test_every_occurrence_of_a_private_word(library):
    library.add_note("two", "the wuggle", 12, 24)
    found = sorted(library.search("the wuggle", all=True), key=lambda moment: moment.start)
    assert [bounds(moment) for moment in found] == [(0, 4), (12, 24), (30, 35)]


def test_notes_work_through_the_vector_index(library):
    library.add_note("day one", "the wuggle", 6, 11)
    exact = [(m.video, m.start, m.end) for m in library.search("the wuggle", top=2)]
    with through_the_index():
        assert [(m.video, m.start, m.end) for m in library.search("the wuggle", top=2)] == exact


def test_a_note_on_a_forgotten_or_damaged_video_does_not_stop_a_search(library, caplog):
    library.add_note("day one", "the red wuggle", 6, 11)
    library._folder.tracks("picture").remove(library._folder.videos.named("day one").fingerprint)
    assert bounds(timespot.Library(library.path).search("the red wuggle", video="day two")[0]) == (17, 22)
    assert "day one.mp4" in caplog.text
    library.forget("day one")
    assert library.search("the red wuggle") == library.search("the red wuggle", channels="picture")


def test_meanings_are_computed_once_and_again_if_their_file_is_damaged(library, monkeypatch):
    library.import_notes([{"video": "day one", "text": "the wuggle", "start": 6, "end": 11}])
    expected, read, meanings = library.search("a wuggle"), [], SentenceModel.vectors
    monkeypatch.setattr(SentenceModel, "vectors", lambda self, texts: read.extend(texts) or meanings(self, texts))
    assert timespot.Library(library.path).search("a wuggle") == expected and "the wuggle" not in read
    (file,) = library.path.glob("search/meanings-*")
    assert b"wuggle" not in file.read_bytes()
    os.truncate(file, 100)
    assert timespot.Library(library.path).search("a wuggle") == expected and "the wuggle" in read


@pytest.mark.parametrize("variable", ["TIMESPOT_SENTENCE_MODEL", "TIMESPOT_ENTAILMENT_MODEL"])
def test_without_either_model_notes_are_matched_by_their_words(library, tmp_path, monkeypatch, caplog, variable):
    monkeypatch.setenv(variable, str(tmp_path))
    library.add_note("day one", "I pick up the wuggle", 6, 11)
    assert bounds(library.search("the wuggle", video="day two")[0]) == (17, 22)
    assert "by their words alone" in caplog.text
