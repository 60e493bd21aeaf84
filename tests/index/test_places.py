"""A video is its content: copies, cards that come and go, links, and what `index` says of the rest."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import timespot
from support import systems
from support.videos import scenes_video
from timespot import Library, TimespotError
from timespot.media.discovery import identity
from timespot.store.folder import LibraryFolder
from timespot.web.server import create_app


def hits(library, sentence, **options):
    return [(m.video, m.start, m.missing) for m in library.search(sentence, **options) if m.match]


def clip(path, colour, before=2):
    return str(scenes_video(path, [("grey", before), (colour, 3), ("grey", 3)]))


@pytest.fixture
def empty(tmp_path, encoder, monkeypatch):
    monkeypatch.setattr("timespot.index.update.DEFAULT_ENCODER", encoder)
    return Library(tmp_path / "library")


@pytest.fixture
def copied(tmp_path, empty):
    """A card and its copy, both indexed, with a note made on the card."""
    card = clip(tmp_path / "card" / "a.mp4", "red")
    empty.index(tmp_path / "card")
    empty.add_note(card, "the wuggle", 2, 5)
    shutil.copytree(tmp_path / "card", tmp_path / "copy")
    assert empty.index(tmp_path / "copy").unchanged == [str(tmp_path / "copy" / "a.mp4")]
    return empty, card, str(tmp_path / "copy" / "a.mp4")


def test_copies_are_one_video(copied):
    library, card, copy = copied
    assert hits(library, "red") == hits(library, "red", all=True) == hits(library, "the wuggle") == [(card, 2, False)]
    assert [(video.path, video.copies) for video in library.videos()] == [(card, (copy,))]
    assert hits(library, "red", video=copy) == [(copy, 2, False)]
    assert library.video("a.mp4").path == card


def test_whichever_copy_is_there_stands_in(copied, tmp_path):
    library, card, copy = copied
    for away, there in ((tmp_path / "card", copy), (tmp_path / "copy", card)):
        away.rename(tmp_path / "drawer")
        for name in (None, card, copy):
            assert hits(library, "red", video=name) == [(there, 2, False)]
        assert [note.video for note in library.notes()] == [there]
        assert library.thumbnail(card, 3).getpixel((5, 5))[0] > 200
        assert library.index().missing == library.forget(missing=True) == []
        (tmp_path / "drawer").rename(away)


def test_a_wiped_and_refilled_card_leaves_one_hit_on_the_copy(copied, tmp_path):
    library, card, copy = copied
    clip(tmp_path / "card" / "a.mp4", "blue")
    assert hits(library, "red") == [(copy, 2, False)], "even before index has seen the change"
    library.index()
    assert hits(library, "red") == [(copy, 2, False)] and hits(library, "blue") == [(card, 2, False)]
    assert [note.video for note in library.notes()] == [copy] and not library.videos("displaced")


def test_forgetting_one_copy_keeps_the_other_and_a_name_means_both(copied, tmp_path, encoded):
    library, card, copy = copied
    assert library.forget(tmp_path / "card") == [card]
    assert hits(library, "red") == [(copy, 2, False)]
    library.index(tmp_path / "card")
    assert not encoded and sorted(library.forget("a.mp4")) == [card, copy]
    assert not list(library.path.glob("features/*")) and len(library.index().skipped) == 2


def test_copies_in_one_run_are_encoded_once(tmp_path, empty, encoded):
    first = clip(tmp_path / "v" / "a.mp4", "red")
    second = shutil.copy(first, tmp_path / "v" / "b.mp4")
    report = empty.index(tmp_path / "v")
    assert (report.done, report.unchanged, len(encoded)) == ([first], [str(second)], 1)
    Path(first).unlink()
    assert hits(empty, "red") == [(str(second), 2, False)]


def test_a_drive_that_was_away_while_its_backup_was_indexed_counts_again(tmp_path, empty):
    original = clip(tmp_path / "drive" / "a.mp4", "red")
    empty.index(tmp_path / "drive")
    (tmp_path / "drive").rename(tmp_path / "backup")
    empty.index(tmp_path / "backup")
    (tmp_path / "backup").rename(tmp_path / "drive")
    assert hits(empty, "red") == [(original, 2, False)]


def test_a_moved_video_leaves_nothing_when_it_is_forgotten(tmp_path, empty):
    empty.index(clip(tmp_path / "a.mp4", "red"))
    empty.index((tmp_path / "a.mp4").rename(tmp_path / "b.mp4"))
    empty.forget("b.mp4")
    assert not empty.videos() and not empty.videos("displaced") and not list(empty.path.glob("*/**/*.npy"))
    assert b"a.mp4" not in (empty.path / "catalogue.sqlite").read_bytes()


def test_cards_in_turn_at_one_place_keep_their_work_and_notes(tmp_path, empty, encoded):
    mount, path = tmp_path / "mount", str(tmp_path / "mount" / "C0001.MP4")
    for colour, before in (("red", 2), ("blue", 4)):
        clip(mount / "C0001.MP4", colour, before)
        empty.index(mount)
        empty.add_note(path, f"the {colour} wuggle", before, before + 3)
        mount.rename(tmp_path / colour)
    encoded.clear()
    for colour, before, other, reindexed in (
        ("red", 2, "blue", False),
        ("blue", 4, "red", True),
        ("red", 2, "blue", 1),
    ):
        (tmp_path / colour).rename(mount)
        if reindexed:
            assert empty.index().missing == [path]
        assert hits(empty, colour) == [(path, before, False)] and not hits(empty, other, channels="picture")
        assert [note.text for note in empty.notes() if note.indexed] == [f"the {colour} wuggle"]
        assert [(v.duration, v.missing) for v in (*empty.videos(), *empty.videos("displaced"))] == [
            (before + 6, False),
            (12 - before, True),
        ]
        mount.rename(tmp_path / colour)
    assert not encoded


def test_a_recording_that_grows_keeps_its_notes_and_leaves_no_twin(tmp_path, empty):
    whole = scenes_video(tmp_path / "whole.ts", [("red", 10), ("blue", 10)], options={"g": "5"}).read_bytes()
    (path := tmp_path / "live.ts").write_bytes(whole[: len(whole) // 188 // 2 * 188])
    empty.index(path)
    empty.add_note(path, "the wuggle", 1, 3)
    path.write_bytes(whole)
    assert empty.index(path).missing == [] == empty.videos("displaced")
    assert [note.indexed for note in empty.notes()] == [True] and len(list(empty.path.glob("features/*"))) == 1
    empty.index(backup := shutil.copy(path, tmp_path / "backup.ts"))
    path.write_bytes(whole + whole[-188:])
    empty.index(path)
    assert [note.video for note in empty.notes()] == [str(backup), str(path)]


def test_a_deleted_video_is_marked_until_it_is_forgotten(tmp_path, empty, cli):
    gone, stays = clip(tmp_path / "v" / "a.mp4", "red"), clip(tmp_path / "v" / "b.mp4", "blue")
    where = "--library", empty.path
    empty.index(tmp_path / "v")
    empty.add_note(gone, "a mug", 3)
    Path(gone).rename(tmp_path / "bin.mp4")
    for command in ("index", "list"):
        outcome = cli(command, *where)
        assert outcome.status == 0 and "1 missing (a.mp4)" in outcome.err and "forget --missing" in outcome.err
    assert [(v["path"], v["missing"]) for v in cli("list", "--json", *where).json["videos"]] == [
        (gone, True),
        (stays, False),
    ]
    assert hits(empty, "red") == [(gone, 2, True)]
    assert cli("forget", *where).status == 2
    assert empty.forget(stays, missing=True) == []
    assert cli("forget", "--missing", *where).out == "1 forgotten.\n"
    assert [video.path for video in empty.videos()] == [stays]
    (tmp_path / "bin.mp4").rename(gone)
    assert empty.index().done == [gone] and [note.indexed for note in empty.notes()] == [True]


@pytest.mark.parametrize(
    "junk",
    ["@eaDir/a.mp4", "#recycle", "$RECYCLE.BIN/S-1", "@Recycle", ".Trashes", "PRIVATE/M4ROOT/SUB", "x/Render Files"],
)
def test_folders_that_hold_no_footage_are_skipped_unless_named(tmp_path, empty, junk):
    good, other = clip(tmp_path / "v" / "sub" / "a.mp4", "red"), clip(tmp_path / "v" / junk / "b.mp4", "blue")
    report = empty.index(tmp_path / "v")
    (skipped,) = report.skipped
    assert report.done == [good] and other.startswith(skipped + os.sep)
    assert empty.index(tmp_path / "v" / junk).done == [other] and not empty.index().skipped.get(other)


def test_index_accounts_for_every_file(tmp_path, empty, cli):
    clip(tmp_path / "v" / "a.mp4", "red")
    shutil.copy(clip(tmp_path / "b.mp4", "blue"), tmp_path / "v" / "b.insv")
    others = {"1.JPG": "photo", "memo.m4a": "speech", "A001.braw": "raw", "a.LRV": "proxy", "clip.xyz": "its path"}
    others |= {"lone.srt": "subtitles", ".c.mp4.icloud": "iCloud"}
    for name in (*others, "a.en.srt"):
        (tmp_path / "v" / name).write_text("x")
    arguments = "index", tmp_path / "v", "--library", empty.path, "--channels", "picture"
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (0, "2 indexed.\n") and "Skipped 1 (1.JPG): a photo." in outcome.err
    skipped = cli(*arguments, "--json").json["skipped"]
    assert skipped.keys() == {str(tmp_path / "v" / name) for name in others}
    assert all(word in skipped[str(tmp_path / "v" / name)] for name, word in others.items())


def test_a_folder_without_footage_says_what_it_holds(tmp_path, empty):
    (tmp_path / "1.jpg").touch()
    with pytest.raises(TimespotError, match=r"no videos .* Skipped: 1 × a photo"):
        empty.index(tmp_path)


def test_what_is_linked_belongs_to_the_folder_of_the_link(tmp_path, empty):
    own, linked = clip(tmp_path / "v" / "own.mp4", "red"), clip(tmp_path / "drive" / "a.mp4", "blue")
    single = clip(tmp_path / "elsewhere" / "b.mp4", "green")
    (tmp_path / "v" / "day").mkdir()
    systems.symlink(tmp_path / "v" / "day" / "link", tmp_path / "drive")
    systems.symlink(tmp_path / "drive" / "best.mp4", Path(single))
    empty.index(tmp_path / "v")
    for colour, path in (("blue", linked), ("green", single)):
        assert hits(empty, colour, video=tmp_path / "v") == [(path, 2, False)]
    assert sorted(empty.forget(tmp_path / "v" / "day")) == [linked, single]
    assert empty.index().unchanged == [own] == [video.path for video in empty.videos()]
    assert len(empty.index(tmp_path / "v").done) == 2


def test_the_newest_subtitles_of_two_copies_count_and_go_on_counting(tmp_path, empty):
    clip(tmp_path / "v" / "1" / "a.mp4", "red")
    shutil.copytree(tmp_path / "v" / "1", tmp_path / "v" / "2")
    for number, word in ((1, "wrong"), (2, "right")):
        (subtitles := tmp_path / "v" / str(number) / "a.srt").write_text(f"1\n00:00:01,000 --> 00:00:02,000\n{word}\n")
        os.utime(subtitles, (number, number))
    empty.index(tmp_path / "v")
    assert [line.text for line in empty.transcript("a.mp4")] == ["right"] and not empty.index().done
    (tmp_path / "v" / "2").rename(tmp_path / "unplugged")
    assert not empty.index().done and [line.text for line in empty.transcript("a.mp4")] == ["right"]
    (tmp_path / "v" / "1" / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nbetter\n")
    assert empty.index().done and [line.text for line in empty.transcript("a.mp4")] == ["better"]


@pytest.mark.parametrize("damage", [b"", b"{", b"[]", b'{"format_version": 1}', b"\xff\0"])
def test_a_damaged_manifest_is_written_again_without_encoding(library, encoder, encoded, damage):
    expected = library.search("red")
    (library.path / "library.json").write_bytes(damage)
    with pytest.raises(TimespotError, match=r"library\.json is damaged\. Delete it, and then run timespot index"):
        Library(library.path)
    (library.path / "library.json").unlink()
    with pytest.raises(TimespotError, match=r"is missing\. To write it again, run timespot index"):
        Library(library.path).search("red")
    encoded.clear()
    assert not Library(library.path).index(encoder=encoder).done and encoded == [1]
    assert Library(library.path).search("red") == expected


def test_a_manifest_is_not_written_for_the_wrong_encoder(library, encoder, monkeypatch):
    (library.path / "library.json").unlink()
    original = timespot.search.picture.encoding.Lens.rows
    monkeypatch.setattr("timespot.search.picture.encoding.Lens.rows", lambda *given: original(*given)[:, ::-1])
    with pytest.raises(TimespotError, match="are not those of"):
        Library(library.path).index(encoder=encoder)
    assert not (library.path / "library.json").exists()


def test_extract_records_how_and_keeps_the_features_of_other_cards(tmp_path, encoder):
    out = tmp_path / "features"
    for folder, colour in (("day1", "red"), ("day2", "blue"), ("day2", "green")):
        timespot.extract(clip(tmp_path / folder / "C0001.MP4", colour), out, encoder=encoder, precision="fp32")
        shutil.rmtree(tmp_path / folder)
    record = json.loads((out / "C0001.json").read_text())
    assert (record["precision"], record["proxy"]) == ("fp32", None)
    for source, colours in ((out, ("red", "green")), (out / "replaced", ("blue",))):
        library = Library(tmp_path / colours[0])
        library.index(source)
        assert all(len(hits(library, colour)) == 1 for colour in colours)


def test_extract_keeps_apart_names_that_differ_only_in_case(tmp_path, encoder):
    videos = clip(tmp_path / "A.mp4", "red"), clip(tmp_path / "a.mov", "blue")
    timespot.extract(videos, tmp_path / "f", encoder=encoder)
    assert len({path.name.casefold() for path in (tmp_path / "f").glob("*.npy")}) == 2


def test_extract_leaves_a_users_json_of_the_same_name(tmp_path, encoder):
    (tmp_path / "a.json").write_text('{"camera": "left"}')
    for done in (1, 0):
        assert len(timespot.extract(clip(tmp_path / "a.mp4", "red"), tmp_path, encoder=encoder).done) == done
    assert (tmp_path / "a.json").read_text() == '{"camera": "left"}'


def test_a_video_that_was_measured_too_short_is_done_again(tmp_path, empty):
    empty.index(path := clip(tmp_path / "joined.mp4", "red", before=20))
    empty.add_note(path, "a mug", 1)
    folder = LibraryFolder(empty.path)
    (entry,) = folder.videos.entries()
    folder.tracks("speech").remove(entry.fingerprint)
    folder.tracks("picture").write(entry.fingerprint, folder.pictures.features(entry).rows[:10])
    folder.catalogue.record(path, entry.fingerprint, 10, entry.stamp, ready=True)
    assert (again := Library(empty.path)).index().done == [path]
    assert hits(again, "red") == [(path, 20, False)] and again.videos()[0].duration == 26 and again.notes()[0].indexed


def test_a_name_never_means_a_namesake_of_the_file_that_is_there(tmp_path, empty, monkeypatch, caplog):
    empty.index(first := clip(tmp_path / "day1" / "C0001.MP4", "red"))
    empty.index(clip(tmp_path / "day10" / "other.mp4", "red", before=3))
    assert hits(empty, "red", video=tmp_path / "day1") == [(first, 2, False)]
    second = clip(tmp_path / "day2" / "C0001.MP4", "blue")
    monkeypatch.chdir(tmp_path / "day2")
    for call in (empty.forget, empty.video, lambda name: empty.search("red", video=name)):
        with pytest.raises(TimespotError, match=r"day2.C0001\.MP4 is not in the library"):
            call("C0001.MP4")
    shutil.copy(second, first)
    assert not empty.import_notes({"video": first, "text": "a door", "start": 1}) and "has changed" in caplog.text


@pytest.fixture
def swapped(tmp_path, empty):
    """Two cards in turn at one path. The first had a note."""
    for colour in ("red", "blue"):
        empty.index(path := clip(tmp_path / "mount" / "C0001.MP4", colour))
        if colour == "red":
            empty.add_note(path, "the wuggle", 2, 5)
    return empty, path


def test_a_displaced_videos_notes_never_land_on_its_successor(swapped, tmp_path, cli):
    library, _ = swapped
    client, draft = TestClient(create_app(library), base_url="http://localhost"), {"text": "a", "start": 1}
    assert client.post("/api/notes", json=draft | {"video_id": 1}).status_code == 409
    assert client.post("/api/search", json={"q": "red", "video": 1}).status_code == 409
    (tmp_path / "n.csv").write_bytes(client.get("/api/notes.csv").content)
    (tmp_path / "n.json").write_text(cli("notes", "list", "--json", "--library", library.path).out)
    assert library.import_notes([tmp_path / "n.csv", tmp_path / "n.json", *library.notes()]) == []
    assert client.post("/api/notes", json=draft | {"video_id": 2}).status_code == 201


def test_forgetting_a_file_leaves_the_video_that_was_there_before(swapped):
    library, path = swapped
    assert library.forget(path) == [path] and len(list(library.path.glob("features/*"))) == 1
    assert library.forget("C0001", missing=True) == [path] and not list(library.path.glob("features/*"))


def test_a_card_that_is_unplugged_outlives_a_forgotten_copy(tmp_path, empty, monkeypatch):
    monkeypatch.setattr(identity, "_MOUNT_POINT", re.compile(re.escape(tmp_path.as_posix()) + "/Volumes/[^/]+"))
    empty.index(card := clip(tmp_path / "Volumes" / "card" / "a.mp4", "red"))
    empty.index((tmp_path / "Volumes" / "card").rename(tmp_path / "copy"))
    empty.forget(tmp_path / "copy")
    assert hits(empty, "red") == [(card, 2, True)]


def test_narration_follows_a_video_that_is_renamed(tmp_path, empty):
    path = Path(clip(tmp_path / "v" / "a.mp4", "red"))
    path.with_suffix(".srt").write_text("1\n00:00:03,000 --> 00:00:04,000\nthe wuggle\n")
    empty.index(path, narration=True)
    empty.index(moved := path.rename(tmp_path / "b.mp4"))
    assert empty.search("the wuggle", channels="notes")[0].video == str(moved)
    empty.index(moved, narration=False)
    with pytest.raises(TimespotError, match="no notes"):
        empty.search("the wuggle", channels="notes")


def test_features_that_a_new_catalogue_lacks_are_told_of_and_can_be_dropped(tmp_path, empty, caplog):
    clip(tmp_path / "v" / "a.mp4", "red")
    empty.index([tmp_path / "v", clip(tmp_path / "single.mp4", "blue")])
    (empty.path / "catalogue.sqlite").unlink()
    empty.forget(missing=True)
    empty.index()
    assert "does not list 1 videos" in caplog.text and len(list(empty.path.glob("features/*"))) == 2
    empty.forget(missing=True)
    assert len(list(empty.path.glob("features/*"))) == 1


def test_a_word_index_that_is_damaged_inside_is_made_again(tmp_path, empty):
    path = Path(clip(tmp_path / "a.mp4", "red"))
    path.with_suffix(".srt").write_text("1\n00:00:03,000 --> 00:00:04,000\nthe wuggle drives off\n")
    empty.index(path)
    expected, (index,) = empty.search("the wuggle"), empty.path.glob("search/speech-words-*")
    content = index.read_bytes()
    index.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    assert Library(empty.path).search("the wuggle") == expected


def test_a_transcript_is_not_written_as_another_videos(tmp_path, empty):
    empty.index([clip(tmp_path / "a.mp4", "red"), clip(tmp_path / "b.mp4", "blue")])
    with pytest.raises(TimespotError, match=r"for the transcript of b\.mp4"):
        empty.transcript("a", tmp_path / "b.srt")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("n.csv", "folder,video,time,text\nday2,C0001.MP4,1,no\nday1,C0001.MP4,2,yes", [("C0001", 2, "yes")]),
        ("n.csv", "video,time,unit,text\nwalk,0.05,min,a\nwalk,4000,ms,b", [("walk", 3, "a"), ("walk", 4, "b")]),
        ("n.jsonl", '{"video": "walk", "timestamp": 0.05, "unit": "min", "text": "a"}', [("walk", 3, "a")]),
        ("walk.part2.txt", "0:03 no", []),
        ("walk.srt", "1\n00:00:01,000 --> 00:00:03,000\nif a < b and c > d", [("walk", 2, "if a < b and c > d")]),
        ("walk.sbv", "0:00:01.000,0:00:03.000\nI stir\n", [("walk", 2, "I stir")]),
        ("walk.txt", "0:01 a\nC0001\n0:03 b", [("walk", 1, "a"), ("C0001", 3, "b")]),
    ],
)
def test_more_forms_of_notes_find_their_video_and_time(tmp_path, empty, name, text, expected):
    empty.index([clip(tmp_path / "day1" / "C0001.MP4", "red"), clip(tmp_path / "walk.mp4", "blue")])
    (tmp_path / name).write_text(text)
    assert [(Path(n.video).stem, n.start, n.text) for n in empty.import_notes(tmp_path / name)] == expected
