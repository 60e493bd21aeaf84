"""What `index` takes, what it says of the rest, and what it mends."""

import os
import shutil
from pathlib import Path

import pytest

from support import systems
from support.clips import clip, hits
from timespot import Library, TimespotError
from timespot.index.extractors import picture
from timespot.store.folder import LibraryFolder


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
    others = {"1.JPG": "photo", "memo.m4a": "speech", "A001.braw": "raw", "a.LRV": "proxy", "clip.xyz": "named"}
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


def test_a_damaged_manifest_is_written_again_without_encoding(library, encoder, encoded):
    expected = library.search("red")
    for damage in b"", b"{", b"[]", b'{"format_version": 1}', b"\xff\0":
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
    original = picture.PictureExtractor.first_row
    monkeypatch.setattr(picture.PictureExtractor, "first_row", lambda *given: original(*given)[::-1])
    with pytest.raises(TimespotError, match="are not those of"):
        Library(library.path).index(encoder=encoder)
    assert not (library.path / "library.json").exists()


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


def test_a_word_index_that_is_damaged_inside_is_made_again(tmp_path, empty):
    path = Path(clip(tmp_path / "a.mp4", "red"))
    path.with_suffix(".srt").write_text("1\n00:00:03,000 --> 00:00:04,000\nthe wuggle drives off\n")
    empty.index(path)
    expected, (index,) = empty.search("the wuggle"), empty.path.glob("search/speech-words*")
    content = index.read_bytes()
    index.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    assert Library(empty.path).search("the wuggle") == expected
