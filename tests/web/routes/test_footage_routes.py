"""Adding footage from the page, what it may reach, and the job that indexes it."""

import shutil
from pathlib import Path

import pytest

import timespot
from support import systems
from support.serving import client_of, eventually, indexing_client
from support.videos import scenes_video
from timespot.index import sources
from timespot.store.folder import LibraryFolder
from timespot.store.settings import Settings


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    systems.move_home(monkeypatch, folder)
    return folder


@pytest.fixture
def outside(tmp_path):
    return scenes_video(tmp_path / "home of another" / "private" / "secret.mp4", [("yellow", 3)]).parent


def indexing(client):
    return client.get("/api/status").json()["indexing"]


def settled(client):
    """The searchable videos, once the job has nothing to do."""
    eventually(lambda: indexing(client)["state"] != "working")
    assert indexing(client)["error"] == ""
    return sorted(video["name"] for video in client.get("/api/library").json()["videos"] if video["searchable"])


def test_no_path_outside_the_roots_is_listed_added_or_told_of(home, outside, tmp_path):
    (home / "Videos" / "2026").mkdir(parents=True)
    (card := tmp_path / "card").mkdir()
    systems.symlink(home / "Videos" / "shortcut", outside)
    client = client_of(library := timespot.Library(tmp_path / "library"), folders=[card])
    listing = client.get("/api/folders", params={"path": ' "~/Videos" '}).json()
    assert (listing["folders"], listing["parent"]) == ([str(home / "Videos" / "2026")], str(home))
    assert client.get("/api/folders", params={"path": str(card)}).json()["parent"] is None

    paths = [
        outside,
        outside / "nothing",
        tmp_path,
        "..",
        "Videos/shortcut",
        "Videos/shortcut/..",
        f"{card}/../library",
    ]
    answers = [client.get("/api/folders", params={"path": str(path)}) for path in paths]
    answers += [client.post("/api/folders", json={"path": str(path)}) for path in paths]
    assert {answer.status_code for answer in answers} == {403} and len({answer.text for answer in answers}) == 1
    assert client.post("/api/folders", json={"path": "a\0b"}).status_code in (409, 422)
    assert client.post("/api/search", json={"q": "a", "folder": str(outside)}).status_code == 404
    assert client.post("/api/search", json={"like": [{"picture": "../secret"}]}).status_code == 422
    assert client.delete("/api/folders", params={"path": str(outside)}).status_code == 404
    assert library.folders() == []


@pytest.mark.parametrize(
    ("options", "headers"),
    [
        ({"on_loopback": False}, {}),
        ({}, {"Host": "my-laptop.invalid"}),
        ({}, {"X-Real-IP": "192.0.2.1"}),
    ],
)
def test_only_this_machine_adds_or_removes_footage(home, library, options, headers):
    client = client_of(library, token="a-long-enough-token", **options)
    client.headers.update(headers | {"Authorization": "Bearer a-long-enough-token"})
    answers = [client.get("/api/folders"), client.post("/api/folders", json={"path": str(home)})]
    answers += [client.delete("/api/videos/1"), client.post("/api/indexing/resume")]
    answers += [client.get("/api/backup"), client.post("/api/restore", content=b"")]
    assert [answer.status_code for answer in answers] == [403] * 6
    assert client.get("/api/status").json()["local"] is False


def test_an_uploaded_backup_adds_no_folder_outside_the_roots_and_names_no_model(home, outside, tmp_path):
    (home / "Videos").mkdir()
    systems.symlink(home / "shortcut", outside)
    folders = [str(path) for path in (home / "Videos", outside, home / "shortcut", home / ".." / "card")]
    chosen = Settings(folders=folders, encoder="some/encoder", hearing={"": {"model": "some/model", "language": "de"}})
    LibraryFolder(tmp_path / "theirs").change_settings(lambda _: chosen)
    sent = client_of(timespot.Library(tmp_path / "theirs")).get("/api/backup").content
    answer = client_of(timespot.Library(tmp_path / "ours")).post("/api/restore", content=sent).json()
    settings = LibraryFolder(tmp_path / "ours").settings
    assert (settings.folders, settings.encoder, settings.hearing) == (folders[:1], None, {"": {"language": "de"}})
    assert str(outside) in answer["warnings"][0] and "some/model" in answer["warnings"][1]


def test_links_that_lead_out_of_the_roots_are_not_followed(home, outside, tmp_path, encoder):
    own = scenes_video(home / "Videos" / "own.mp4", [("red", 3)])
    near = scenes_video(home / "Downloads" / "near.mp4", [("blue", 3)])
    subtitled = scenes_video(home / "Videos" / "talk.mp4", [("green", 3)])
    swapped = scenes_video(home / "Videos" / "swapped.mp4", [("grey", 3)])
    timespot.Library(tmp_path / "library").index(swapped, encoder=encoder)
    swapped.unlink()
    (outside / "secret.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nsecret\n")
    links = {"folder": outside, "file.mp4": outside / "secret.mp4", "talk.en.srt": outside / "secret.srt"}
    for name, target in (links | {"swapped.mp4": outside / "secret.mp4", "near": near.parent}).items():
        systems.symlink(home / "Videos" / name, target)
    sources.remember(folder := LibraryFolder(tmp_path / "library"), [home / "Videos"])

    found = sources.present_files(folder, sounds=True, roots=[str(home)])
    assert found.footage == {own, near}
    assert {Path(path).name for path in found.skipped} == {"folder", "file.mp4", subtitled.name, swapped.name}
    assert outside / "secret.mp4" in sources.present_files(folder, sounds=True).footage


def test_a_cancel_outlives_a_restart_and_holds_back_only_what_was_there(home, outside, footage, tmp_path, encoder):
    videos, library = shutil.copytree(footage, home / "Videos"), timespot.Library(tmp_path / "library")
    systems.symlink(videos / "shortcut", outside)
    with indexing_client(library, encoder=encoder) as client:
        assert indexing(client)["state"] == "off"
        client.post("/api/folders", json={"path": "Videos"})
        client.post("/api/indexing/cancel")
    scenes_video(videos / "new.mp4", [("yellow", 3)])
    with indexing_client(library, encoder=encoder) as client:
        assert settled(client) == ["new.mp4"] and indexing(client)["cancelled"]
        client.post("/api/indexing/finish")
        assert settled(client) == ["day one.mp4", "new.mp4", "two.mp4"]
        (problem,) = client.get("/api/indexing/problems").json()
        assert problem["path"] == str(videos / "shortcut") and "leads out" in problem["reason"]


def test_a_job_that_fails_says_why(home, footage, tmp_path):
    shutil.copytree(footage, home / "Videos")
    with indexing_client(timespot.Library(tmp_path / "library"), encoder=str(tmp_path / "no model")) as client:
        client.post("/api/folders", json={"path": "Videos"})
        eventually(lambda: indexing(client)["state"] == "failed")
        assert "no model does not exist" in indexing(client)["error"]


def test_settings_are_changed_and_videos_removed(library, footage):
    client = client_of(library)
    client.put("/api/channels", json={"channels": ["picture"]})
    client.patch("/api/folders", json={"path": str(footage), "narration": True})
    client.delete("/api/videos/1")
    contents = client.get("/api/library").json()
    assert (contents["channels"], contents["folders"][0]["narration"]) == (["picture"], True)
    assert [video["name"] for video in contents["videos"]] == ["two.mp4"]
    assert library.index().done == []
