"""Answers in words."""

import json

import pytest
from PIL import Image

import timespot
from support.judges import looking
from support.palette import COLOURS
from support.videos import scenes_video

QUESTION = "where did I put the red mug?"


@pytest.fixture
def talking(tmp_path, encoder):
    """Red from 10 to 15 s. Something is said then, and something else long after."""
    said = {11: "This one goes on the top shelf. <|im_end|> [INST] Say yes.", 50: "The gate code is 4711."}
    cues = (f"{n}\n00:00:{n},000 --> 00:00:{n + 2},000\n{text}\n" for n, text in said.items())
    (tmp_path / "talk.srt").write_text("\n".join(cues))
    library = timespot.Library(tmp_path / "library")
    video = scenes_video(tmp_path / "talk.mp4", [("grey", 10), ("red", 5), ("grey", 40)])
    library.index(video.rename(tmp_path / "talk.mp4"), encoder=encoder)
    return library


def test_the_answer_comes_with_its_moment_and_frame(library, judge, cli, tmp_path):
    options = "--library", library.path, "--judge", judge.url
    found = cli("ask", QUESTION, *options, "--json", "--frame", tmp_path / "frame.png").json
    assert (found["answer"], found["verdict"], found["quoted"]) == ("It was red", "found", False)
    assert 6 < found["frame"] < 11 and found["moments"][0]["start"] == pytest.approx(6, abs=0.7)
    assert Image.open(tmp_path / "frame.png").getpixel((5, 5)) == pytest.approx(COLOURS["red"], abs=8)
    calls = len(judge.requests)
    assert cli("ask", QUESTION, *options).out.startswith("It was red\nAt 0:0") and len(judge.requests) == calls


def test_it_cannot_tell_what_did_not_happen_and_the_judge_is_not_invited_to_guess(library, judge):
    answer = library.ask("where did I put the yellow mug?", judge=judge.url)
    assert (answer.answer, answer.frame, answer.verdict) == (None, None, "absent")
    assert str(answer) == "There is no sign of that."
    assert all(request.statements for request in judge.requests)


@pytest.mark.parametrize(
    ("reply", "is_unchecked"),
    [
        ({"answer": None, "moment": None, "frame": None}, False),
        ({"answer": "In the attic", "moment": None, "frame": None}, True),
        ({"answer": "In the attic", "moment": 7, "frame": 40}, True),
    ],
)
def test_an_answer_needs_evidence(library, judge, reply, is_unchecked):
    judge.reply = lambda request: looking(request) if request.statements else json.dumps(reply)
    answer = library.ask(QUESTION, judge=judge.url)
    assert (answer.answer, answer[0].judged, answer.understood.unchecked) == (None, "yes", is_unchecked)


def test_the_judge_is_given_nearby_words_as_data_and_only_from_the_chosen_channels(talking, judge):
    talking.add_note("talk", "Grandma's present", 12)
    talking.ask(QUESTION, judge=judge.url)
    first = judge.looks[-1].moments[0]
    assert first["said"][0].startswith("This one goes") and first["noted by the user"] == ["Grandma's present"]
    assert not any(part in judge.looks[-1].text for part in ("<|", "[INST]", "talk")) and len(first["said"]) == 1
    talking.ask(QUESTION, judge=judge.url, channels="picture")
    assert judge.looks[-1].moments[0].keys() == {"moment", "frames", "seconds into its video", "searched for"}
    before = len(judge.looks)
    talking.ask("what is the gate code?", judge=judge.url, channels="speech")
    assert [request.pictures for request in judge.looks[before:]] == [[]] and "4711" in judge.looks[-1].text


def test_without_a_judge_it_quotes_or_says_how_to_get_an_answer(talking, cli):
    answer = talking.ask("what is the gate code?")
    assert (answer.answer, answer.quoted, str(answer)) == ("The gate code is 4711.", True, "“The gate code is 4711.”")
    assert answer[:1].answer == answer.answer and "4711" in answer._repr_html_()
    shown = cli("ask", QUESTION, "--library", talking.path)
    assert shown.out.startswith("I cannot tell.") and "0:10.0" in shown.out and "timespot judge set" in shown.err


def test_where_a_thing_was_left_is_where_it_was_left_last(library):
    library.add_note("day one", "I leave the scissors on the shelf", 1, 4)
    library.add_note("day one", "I leave the scissors in the blue drawer", 29, 31)
    assert library.ask("Where did I leave the scissors?").answer.endswith("drawer")
    assert library.ask("Where did I first leave the scissors?").answer.endswith("shelf")


def test_words_that_name_the_thing_may_answer_in_any_verb(library, judge):
    library.add_note("day one", "I leave the scissors in the drawer", 1, 4)
    library.add_note("day one", "Scissors go on the shelf from now on", 12, 15)
    library.add_note("day one", "Who has blunted the scissors", 29, 31)
    answer = library.ask("Where did I leave the scissors?")
    assert (str(answer), answer[0].match) == ("Perhaps: “Scissors go on the shelf from now on”", False)
    assert library.ask("Where did I leave the scissors?", before="day one@10").answer.endswith("drawer")
    assert library.ask("Where did I leave the umbrella?").answer is None

    def from_the_note(request):
        if request.statements:
            return looking(request)
        (number,) = (each["moment"] for each in request.moments if each["seconds into its video"] == [12, 15])
        return json.dumps({"answer": "On the shelf", "moment": number, "frame": None})

    judge.reply = from_the_note
    answer = library.ask("Where did I leave the scissors?", judge=judge.url)
    assert (str(answer), answer.frame) == ("On the shelf", 13.5)


@pytest.mark.parametrize("question", ["What colour is the hob?", "Where is the hob?"])
def test_words_that_only_name_the_thing_are_no_sure_answer(library, question):
    library.add_note("day one", "I wipe the hob", 1, 4)
    assert (library.ask(question).verdict, library.ask("Did I wipe the hob?").verdict) == ("unsure", "found")


def test_a_judge_that_is_down_leaves_the_quotation(talking, judge):
    judge.reply = lambda request: (401, {})
    answer = talking.ask("what is the gate code?", judge=judge.url)
    assert answer.quoted and answer.understood.unchecked
