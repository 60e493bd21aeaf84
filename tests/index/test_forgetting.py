"""Dropping videos from a library."""

import re
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import timespot
from support.clips import clip, hits
from support.released import copy_of
from support.remuxing import remux, unfinished
from support.videos import scenes_video
from timespot import Evidence, Kept, Library, LikeNote, Origin, TimespotError
from timespot.api import media
from timespot.media.discovery import identity
from timespot.store import tracks
from timespot.store.derived.cache import previews_folder
from timespot.store.derived.words import WordIndex
from timespot.store.folder import LibraryFolder


def test_a_moved_video_leaves_nothing_when_it_is_forgotten(tmp_path, empty):
    empty.index(clip(tmp_path / "a.mp4", "red"))
    empty.index((tmp_path / "a.mp4").rename(tmp_path / "b.mp4"))
    empty.forget("b.mp4")
    assert not empty.videos() and not empty.videos("displaced") and not list(empty.path.glob("*/**/*.npy"))
    assert b"a.mp4" not in (empty.path / "catalogue.sqlite").read_bytes()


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


def test_a_card_that_is_unplugged_outlives_a_forgotten_copy(tmp_path, empty, monkeypatch):
    monkeypatch.setattr(identity, "_MOUNT_POINT", re.compile(re.escape(tmp_path.as_posix()) + "/Volumes/[^/]+"))
    empty.index(card := clip(tmp_path / "Volumes" / "card" / "a.mp4", "red"))
    empty.index((tmp_path / "Volumes" / "card").rename(tmp_path / "copy"))
    empty.forget(tmp_path / "copy")
    assert hits(empty, "red") == [(card, 2, True)]


def test_features_that_a_new_catalogue_lacks_are_told_of_and_can_be_dropped(tmp_path, empty, caplog):
    clip(tmp_path / "v" / "a.mp4", "red")
    empty.index([tmp_path / "v", clip(tmp_path / "single.mp4", "blue")])
    (empty.path / "catalogue.sqlite").unlink()
    empty.forget(missing=True)
    empty.index()
    assert "does not list 1 videos" in caplog.text and len(list(empty.path.glob("features/*"))) == 2
    empty.forget(missing=True)
    assert len(list(empty.path.glob("features/*"))) == 1


def test_a_name_that_fits_two_missing_videos_drops_neither(tmp_path, empty):
    paths = [clip(tmp_path / day / "C0001.MP4", colour) for day, colour in (("day1", "red"), ("day2", "blue"))]
    empty.index(paths)
    for path in paths:
        Path(path).unlink()
    with pytest.raises(TimespotError, match="Add its folder"):
        empty.forget("C0001", missing=True)
    assert empty.forget("day2/C0001", missing=True) == paths[1:]


def spoken(path, colour, word, seconds=8):
    scenes_video(path, [("grey", 2), (colour, seconds - 2)], fps=1)
    path.with_suffix(".srt").write_text(f"1\n00:00:03,000 --> 00:00:04,000\nthe {word} drives off\n")
    return path


def traces(library, content, *secrets):
    """The files that are named for the video, or that hold any of those bytes, even inside a zip."""

    def held(file):
        if file.suffix != ".zip":
            return file.read_bytes()
        with zipfile.ZipFile(file) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    files = [file for folder in (library.path, previews_folder()) for file in folder.rglob("*") if file.is_file()]
    named = [file for file in files if content in str(file) and file.suffix != ".lock"]
    return named + [file for file in files if any(secret in held(file) for secret in secrets)]


def test_no_byte_of_its_words_or_pictures_is_left(tmp_path, empty):
    secret, other = (
        spoken(tmp_path / "v" / "a.mp4", "red", "zygote"),
        spoken(tmp_path / "v" / "b.mp4", "blue", "quokka"),
    )
    empty.index(tmp_path / "v", narration=True)
    empty.add_notes((video, f"wug {second}", second, None) for video in (secret, other) for second in range(4))
    timespot.teach([], empty.path / "models" / "taught", library=empty)
    content, trip = empty.video(secret).content, empty.collections.save("Trip")
    for name, video, channel in (("k", secret, "speech"), ("l", other, "notes")):
        origin = Origin("drives", 3, 4, 0.9, [Evidence(channel, "the zygote drives off")])
        empty.collections.keep(trip, Kept(name, empty.video(video).content, str(video), 3, 4, "", origin))
    empty.media(secret).preview(0, 2)
    (empty.path / "search" / ".speech-words.npy.0a0a0a0a.part").write_text("zygote")
    row = np.load(empty.path / "features" / f"{content}.npy")[-1].tobytes()
    assert len(traces(empty, content, b"zygot", row)) > 6
    empty.forget(secret)
    assert traces(empty, content, b"zygot", row) == []
    assert len(empty.notes()) == 8 and len(empty.collections.all()[0].moments) == 2
    assert empty.search("wug 3", model=empty.models()["taught"])[0].video == str(other)


def test_a_kept_moment_that_only_looks_like_its_narration_no_longer_quotes_that(tmp_path, empty):
    secret, other = spoken(tmp_path / "v" / "a.mp4", "red", "zygote"), clip(tmp_path / "v" / "b.mp4", "blue")
    empty.index(tmp_path / "v", narration=True)
    content, like = empty.video(secret).content, LikeNote("like-note", "the zygote drives off", str(secret), 1)
    origin = Origin("drives", 3, 4, 0.9, [like, Evidence("picture", "drives")])
    empty.collections.keep(empty.collections.save("Trip"), Kept("k", empty.video(other).content, "", 3, 4, "", origin))
    assert empty.path / "collections.sqlite" in traces(empty, content, b"zygot")
    empty.forget(secret)
    assert traces(empty, content, b"zygot") == []
    assert empty.collections.all()[0].moments[0].origin.evidence == [Evidence("picture", "drives")]


def test_the_backup_of_an_upgrade_forgets_too(tmp_path, encoder):
    stored = copy_of("0.2.0", tmp_path, encoder)
    shutil.copytree(stored / "taught", stored / "library" / "models" / "taught")
    content = (library := Library(stored / "library")).video("one").content
    secrets = f"rows.{content}".encode(), b"batch 4471"
    assert library.path / "backups" / "before-format-2.zip" in traces(library, content, *secrets)
    library.forget("one")
    assert traces(library, content, *secrets) == []
    assert Library(tmp_path / "new").restore(library.path / "backups" / "before-format-2.zip").notes == 2


@pytest.mark.parametrize("when", ["Reading", "Taking a first", "Indexing", "Transcribing", "Building"])
def test_a_video_that_is_forgotten_while_it_is_indexed_stays_forgotten(tmp_path, empty, when):
    empty.index(clip(tmp_path / "v" / "a.mp4", "blue"))
    path, contents = spoken(tmp_path / "v" / "sub" / "b.mp4", "red", "zygote", seconds=125), []
    clip(tmp_path / "v" / "z" / "c.mp4", "green")

    def forget(label, done, total):
        if label.startswith(when) and not contents and (place := Library(empty.path).places().get(str(path))):
            contents.append(place.content)
            Library(empty.path).forget(path.parent if when == "Indexing" else path)

    report = empty.index(tmp_path / "v", progress=forget)
    assert str(path) in (report.done if when == "Building" else report.skipped) and not report.failed
    assert traces(empty, *contents, b"zygot") == [] and not empty.index().done and len(empty.videos("all")) == 2


def test_a_file_that_is_forgotten_after_it_was_named_to_index_stays_so(tmp_path, empty):
    empty.index(path := clip(tmp_path / "a.mp4", "red"), channels="picture")
    forget = lambda label, *_: label == "Checking files" and Library(empty.path).forget(path)  # noqa: E731
    assert list(empty.index(path, channels="picture,speech", progress=forget).skipped) == [path]
    assert not empty.videos("all") and not list(empty.path.rglob("*.npy"))


@pytest.mark.parametrize("writer", ["words", "keys", "preview"])
def test_what_was_about_to_be_cached_is_not(tmp_path, empty, monkeypatch, writer):
    empty.index(spoken(tmp_path / "b.mp4", "blue", "quokka"))
    path, content = spoken(tmp_path / "a.mp4", "red", "zygote"), identity.fingerprint(tmp_path / "a.mp4")
    owner, name = {"words": (WordIndex, "_add"), "keys": (tracks, "replacing"), "preview": (media, "write_clip")}[
        writer
    ]
    original, forgotten = getattr(owner, name), []

    def after_forgetting(*arguments, **options):
        is_due = writer != "keys" or (arguments[0].stem == content and "search" in arguments[0].parts)
        if is_due and not forgotten:
            forgotten.append(path)
            Library(empty.path).forget(path)
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, after_forgetting)
    empty.index(path)
    if writer == "preview":
        with pytest.raises(TimespotError, match="no longer in the library"):
            empty.media(path).preview(0, 2)
    assert forgotten and traces(empty, content, b"zygot") == []


def test_it_is_the_footage_that_is_forgotten_and_not_its_name(tmp_path, empty):
    path, _ = Path(clip(tmp_path / "v" / "a.mp4", "red")), clip(tmp_path / "v" / "b.mp4", "green")
    empty.index(tmp_path / "v")
    empty.forget(path)
    elsewhere = remux(path, tmp_path / "w" / "renamed.mkv")
    clip(path, "blue")
    assert empty.index().done == [str(path)] and list(empty.index(elsewhere.parent).skipped) == [str(elsewhere)]
    assert not empty.index().done and empty.index(elsewhere).done == [str(elsewhere)]


@pytest.mark.parametrize("is_named", [False, True])
def test_a_library_that_moves_with_its_footage_is_the_same(tmp_path, encoder, is_named):
    old, new = tmp_path / "old", tmp_path / "new"
    for name, colour in (("said/a.mp4", "red"), ("private/b.mp4", "blue"), ("c.mp4", "green")):
        clip(old / "v" / name, colour)
    (library := Library(old / "library")).index(old / "v", encoder=encoder)
    library.indexing.set_narrated(old / "v" / "said", True)
    library.forget([old / "v" / "private", old / "v" / "c.mp4"])
    clip(old / "v" / "private" / "later.mp4", "yellow")
    old.rename(new)
    report = (library := Library(new / "library")).index(new / "v" if is_named else None)
    assert (report.done, report.missing, len(report.skipped)) == ([], [], 3)
    assert [video.path for video in library.videos("all")] == [str(new / "v" / "said" / "a.mp4")]
    assert library.folders() == [str(new / "v")] and library.indexing.is_narrated(new / "v" / "said" / "more.mp4")


def test_only_its_own_name_takes_back_what_was_forgotten(tmp_path, empty):
    file, inside = clip(tmp_path / "v" / "a.mp4", "red"), clip(tmp_path / "v" / "private" / "b.mp4", "blue")
    empty.index(tmp_path / "v")
    empty.forget([file, tmp_path / "v" / "private"])
    later = clip(tmp_path / "v" / "private" / "c.mp4", "green")
    for paths in (tmp_path / "v", None):
        assert sorted(empty.index(paths).skipped) == [file, inside, later] and not empty.videos("all")
    assert empty.index(tmp_path / "v" / "private").done == [inside, later]
    assert empty.index(file).done == [file] and not empty.index().skipped


@pytest.mark.parametrize("by", ["an earlier release", "this one"])
def test_a_file_that_was_forgotten_without_a_signature_stays_so_when_it_is_remuxed(tmp_path, empty, by):
    empty.index((path := Path(clip(tmp_path / "v" / "a.mp4", "red"))).parent)
    if by == "this one":
        (empty.path / "identities.sqlite").unlink()
    empty.forget(path)
    if by == "an earlier release":
        (empty.path / "identities.sqlite").unlink()
        LibraryFolder(empty.path).change_settings(lambda old: replace(old, forgotten=[str(path)]))
        assert not empty.index().done
    renamed = remux(path, path.with_name("b.mkv"))
    clip(path, "blue")
    report = empty.index()
    assert (report.done, list(report.skipped)) == ([str(path)], [str(renamed)])


def test_a_forgotten_recording_stays_so_when_it_is_finished(tmp_path, empty):
    whole = scenes_video(tmp_path / "whole.mp4", [("red", 4), ("blue", 4)], options={"g": "5", "bf": "0"})
    empty.index((path := unfinished(whole, tmp_path / "v" / "a.mkv", 0.8)).parent)
    empty.forget(path)
    remux(whole, path)
    assert list(empty.index().skipped) == [str(path)] and not list(empty.path.rglob("*.npy"))
    assert empty.index(path).done == [str(path)]
