"""Choosing a judge, and its test."""

import json
import logging
from math import comb

import pytest

import timespot
from support.judges import looking, verdicts
from timespot.models.judge.base import JudgeFailed
from timespot.models.judge.exam import Marks

pytestmark = pytest.mark.usefixtures("own_judge")


def test_set_tests_it_and_searches_use_it_until_it_is_off(library, judge, cli):
    assert "no frame is sent" in cli("judge", "show").out
    told = cli("judge", "set", judge.url.removesuffix("/v1")).out
    assert "stay on this machine" in told and "9 of 9 true statements, and to 0 of 9 false ones. It is reliable" in told
    assert cli("judge", "show", "--json").json["judge"] == judge.url
    assert library.search("a red mug")[0].judged == "yes" and sum(each.is_exam for each in judge.requests) == 3
    assert timespot.find("day one", "blue", library=library)[0].judged == "yes"
    calls = len(judge.requests)
    assert library.search("green", judge="off")[0].judged is None
    assert cli("judge", "off").status == 0 and library.search("green")[0].judged is None
    assert len(judge.requests) == calls


def test_one_that_fails_its_test_is_not_remembered(judge, cli):
    timespot.set_judge(judge.url, "good")
    judge.reply = lambda request: verdicts([("yes", [])] * len(request.statements))
    refusal = cli("judge", "set", judge.url, "--model", "eager")
    assert refusal.status == 1 and "failed its test" in refusal.err and timespot.chosen_judge().model == "good"
    with pytest.raises(timespot.TimespotError, match="failed its test"):
        timespot.set_judge(judge.url, "good")  # another model may have taken the name


def test_no_file_of_a_library_chooses_one(library, judge):
    planted = {"format_version": 1, "judge": judge.url}
    (library.path / "judge.json").write_text(json.dumps(planted))
    for name in ("library.json", "settings.json"):
        (library.path / name).write_text(
            json.dumps(json.loads((library.path / name).read_text()) | {"judge": judge.url})
        )
    assert timespot.Library(library.path).search("a red mug")[0].judged is None and not judge.requests


def test_an_only_model_that_passes_frames_on_must_be_named(judge):
    judge.models = ["large:cloud"]
    with pytest.raises(timespot.TimespotError, match=r"passes frames on to https://ollama\.com"):
        timespot.set_judge(judge.url)
    assert timespot.chosen_judge() is None and not judge.requests


def test_one_beyond_this_machine_is_named_before_anything_is_sent_to_it(library, judge, caplog):
    told = []
    judge.reply = lambda request: told.append(caplog.text) or looking(request)
    with caplog.at_level(logging.WARNING):
        for sentence in ("a red mug", "blue"):
            library.search(sentence, judge=judge.url, judge_model="large:cloud")
    assert "https://ollama.com, beyond this machine" in told[0] and "frames of the likeliest moments" in told[0]
    assert caplog.text.count("beyond this machine") == 1


def test_a_damaged_choice_is_named_and_off_mends_it(library, own_judge, cli):
    own_judge.parent.mkdir()
    own_judge.write_text("{")
    assert "timespot judge off" in cli("search", "red", "--library", library.path).err
    assert library.search("red", judge="off") and cli("judge", "off").status == 0 and library.search("red")


def test_a_bad_choice_is_refused_before_any_indexing(footage, encoder, tmp_path, cli):
    start = "find", footage / "day one.mp4", "red", "--library", tmp_path / "new", "--encoder", encoder
    for wrong in (["--judge", "lokal"], ["--judge", "local"], ["--judge-model", "large"], ["--budget", "-1"]):
        assert cli(*start, *wrong).status == 2 and not (tmp_path / "new").exists()


@pytest.mark.parametrize(("right", "least", "most"), [(0.5, 0, 0.005), (0.6, 0, 0.04), (0.9, 0.85, 1)])
def test_how_often_a_judge_that_errs_at_random_passes_as_reliable(right, least, most):
    def chance(count):
        return comb(9, count) * right**count * (1 - right) ** (9 - count)

    def passes(hits, rejections):
        try:
            return Marks(hits, 9 - rejections, 9).trust().is_reliable
        except JudgeFailed:
            return False

    assert least < sum(chance(a) * chance(b) * passes(a, b) for a in range(10) for b in range(10)) < most
