"""One ranking of what is seen, said and written. Speech comes from subtitles here, so that its words are certain."""

import shutil
import wave
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import timespot
from support.serving import client_of
from support.slides import slides_video
from support.videos import scenes_video
from timespot import TimespotError
from timespot.core.spans import Evidence
from timespot.search.english.channels import asked_by

SAID = [
    "Welcome, everyone.",
    "We shipped batch 4,471 on Monday.",
    "We shipped batch 4472 on Monday.",
    "The budget for next year has been cut in half.",
    "Ask Zoë at the café about Kubernetes.",
    "今日は醤油を入れます",
    "मुझे पानी चाहिए",
    "It takes forty-two minutes on my note book.",
    "Die Straße ist gesperrt.",
    "That is neither here nor there, said Carl's dog in scene 12A.",
]


def subtitle(video, cues):
    def clock(seconds):
        return f"00:{seconds // 60:02}:{seconds % 60:02},000"

    video.with_suffix(".srt").write_text("".join(f"1\n{clock(a)} --> {clock(b)}\n{text}\n\n" for a, b, text in cues))
    return video


@pytest.fixture(scope="module")
def talk(tmp_path_factory, encoder):
    """Line n is said from 10 n to 10 n + 3 s."""
    folder = tmp_path_factory.mktemp("talk")
    cues = [(10 * n, 10 * n + 3, text) for n, text in enumerate(SAID)]
    cues += [(100, 102, "and so the purple elephant"), (102, 104, "left the building early")]
    library = timespot.Library(folder / "library")
    library.index(subtitle(scenes_video(folder / "talk.mp4", [("grey", 110)], fps=1), cues), encoder=encoder)
    return library


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("4471", 1),
        ("batch 4472", 2),
        ("budget for last year has been", 3),
        ("we have much less money next year", 3),
        ("when did she mention the budget?", 3),
        ("ZOE CAFE", 4),
        ("cubernetes", 4),
        ("醤油", 5),
        ("पानी चाहिए", 6),
        ("42 minutes", 7),
        ("notebook", 7),
        ("strasse", 8),
        ('"carl"', 9),
        ('"neither here nor there"', 9),
    ],
)
def test_a_line_is_found_first_with_its_words_as_evidence(talk, query, line):
    first, *others = talk.search(query)
    assert (first.start, first.end, first.match) == (10 * line, 10 * line + 3, True)
    assert first.evidence[0] == Evidence("speech", SAID[line])
    assert not any(other.match and other.evidence[0].channel == "speech" for other in others)


@pytest.mark.parametrize(
    "query",
    ["batch 4473", "scene 12B", "scene 13", '"the budget has been doubled"', "a dog on a beach", "Wo ist der Hund"],
)
def test_what_was_not_said_is_no_match(talk, query):
    assert not any(moment.match for moment in talk.search(query))


def test_a_line_said_more_often_than_is_first_looked_for_is_found_each_time(library, tmp_path, monkeypatch):
    monkeypatch.setattr("timespot.search.words.retriever._PASSAGES", 0)
    video = scenes_video(tmp_path / "drill.mp4", [("grey", 100)])
    library.index(subtitle(video, [(5 * n, 5 * n + 1, "Mind the gap, please.") for n in range(20)]))
    found = library.search("mind the gap", all=True, top=1, channels="speech")
    assert sorted(moment.start for moment in found) == list(range(0, 100, 5))


def test_a_phrase_may_run_over_two_subtitles(talk):
    assert [(m.start, m.end) for m in talk.search("purple elephant left the building") if m.match] == [(100, 104)]
    assert [(m.start, m.end) for m in talk.search("purple elephant") if m.match] == [(100, 102)]


def test_every_occurrence_of_words(talk):
    assert sorted(moment.start for moment in talk.search("shipped on Monday", all=True)) == [10, 20]


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(
    st.lists(st.sampled_from([*"\"*^:(){}-+.,'\\%_ \0", "NEAR(", " AND ", " NOT ", "stems:", "é", "醤"]), max_size=9)
)
def test_no_text_is_read_as_the_index_syntax(talk, pieces):
    found = talk.search(f"kubernetes {''.join(pieces)}", channels="speech", top=50)
    assert 40 in [moment.start for moment in found]


@pytest.mark.parametrize(
    ("sentence", "words", "channel"),
    [
        ("When did she say that the deal is off?", "the deal is off", "speech"),
        ("the part where Anna talks about pricing", "pricing", "speech"),
        ('a man says "never again"', '"never again"', "speech"),
        ("the sign that reads No Entry", "No Entry", "screen"),
        ("where is the slide about revenue?", "revenue", "screen"),
        ("EXIT written on a door", "EXIT", "screen"),
        ("a man is talking about cars", "a man is talking about cars", None),
        ("I read the label", "I read the label", None),
    ],
)
def test_a_sentence_may_name_its_channel(sentence, words, channel):
    assert asked_by(sentence)[::2] == (words, channel)


def test_agreement_raises_a_moment_and_unrelated_speech_changes_nothing(library, tmp_path):
    video = scenes_video(tmp_path / "a.mp4", [("grey", 5), ("yellow", 6), ("grey", 20), ("yellow", 6), ("grey", 3)])
    library.index(subtitle(video, [(6, 9, "Thanks for coming."), (32, 35, "Look how yellow it is.")]))
    alone, both = (library.search("yellow", video=video, top=2, channels=each) for each in ("picture", None))
    assert [(m.start, m.end) for m in both] == [(31, 37), (5, 11)]
    assert {each.channel for each in both[0].evidence} == {"picture", "speech"} and both[1] in alone
    assert library.search("blue", top=1) == library.search("blue", top=1, channels="picture")


def test_text_on_screen_is_an_extra_channel_and_a_sentence_leans_to_it(library, tmp_path, cli):
    slides = [(6, ["Quarterly revenue", "Order code XK-4471"]), (8, ["Fire exit", "Keep this door shut"]), (6, [])]
    video = subtitle(slides_video(tmp_path / "a.mp4", slides), [(16, 19, "Mind the fire exit.")])
    library.index(video)
    with pytest.raises(TimespotError, match="--channels picture,speech,screen"):
        library.search("revenue", channels="screen")
    assert cli("index", video, "--channels", "picture,speech,screen", "--library", library.path).status == 0
    for query, channel, span in (
        ("xk4471", "screen", (0, 6)),
        ("the sign that reads fire exit", "screen", (6, 14)),
        ("when did he say fire exit?", "speech", (16, 19)),
    ):
        first = library.search(query)[0]
        assert (first.start, first.end) == pytest.approx(span, abs=0.6) and first.evidence[0].channel == channel


def test_narration_teaches_and_ordinary_talk_does_not(library, tmp_path):
    video = scenes_video(tmp_path / "narrated" / "a.mp4", [("grey", 8), ("blue", 6), ("grey", 9)])
    subtitle(video, [(10, 12, "Now I oil the wuggle.")])
    for narration, teaches in ((None, False), (True, True), (None, True), (False, False)):
        library.index(video.parent, narration=narration)
        first = library.search("the wuggle", video="day one")[0]
        assert (first.match and (first.start, first.end) == pytest.approx((20, 28), abs=1)) == teaches
    assert not library.notes()


def test_forget_leaves_no_trace_of_the_words(library, tmp_path):
    kept = subtitle(scenes_video(tmp_path / "b.mp4", [("blue", 5)]), [(1, 3, "An ordinary remark.")])
    video = subtitle(scenes_video(tmp_path / "a.mp4", [("red", 5)]), [(1, 3, "The password is swordfish.")])
    library.index([video, kept])

    def traces():
        return {file.parent.name for file in library.path.rglob("*.*") if b"wordfish" in file.read_bytes()}

    assert library.search("swordfish")[0].match and traces() == {"speech", "search"}
    content = library._folder.videos.named(video).fingerprint
    library.forget(video)
    assert not traces() and not list(library.path.rglob(f"{content}.np*"))
    assert not library.search("swordfish")[0].match and library.search("ordinary remark")[0].match


@pytest.mark.parametrize("harm", ["deleted", "damaged", "blocked"])
def test_the_word_index_is_derived(talk, tmp_path, harm):
    copy = shutil.copytree(talk.path, tmp_path / "copy")
    (index,) = copy.glob("search/speech-words*")
    if harm == "damaged":
        index.write_bytes(b"rubbish" * 999)
    else:
        shutil.rmtree(copy / "search")
    if harm == "blocked":  # as in a library that cannot be written
        (copy / "search").touch()
    assert timespot.Library(copy).search("budget cut in half") == talk.search("budget cut in half")


def test_the_viewer_lists_finds_and_shows_a_recording_of_sound(library, tmp_path):
    with wave.open(str(tmp_path / "memo.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(range(256)) * 400)
    library.index(subtitle(tmp_path / "memo.wav", [(1, 3, "Buy more swordfish.")]))
    client = client_of(library)
    assert {video["state"] for video in client.get("/api/library").json()["videos"]} == {"ready"}
    first = client.post("/api/search", json={"q": "swordfish"}).json()["moments"][0]
    assert Path(first["video"]).name == "memo.wav" and first["evidence"][0]["channel"] == "speech"
    for route in ("", "/thumbnail?time=2", "/curve?q=a", "/media", "/preview?start=0&end=5", "/clip?start=1&end=3"):
        assert client.get(f"/api/videos/{first['video_id']}{route}").status_code == 200, route
