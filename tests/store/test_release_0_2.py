"""What version 0.2.0 stored and printed."""

import json

import pytest

import timespot
from support.released import copy_of
from support.serving import client_of
from timespot.api.worker import Orders
from timespot.store.folder import LibraryFolder

COMMANDS = {
    "search": ["search", "the last red after blue"],
    "steps": ["steps", "one", "STEPS"],
    "transcript": ["transcript", "one"],
    "notes list": ["notes", "list"],
    "list": ["list"],
    "index": ["index", "FEATURES"],
}


@pytest.fixture
def stored(tmp_path, encoder):
    return copy_of("0.2.0", tmp_path, encoder)


def first(results):
    return results[0].video, results[0].start, results[0].end


def key_paths(value, path=""):
    if isinstance(value, dict):
        return {
            found for key, inner in value.items() for found in {f"{path}.{key}", *key_paths(inner, f"{path}.{key}")}
        }
    return {found for item in value for found in key_paths(item, path)} if isinstance(value, list) else set()


def printed_keys(cli, stored):
    (stored / "steps.txt").write_text("red\nblue\n")
    files = {"STEPS": stored / "steps.txt", "FEATURES": stored / "features"}
    arguments = {name: [files.get(word, word) for word in words] for name, words in COMMANDS.items()}
    return {
        name: key_paths(cli(*words, "--library", stored / "library", "--json").json)
        for name, words in arguments.items()
    }


def test_no_key_has_left_the_json_that_commands_print(stored, cli):
    now = printed_keys(cli, stored)
    for name, keys in json.loads((stored / "printed.json").read_text()).items():
        assert set(keys) <= now[name], name


def assert_has_the_tracks(library):
    assert first(library.search("yellow", video="one")) == pytest.approx(("/footage/one.mp4", 22, 28), abs=1)
    assert [(u.start, u.end, u.text) for u in library.transcript("one")] == [(2, 4, "Zoë brings batch 4471")]
    assert first(library.search('"batch 4471"', channels="speech")) == ("/footage/one.mp4", 2, 4)
    assert library.search("quarterly budget", channels="screen")[0].evidence[0].text == "Quarterly budget"
    assert library.video("one").recorded == "2026-03-01T10:20:30+00:00"


def test_its_library_opens_whole(stored):
    library = timespot.Library(stored / "library")
    assert_has_the_tracks(library)
    assert library.folders() == ["/footage"]
    assert [video.path for video in library.videos("unfinished")] == ["/footage/long.mp4"]
    _, start, end = first(library.search("green", video="long"))
    assert (start, end) == pytest.approx((100, 130), abs=4)
    assert [(note.text, note.start, note.end) for note in library.notes()] == [("zorblat", 6, 11), ("a café", 20, None)]
    settings = LibraryFolder(stored / "library").settings
    assert (settings.channels, settings.forgotten) == (["picture", "speech", "screen"], ["/footage/private.mp4"])
    assert settings.is_narrated("/footage/one.mp4") and not settings.is_narrated("/footage/two.mp4")


def test_its_collections_and_its_orders_to_the_indexer_are_kept(stored):
    orders = Orders.read(LibraryFolder(stored / "library"))
    assert orders.paused and list(orders.cancelled) == ["/footage/long.mp4"]
    client = client_of(timespot.Library(stored / "library"))
    (collection,) = client.get("/api/collections").json()
    assert collection["name"] == "Trip"
    assert [(m["id"], m["start"], m["end"], m["text"]) for m in collection["moments"]] == [
        ("b", 14, 20, "blue"),
        ("a", 6.5, 11, "the mug"),
    ]
    assert collection["moments"][1]["origin"]["query"] == "red"


def test_its_features_open_whole(stored):
    library = timespot.Library(stored / "new")
    library.index(stored / "features", channels="picture,speech,screen")
    assert_has_the_tracks(library)


@pytest.mark.parametrize("model", ["taught", "spotter", "tuned"])
def test_its_models_answer_as_they_did(stored, model):
    found = timespot.Library(stored / "library").search("wug", video="two", model=stored / model, channels="picture")[0]
    expected = json.loads((stored / "answers.json").read_text())[model]
    if model == "taught":  # it holds notes, and how those are searched may improve
        assert [found.start, found.end] == pytest.approx(expected[:2], abs=1)
    else:
        assert [found.start, found.end, found.score] == pytest.approx(expected, abs=0.02)
