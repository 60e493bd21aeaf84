"""Questions about time, through a library."""

import json
from datetime import datetime, timedelta

import pytest

import timespot
from support import systems
from support.rows import library_of, scene_rows
from support.videos import scenes_video
from timespot.search.picture import retriever as picture

SCENES = [("red", 5), ("grey", 7), ("blue", 6), ("green", 8), ("red", 6), ("grey", 5)]


def tagged(when):
    return {"tweak": lambda out, stream: out.metadata.update(creation_time=when)}


@pytest.fixture(autouse=True)
def _in_utc():
    with systems.time_zone("UTC"):
        yield


@pytest.fixture(scope="module")
def days(tmp_path_factory, encoder):
    """By name the order is a, b, c; by time it is b, c, a."""
    folder = tmp_path_factory.mktemp("days")
    scenes_video(folder / "b.mp4", [("grey", 9), ("red", 4), ("grey", 6)], **tagged("2025-03-01T10:00:00Z"))
    scenes_video(folder / "c.mp4", SCENES, **tagged("2025-03-03T23:59:45Z"))
    scenes_video(folder / "a.mp4", [("grey", 6), ("red", 7), ("yellow", 6)], **tagged("2025-03-07T08:00:00Z"))
    library = timespot.Library(folder / "library")
    library.index(folder, encoder=encoder)
    return library


def places(moments):
    return [(m.video[-5], round(m.start), round(m.end)) for m in moments if m.match]


REDS = [("b", 9, 13), ("c", 0, 5), ("c", 26, 32), ("a", 6, 13)]


@pytest.mark.parametrize("exact_seconds", [3600, 20])
def test_first_and_last_follow_the_recording_time(days, monkeypatch, exact_seconds):
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=exact_seconds))
    assert places(days.search("red", order="first")) == REDS
    assert places(days.search("where did I last see red?", top=2)) == REDS[:1:-1]
    assert days.search("red", order="last")[1].recorded == "2025-03-04T00:00:11+00:00"
    assert days.search("when did I last see red", order="first").understood.order == "first"


@pytest.mark.parametrize("showing", [range(0), range(37, 39), range(5, 100, 19), range(2, 98, 2), range(30, 70)])
@pytest.mark.parametrize("order", ["first", "last"])
def test_a_large_library_gives_the_outermost_matches_however_many_there_are(
    tmp_path, encoder, rng, monkeypatch, showing, order
):
    videos = {f"v{n:02}": scene_rows([("grey", 9), ("red" if n in showing else "green", 5)], rng) for n in range(100)}
    library = library_of(tmp_path, encoder, videos)
    monkeypatch.setattr(picture, "LIMITS", picture.Limits(exact_seconds=0))
    found = [int(moment.video[-6:-4]) for moment in library.search("red", order=order, top=3) if moment.match]
    assert found[:3] == sorted(showing, reverse=order == "last")[:3]


def test_before_and_after_differ_and_reach_other_videos(days):
    assert sorted(places(days.search("red", before="blue"))) == REDS[:2]
    after = days.search("where did I see red after blue?")
    assert sorted(places(after), reverse=True) == REDS[2:] and after.understood.after_moment.start == 12
    assert places(days.search("red", after="blue", before="yellow", order="last")) == REDS[:1:-1]
    assert places(days.search("red", after="c@0:33")) == places(days.search("red", after=after[0], since="2025-03-05"))
    assert places(days.search("red", before="the last time I see red", order="last", top=1)) == [REDS[2]]
    assert not places(days.search("green", after="yellow")) and not places(days.search("green", before="blue"))


def test_what_happened_next(days):
    assert places(days.search("What did I do after blue?"))[0] == ("c", 18, 26)
    assert places(days.search(before="c@12-18")) == [("c", 5, 12)]
    assert places(days.search("what happened between blue and green")) == []
    assert places(days.search(after="c@0-5", before="green")) == [("c", 5, 18)]
    nothing = days.search("what did I do after yellow?")
    assert not nothing and "Nothing was recorded just after" in nothing.understood.remarks[0]


def test_what_happened_next_may_be_a_note_a_line_or_in_the_next_file(tmp_path, encoder):
    scenes_video(tmp_path / "1.mp4", [("red", 6), ("grey", 9), ("blue", 5)], **tagged("2025-03-01T10:00:00Z"))
    scenes_video(tmp_path / "2.mp4", [("green", 6), ("grey", 9)], **tagged("2025-03-01T10:00:20Z"))
    cues = {1: "We left after the storm yesterday.", 9: "The ferry was full.", 16: "So we walked."}
    blocks = (f"{n}\n00:00:{at:02},000 --> 00:00:{at + 2:02},000\n{cues[at]}\n" for n, at in enumerate(cues, 1))
    (tmp_path / "1.srt").write_text("\n".join(blocks))
    library = timespot.Library(tmp_path / "library")
    library.index(tmp_path, encoder=encoder)
    assert places(library.search("what did I do after blue"))[0] == ("2", 0, 6)
    assert library.search('what did he say after "the ferry was full"?')[0].evidence[0].text == cues[16]
    assert library.search('what was said before "the ferry was full"?')[0].evidence[0].text == cues[1]
    said = library.search("we left after the storm yesterday")
    assert str(said.understood) == "" and said[0].start == 1
    assert library.search("when did she say they left after a storm?")[0].start == 1
    assert not places(library.search("the ferry was full", after="1@0:12", channels="speech"))
    library.add_note("1", "I sweep the floor", 8, 12)
    assert library.search(after="1@0-6")[0].evidence[0].text == "I sweep the floor"
    library.add_note("1", "I dust the shelf", 14, 20)
    assert library.search("what did I do before I dust the shelf?")[0].evidence[0].text == "I sweep the floor"
    (beside,) = library.search("what did I do after I dust the shelf?", top=1)[0].evidence
    assert (beside.channel, beside.text) == ("picture", "just after 1.mp4 0:14.0")
    library.add_note("2", "I wave goodbye", 14.9996, 15)
    assert [(m.start, m.end) for m in library.search("I wave goodbye", top=1, channels="notes")] == [(14.7, 15)]
    assert not places(library.search("I sweep the floor", after="1@0:13", channels="notes"))


def test_dates_cut_inside_a_video_and_a_missing_year_is_one_with_footage(days):
    assert sorted(places(days.search("red on 3 March"))) == [REDS[1]]
    assert places(days.search("red", since="2025-03-04", order="first")) == REDS[2:]
    assert places(days.search("red", until="2025-03-03", order="first")) == REDS[:2]
    assert places(days.search("red", until="2025-03-01T11:00:20+01:00", all=True)) == REDS[:1]
    assert places(days.search("what did I do on 1 March?")) == [("b", 0, 19)]
    assert places(days.search("what was the last thing I did?", top=1)) == [("a", 4, 19)]
    nothing = days.search("red yesterday")
    assert not nothing and "runs from 2025-03-01 to 2025-03-07" in nothing.understood.remarks[0]
    assert len(places(days.search("red yesterday", literal=True))) == 4


def test_yesterday_is_this_machines_and_a_phones_day_is_its_own(tmp_path, encoder):
    systems.set_time_zone("XXX+8")
    late = (datetime.now() - timedelta(1)).replace(hour=23, minute=0).astimezone()
    scenes_video(tmp_path / "u.mp4", [("red", 4), ("grey", 5)], **tagged(late.strftime("%Y-%m-%dT%H:%M:%S%z")))
    local = {"com.apple.quicktime.creationdate": "2025-03-03T01:00:00+0900"}
    tags = {"tweak": lambda out, stream: out.metadata.update(local), "muxer": {"movflags": "use_metadata_tags"}}
    scenes_video(tmp_path / "p.mp4", [("grey", 3), ("red", 5)], **tags)
    library = timespot.Library(tmp_path / "library")
    library.index(tmp_path, encoder=encoder)
    assert places(library.search("red yesterday")) == [("u", 0, 4)]
    assert places(library.search("red on 3 March 2025")) == [("p", 3, 8)]


def test_videos_without_a_time_go_by_their_numbers_and_are_spoken_of(tmp_path, encoder):
    for name, colour in {"GH010002": "red", "GH020001": "green", "GH010001": "red", "other": "red"}.items():
        scenes_video(tmp_path / f"{name}.mp4", [(colour, 4), ("grey", len(name) + int(name.endswith("2")))])
    library = timespot.Library(tmp_path / "library")
    library.index(tmp_path, encoder=encoder)
    after = library.search("red", after="green")
    assert places(after) == [("2", 0, 4)] and "other.mp4 has no recording time" in after.understood.remarks[0]
    assert [place[0] for place in places(library.search("red", order="first"))] == ["1", "2", "r"]
    ignored, refused = library.search("red yesterday"), library.search("red", since="2020-01-01")
    assert len(places(ignored)) == 3 and "date is ignored" in ignored.understood.remarks[0]
    assert not refused and "4 videos have no recording time" in refused.understood.remarks[0]


def test_an_anchor_without_a_time_is_named_as_the_cause(tmp_path, encoder):
    scenes_video(tmp_path / "dated.mp4", [("red", 4), ("grey", 5)], **tagged("2025-03-01T10:00:00Z"))
    scenes_video(tmp_path / "undated.mp4", [("grey", 5), ("green", 4)])
    library = timespot.Library(tmp_path / "library")
    library.index(tmp_path, encoder=encoder)
    (remark,) = library.search("red", before="undated@0:06").understood.remarks
    assert "undated.mp4 has no recording time, so" in remark and remark.endswith("dated.mp4 has been left out.")


def test_a_statement_whose_anchor_is_not_there_is_a_description_but_a_question_is_warned(days):
    described, asked = days.search("blue after a penguin"), days.search("where is blue after a penguin?")
    assert places(described) == [("c", 12, 18)] and described.understood.after is None
    assert asked.understood.after == "a penguin" and asked.understood.remarks[-1].startswith("“a penguin”")
    assert asked.verdict == "unsure"
    assert days.search("red after blue").understood.after == "blue"
    assert not places(days.search("blue after green"))


def test_the_terminal_and_json_say_how_it_was_understood(days, cli):
    def search(*arguments):
        return cli("search", *arguments, "--library", days.path)

    told = search("how many times did I see red recently since 3 March?")
    assert "every occurrence" in told.out and "from 2025-03-03" in told.out and "3 found." in told.out
    assert "“recently”" in told.err and "2025-03-07 08:00:06+00:00" in told.out
    found = search("red", "--after", "blue", "--order", "last", "--video", "a", "--video", "c", "--json").json
    assert [m["recorded"] for m in found["moments"]] == ["2025-03-07T08:00:06+00:00", "2025-03-04T00:00:11+00:00"]
    assert found["understood"]["after_moment"]["end"] == 18 and found["moments"][0]["missing"] is False
    assert found["verdict"] == "found" and search("the last red").out.endswith("Found.\n")
    assert "Understood" not in search("the last red").out
    unsure, absent = search("where is blue after a penguin?"), search("red yesterday")
    assert unsure.out.endswith("Unsure: these are best guesses.\n") and "a note would teach it" in unsure.err
    assert absent.out.endswith("Probably not there.\n") and "A note" not in absent.err
    assert [
        search("red", *bad).status for bad in (["--since", "soon"], ["--order", "x"], ["--after", "yesterday"])
    ] == [2] * 3
    refused = search("blue", "--top", 1, "--export", days.video("a").path, "--force")
    assert refused.status == 2 and "is an input" in refused.err
    listed = cli("list", "--library", days.path)
    assert "2025-03-07 08:00:00+00:00 (container)" in listed.out
    assert cli("list", "--library", days.path, "--json").json["videos"][0]["recorded_from"] == "container"
    assert "(container)" in cli("probe", days.video("a").path).out
    assert json.loads(json.dumps(days.search("red").as_json())) == search("red", "--json").json


def test_a_filter_changes_no_moments_score(days):
    plain = {(m.video, m.start): (1 - m.score, m.match) for m in days.search("red", top=50)}
    filters = {"since": "2025-03-04"}, {"order": "last"}, {"after": "c@0:08"}, {"before": "yellow"}, {"all": True}
    for given in filters:
        shared = [m for m in days.search("red", top=20, **given) if (m.video, m.start) in plain]
        assert len(shared) > 1
        assert all((pytest.approx(1 - m.score, rel=0.05), m.match) == plain[m.video, m.start] for m in shared)


def test_a_curve_is_of_what_was_looked_for(days):
    assert (days.curve("where is red after blue?", "c") == days.curve("where is red", "c")).all()
