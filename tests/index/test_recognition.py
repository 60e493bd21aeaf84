"""Notes, kept moments and tracks belong to the footage, and not to its bytes."""

import os
import shutil

import numpy as np
import pytest

import timespot
from support import systems
from support.clips import clip
from support.palette import COLOURS
from support.remuxing import remux, unfinished
from support.videos import flat, scenes_video, tone, write_video
from timespot import Clip, Kept, Library
from timespot.core.files import fingerprint
from timespot.index import intake, recognition
from timespot.index.extractors import picture, speech
from timespot.media.decode.probe import inspect_any
from timespot.media.discovery.signature import read_media

pytestmark = pytest.mark.usefixtures("no_meanings")

SCENES = [("grey", 4), ("red", 4), ("blue", 4), ("green", 4), ("yellow", 4)]
PLAIN = {"g": "5", "bf": "0"}


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    return scenes_video(path, SCENES, sound=tone(440, 20), options=PLAIN)


@pytest.fixture
def work(monkeypatch):
    """The rows that are encoded, the times from which speech is heard, and the files that are read whole."""
    done, encode, read = {"rows": [], "heard": [], "read": []}, picture.encode_rows, recognition.read_media

    def rows(video, spec, vision, wanted, *known):
        done["rows"] += wanted
        return encode(video, spec, vision, wanted, *known)

    def voiced(video, start):
        done["heard"].append(start)
        return (([], until) for until in (*np.arange(start + 4, video.duration, 4), video.duration))

    monkeypatch.setattr(picture, "encode_rows", rows)
    monkeypatch.setattr(speech, "_voiced", voiced)
    monkeypatch.setattr(recognition, "read_media", lambda video, *a: done["read"].append(video.path) or read(video, *a))

    def since():
        taken = {name: each.copy() for name, each in done.items()}
        for each in done.values():
            each.clear()
        return taken

    return since


def noted(library, path):
    library.index(path.parent)
    library.add_note(path, "the wuggle", 1, 3)
    library.collections.keep(library.collections.save("Trip"), Kept("a", library.video(path).content, str(path), 1, 3))
    return path


def placed(source, path):
    path.parent.mkdir(exist_ok=True)
    return shutil.copy(source, path)


def work_on(library, path):
    """The times of the notes and of the kept moments that are on the footage now at a path."""
    video, moments = library.video(path), library.collections.all()[0].moments
    notes = [(n.start, n.end) for n in library.notes() if n.fingerprint.startswith(video.content) and not n.missing]
    return notes, [(kept.start, kept.end) for kept in moments if kept.content == video.content]


BOTH, NEITHER = ([(1, 3)], [(1, 3)]), ([], [])


def test_retagging_and_remuxing_change_nothing(film, tmp_path, empty, work):
    path = noted(empty, placed(film, tmp_path / "v" / "a.mp4"))
    before, _ = empty.video(path), work()
    for name, delay in (("a.mp4", 0), ("b.mkv", 0), ("c.ts", 9), ("d.mp4", 0)):
        old, path = path, remux(path, path.with_name(name), delay=delay)
        if old != path:
            old.unlink()
        report = empty.index()
        assert (report.done, report.missing, work()) == ([], [], {"rows": [], "heard": [], "read": [path]})
        assert work_on(empty, path) == BOTH and [video.id for video in empty.videos("all")] == [before.id]
        assert empty.thumbnail(path, 6).getpixel((5, 5))[0] > 200
    empty.index()
    empty.index(path.rename(tmp_path / "moved.mp4"))
    assert not work()["read"], "neither an unchanged file nor a moved one is read again"


def test_a_file_and_its_remux_are_one_video(film, tmp_path, empty, work):
    other = remux(path := placed(film, tmp_path / "v" / "a.mp4"), tmp_path / "v" / "a.mkv")
    empty.index(path.parent)
    assert [(video.path, video.copies) for video in empty.videos()] == [(str(other), (str(path),))]
    assert len(work()["rows"]) == 20
    assert empty.index(placed(film, tmp_path / "copy.mp4")).unchanged and not work()["rows"]


def test_the_start_of_a_card_can_be_searched_before_the_rest_is_read(tmp_path, empty, monkeypatch):
    monkeypatch.setattr(intake, "BATCH_BYTES", 1)
    paths, found = [clip(tmp_path / "v" / f"{colour}.mp4", colour) for colour in ("blue", "red")], []

    def search(label, *_):
        if label == "Reading red.mp4":
            found.append(Library(empty.path).search("blue")[0].video)

    assert empty.index(tmp_path / "v", progress=search).done == paths and found == paths[:1]


@pytest.mark.parametrize(
    ("codec", "sound", "suffix", "others"),
    [
        ("libx265", "aac", ".mp4", [".ts", ".mkv"]),
        ("mpeg2video", "mp2", ".ts", [".mkv"]),
        ("mpeg4", "pcm_s16le", ".mov", [".mkv"]),
    ],
)
def test_other_codecs_have_one_signature_in_any_container(tmp_path, codec, sound, suffix, others):
    options = {"x265-params": "log-level=none:pools=none"} if codec == "libx265" else {}
    settings = {"fps": 25, "codec": codec, "sound": tone(440, 1), "sound_codec": sound, "options": options}
    path = scenes_video(tmp_path / f"a{suffix}", [("red", 0.5), ("blue", 0.5)], **settings)
    ours, *theirs = (
        read_media(inspect_any(each)).signature for each in [path, *(remux(path, tmp_path / f"b{s}") for s in others)]
    )
    assert len(ours.traces) == 2 and all(ours.matches(each) and ours.digest == each.digest for each in theirs)


@pytest.mark.parametrize(
    ("first", "last"), [("a.mkv", "a.mkv"), ("a.mp4", "a.mp4"), ("a.mkv", "done.mp4"), ("a.ts", "b.mkv")]
)
def test_a_recording_that_is_finished_has_only_its_end_encoded(film, tmp_path, empty, work, first, last):
    path = noted(empty, unfinished(film, tmp_path / "v" / first, 0.6))
    seconds, _ = empty.video(path).duration, work()
    empty.export_notes(tmp_path / "notes.csv")
    path.unlink()
    report = empty.index((path := remux(film, path.with_name(last))).parent)
    done = work()
    assert 8 < seconds < 15 and done["rows"] == list(range(done["rows"][0], 20)) and done["rows"][0] >= seconds - 3
    assert done["heard"] == [8] and not report.missing and work_on(empty, path) == BOTH
    assert [round(video.duration) for video in empty.videos("all")] == [20] and len(empty.notes()) == 1
    fresh = Library(tmp_path / "fresh")
    fresh.index(path)
    assert np.allclose(*(np.load(next(each.path.glob("features/*"))) for each in (empty, fresh)), atol=0.02)
    empty.remove_note(empty.notes()[0].id)
    assert [note.video for note in empty.import_notes(tmp_path / "notes.csv")] == [str(path)]


def fixed_camera(path, seed):
    noise = np.random.default_rng(seed).integers(-3, 4, (30, 48, 64, 3))
    return write_video(path, [(flat(COLOURS["grey"]) + each).astype(np.uint8) for each in noise])


LOOKALIKES = {
    "a fixed camera": fixed_camera,
    "the same titles": lambda path, n: scenes_video(path, [*SCENES, (("red", "blue")[n], 1 + n)], options=PLAIN),
    "another middle": lambda path, n: scenes_video(path, [("grey", 6), (("red", "blue")[n], 0.2), ("grey", 6)]),
    "black, with other sound": lambda path, n: scenes_video(path, [("black", 6)], sound=tone(440 + 100 * n, 6)),
    "slowed down": lambda path, n: remux(scenes_video(path, SCENES), path, speed=1 - n / 2),
}


@pytest.mark.parametrize("kind", LOOKALIKES)
def test_other_footage_in_the_same_place_inherits_nothing(tmp_path, empty, work, kind):
    path = noted(empty, LOOKALIKES[kind](tmp_path / "v" / "a.mp4", 0))
    original = path.read_bytes()
    assert empty.index(LOOKALIKES[kind](path, 1)).done and work_on(empty, path) == NEITHER
    assert [(note.missing, note.displaced) for note in empty.notes()] == [(True, True)]
    path.write_bytes(original)
    assert not empty.index().done and work_on(empty, path) == BOTH


def test_a_film_that_begins_with_a_whole_clip_does_not_get_its_notes(film, tmp_path, empty):
    titles = noted(empty, remux(unfinished(film, tmp_path / "part.mkv", 0.5), tmp_path / "v" / "titles.mp4"))
    titles.unlink()
    empty.index(path := placed(film, tmp_path / "v" / "film.mp4"))
    assert work_on(empty, path) == NEITHER and [note.video for note in empty.notes()] == [str(titles)]


def test_other_sound_keeps_the_pictures_and_notes_but_is_heard_again(film, tmp_path, empty, work):
    path = noted(empty, placed(film, tmp_path / "v" / "a.mp4"))
    dub, _ = scenes_video(tmp_path / "dub.mp4", SCENES, sound=tone(880, 20)), work()
    empty.index(remux(path, path, sound_from=dub))
    assert work() == {"rows": [], "heard": [0], "read": [path]} and work_on(empty, path) == BOTH
    assert len(empty.videos("all")) == len(list(empty.path.glob("tracks/speech/*.npy"))) == 1


def test_notes_are_shifted_when_a_remux_shows_what_an_edit_list_hid(tmp_path, empty):
    whole = scenes_video(tmp_path / "whole.mp4", SCENES, options={"bf": "0"})
    noted(empty, remux(whole, tmp_path / "v" / "a.mp4", delay=-2)).unlink()
    empty.index(path := remux(whole, tmp_path / "v" / "a.mkv"))
    assert work_on(empty, path) == ([(3, 5)], [(3, 5)])


@pytest.mark.parametrize("keeps_time", [False, not systems.WINDOWS])
def test_a_change_between_the_fingerprints_samples_is_noticed(tmp_path, empty, keeps_time):
    pictures = [flat(40 * (number % 5), 320, 240) for number in range(60)]
    path = noted(empty, write_video(tmp_path / "v" / "a.avi", pictures, codec="rawvideo"))
    before, original, time = fingerprint(path), path.read_bytes(), path.stat().st_mtime_ns
    with path.open("r+b") as file:
        file.seek((len(original) - 65536) * 31 // 63 + 70_000)
        file.write(b"\xff" * 100)
    os.utime(path, ns=(1, time if keeps_time else 1))
    other = shutil.copy2(path, tmp_path / "other.avi")
    assert fingerprint(path) == before and empty.index().done == [str(path)] and work_on(empty, path) == NEITHER
    assert len(empty.videos()) == len(empty.videos("displaced")) == 1
    path.write_bytes(original)
    assert not empty.index().done and work_on(empty, path) == BOTH
    assert not empty.index(other).done and work_on(empty, other) == NEITHER


def test_a_library_without_signatures_gets_them_or_else_goes_by_sight(film, tmp_path, empty, work):
    path, still = noted(empty, placed(film, tmp_path / "v" / "a.mp4")), fixed_camera(tmp_path / "v" / "still.mp4", 0)
    empty.index()
    empty.add_note(still, "nobody", 2)
    (empty.path / "identities.sqlite").unlink()
    empty.index([remux(path, path), fixed_camera(still, 1)])
    assert work_on(empty, path) == BOTH and [note.missing for note in empty.notes()] == [False, True]
    (empty.path / "identities.sqlite").unlink()
    assert not empty.index().done and work()
    assert not empty.index(remux(path, path, title="again")).done and not work()["rows"]
    assert work_on(empty, path) == BOTH


def test_exported_notes_find_their_footage_in_any_library_and_no_other(film, tmp_path, empty, cli, caplog):
    path = noted(empty, placed(film, tmp_path / "v" / "a.mp4"))
    empty.export_notes(tmp_path / "n.csv")
    (tmp_path / "n.json").write_text(cli("notes", "list", "--json", "--library", empty.path).out)
    other, renamed = Library(tmp_path / "other"), remux(path, tmp_path / "b.mkv")
    other.index(scenes_video(path, [("red", 9)]))
    sources = tmp_path / "n.csv", tmp_path / "n.json", empty.notes()[0]
    assert other.import_notes(sources) == other.import_notes(sources, video=path) == []
    assert "when these notes were exported is not in" in cli("notes", "import", sources[0], "--library", other.path).err
    other.index(renamed)
    for source in sources:
        (note,) = other.import_notes(source)
        assert (note.video, note.start, note.end) == (str(renamed), 1, 3)
        other.remove_note(note.id)


def test_notes_are_moved_by_hand_to_a_trimmed_copy(film, tmp_path, empty, cli):
    path, where = noted(empty, placed(film, tmp_path / "v" / "a.mp4")), ("--library", empty.path)
    ids = [empty.add_note(path, "early", 0.5).id, empty.add_note(path, "late", 9).id]
    empty.backup(tmp_path / "before.zip")
    empty.index(scenes_video(path, [("grey", 2), *SCENES[1:]]))
    listed = cli("notes", "list", *where)
    assert "a.mp4 (not in the library)" in listed.out and "3 without footage" in listed.err
    assert cli("notes", "move", "a", "a", "--shift", "nan", *where).status == 2
    moved = cli("notes", "move", "a", "a", "--shift", "-2", *where)
    assert moved.out == "2 notes and 1 kept moments moved.\n" and "1 would lie outside" in moved.err
    assert work_on(empty, path) == ([(0, 1), (7, None)], [(0, 1)])
    assert {note.id: note.missing for note in empty.notes()} == {1: False, ids[0]: True, ids[1]: False}
    assert empty.restore(tmp_path / "before.zip").notes == 0 and len(empty.notes()) == 3


def test_a_reel_in_the_librarys_folder_is_not_footage_unless_it_is_named(film, tmp_path, empty):
    empty.index((path := placed(film, tmp_path / "v" / "a.mp4")).parent)
    empty.export([Clip(path, 4, 5)], reel := tmp_path / "v" / "reel.mp4")
    assert empty.index().skipped == {str(reel): "a reel that timespot exported"}
    assert empty.index(reel).done == [str(reel)] and not empty.index().skipped


def test_a_clip_is_footage_only_in_a_library_that_lacks_its_source(film, tmp_path, empty):
    empty.index((path := placed(film, tmp_path / "v" / "a.mp4")).parent)
    part = timespot.cut(path, 4, 5, tmp_path / "v" / "clips" / "part.mp4")
    assert empty.index().skipped == {str(part): "a clip that timespot cut from a.mp4"}
    assert Library(tmp_path / "other").index(part.parent).done == [str(part)]
    empty.forget(path)
    assert not empty.index().done and empty.index(part).done == [str(part)]


@pytest.mark.parametrize("is_indexed_first", [False, True])
def test_a_backup_of_a_recording_in_progress_is_restored_onto_the_finished_one(film, tmp_path, empty, is_indexed_first):
    path = noted(empty, unfinished(film, tmp_path / "v" / "a.mkv", 0.6))
    empty.backup(tmp_path / "backup.zip")
    remux(film, path)
    other = Library(tmp_path / "other")
    for library in (empty, other) if is_indexed_first else (empty,):
        library.index(path)
    for library in empty, other:
        library.restore(tmp_path / "backup.zip")
        library.index(path)
        assert work_on(library, path) == BOTH and len(library.notes()) == 1
