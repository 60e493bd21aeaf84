"""Backups, restoring them, and mending a library's damaged files."""

import json
import shutil
import zipfile

import pytest

import timespot
from support import systems
from support.clips import clip
from support.released import files_in
from support.remuxing import remux
from timespot import Evidence, Kept, Library, Origin, Restored, TimespotError
from timespot.store import backup
from timespot.store.folder import LibraryFolder


@pytest.fixture(scope="module")
def used(tmp_path_factory, encoder):
    """Read-only: a library with all that a backup holds, its footage, and its backup."""
    home = tmp_path_factory.mktemp("used")
    videos = [
        clip(home / "v" / name, colour)
        for name, colour in (("a.mp4", "red"), ("said/b.mp4", "blue"), ("c.mp4", "green"))
    ]
    library = Library(home / "library")
    library.index(home / "v", encoder=encoder, channels="picture")
    library.indexing.set_narrated(home / "v" / "said", True)
    library.add_notes((video, f"wug {n} café", n, n + 0.5 if n % 2 else None) for video in videos[:2] for n in range(4))
    origin = Origin("red", 2, 5, 0.9, [Evidence("picture", "red")])
    kept = Kept("k", library.video("a").content, videos[0], 2, 4, "the mug", origin)
    library.collections.keep(library.collections.save("Trip"), kept)
    timespot.teach([], library.path / "models" / "mine", library=library)
    library.forget("c")
    library.backup(home / "backup.zip")
    return home


def work_in(library):
    notes = [(n.video.rpartition("/")[2][0], n.text, n.start, n.end, n.missing) for n in library.notes()]
    moments = [
        (c.name, library.video("a").content == m.content, m.origin)
        for c in library.collections.all()
        for m in c.moments
    ]
    narrated = [library.indexing.is_narrated(library.video(name).path) for name in "ab"]
    return sorted(notes, key=str), moments, narrated, files_in(library.path / "models"), library.indexing.channels()


@pytest.mark.parametrize("is_indexed_first", [False, True])
def test_everything_comes_back_with_the_footage_elsewhere_and_remuxed(used, tmp_path, cli, encoder, is_indexed_first):
    footage, library = shutil.copytree(used / "v", tmp_path / "elsewhere"), Library(tmp_path / "library")
    remux(footage / "a.mp4", footage / "a.mkv")
    (footage / "a.mp4").unlink()
    if is_indexed_first:
        library.index(footage, encoder=encoder)
    restored = cli("restore", used / "backup.zip", "--library", library.path)
    assert restored.out == "Added notes: 8; kept moments: 1; models: 1.\n"
    assert ("Notes without footage: 8." in restored.err) != is_indexed_first
    for _ in range(2):
        assert list(library.index(footage).skipped) == [str(footage / "c.mp4")]
    assert work_in(library) == work_in(Library(used / "library")) and library.encoder == encoder
    assert library.restore(used / "backup.zip") == Restored() and len(library.notes()) == 8


def test_what_a_backup_forgot_stays_out_of_the_same_folder_until_it_is_named(used, tmp_path):
    (library := Library(tmp_path / "library")).restore(used / "backup.zip")
    assert list(library.index(used / "v").skipped) == [path := str(used / "v" / "c.mp4")]
    assert library.index(path).done == [path]
    assert library.restore(used / "backup.zip") == Restored() and len(library.videos()) == 3


def test_restoring_into_a_used_library_adds_only_what_it_lacks(used, tmp_path):
    library = Library(shutil.copytree(used / "library", tmp_path / "library"))
    library.remove_note(1, 2)
    library.add_note("a", "newer", 3)
    library.collections.save("Renamed", library.collections.all()[0].id)
    timespot.teach(
        [{"video": "a", "text": "more", "start": 1}], library.path / "models" / "mine", library=library, force=True
    )
    assert library.restore(used / "backup.zip") == Restored(notes=2, models=1)
    assert len(library.notes()) == 9 and [each.name for each in library.collections.all()] == ["Renamed"]
    assert len(library.models()) == 2 and library.restore(used / "backup.zip") == Restored()


def test_an_older_backup_brings_back_nothing_that_was_forgotten_since(used, tmp_path):
    library = Library(shutil.copytree(used / "library", tmp_path / "library"))
    library.forget(used / "v")
    assert library.restore(used / "backup.zip") == Restored() and not library.folders() and not library.models()


@pytest.mark.skipif(systems.WINDOWS, reason="it has no such modes")
def test_a_new_library_and_a_backup_are_private(used, tmp_path):
    (tmp_path / "empty").mkdir(0o755)
    Library(tmp_path / "empty").restore(used / "backup.zip")
    modes = [path.stat().st_mode & 0o777 for path in (used / "library", tmp_path / "empty", used / "backup.zip")]
    assert modes == [0o700, 0o700, 0o600]


def test_a_backup_replaces_only_a_backup_and_never_with_nothing(used, tmp_path, cli):
    (theirs := tmp_path / "theirs.zip").write_text("precious")
    assert "--force" in cli("backup", theirs, "--library", used / "library").err
    assert [cli("backup", tmp_path / "b.zip", "--library", used / "library").status for _ in range(2)] == [0, 0]
    assert "nothing to back up" in cli("backup", tmp_path / "b.zip", "--library", tmp_path / "mistyped").err


def edited(change):
    def edit(files):
        change(listed := json.loads(files["backup.json"]))
        files["backup.json"] = json.dumps(listed)

    return edit


PLACED = {"content": "a", "video": "", "steps": {"s": {"start": 2, "end": 1}}}
BACKWARDS = {"id": "l", "name": "List", "steps": [], "placements": [PLACED]}
FAULTS = {
    "escapes": (edited(lambda listed: listed.update(models=[".."])), "name in it is not valid"),
    "escapes on Windows": (edited(lambda listed: listed.update(models=["x\\..\\..\\y"])), "name in it is not valid"),
    "absolute": (lambda files: files.update({"/tmp/x": "x"}), "which no backup does"),
    "bomb": (lambda files: files.update({"backup.json": files["backup.json"] + b" " * (8 << 20)}), "over the limit"),
    "no list": (lambda files: files.pop("backup.json"), "backup.json"),
    "no object": (lambda files: files.update({"backup.json": "[]"}), "no object"),
    "nested": (lambda files: files.update({"backup.json": "[" * 100_000}), "not a usable"),
    "weights": (lambda files: files.update({max(files): files[max(files)] + b"x"}), "checksum"),
    "newer": (edited(lambda listed: listed.update(format_version=2)), "Upgrade timespot"),
    "type": (edited(lambda listed: listed["notes"][-1].__setitem__(3, "soon")), "valid number"),
    "not a number": (edited(lambda listed: listed["notes"][-1].__setitem__(3, float("nan"))), "finite"),
    "fingerprint": (edited(lambda listed: listed["videos"][0].update(content="../../x")), "fingerprint"),
    "step": (edited(lambda listed: listed.update(step_lists=[BACKWARDS])), "a step in it"),
    "hearing": (edited(lambda listed: listed["settings"].update(hearing={"": {"x": "y"}})), "setting"),
    "channel": (edited(lambda listed: listed["settings"].update(channels=["../x"])), "picture"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_archive_is_refused_before_anything_changes(used, tmp_path, fault):
    with (
        zipfile.ZipFile(used / "backup.zip") as good,
        zipfile.ZipFile(tmp_path / "bad.zip", "w", zipfile.ZIP_DEFLATED) as bad,
    ):
        FAULTS[fault][0](files := {name: good.read(name) for name in good.namelist()})
        for name, content in files.items():
            bad.writestr(name, content)
    with pytest.raises(TimespotError, match=FAULTS[fault][1]):
        Library(tmp_path / "library").restore(tmp_path / "bad.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.zip"]


def test_an_archive_with_any_byte_changed_or_cut_is_refused_or_the_same(used, tmp_path, rng):
    whole, expected, refused = (used / "backup.zip").read_bytes(), backup.read(used / "backup.zip"), 0
    for place in [*rng.integers(len(whole), size=20), *range(len(whole) - 260, len(whole), 3)]:
        for content in whole[:place], whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]:
            (tmp_path / "bad.zip").write_bytes(content)
            try:
                assert backup.read(tmp_path / "bad.zip") == expected
            except TimespotError:
                refused += 1
    assert refused > 140


NOTES = [
    ("a" * 24, "/a.mp4", f"note {number} " + "of some length " * 3, number + 0.1, number + 0.7) for number in range(150)
]
DAMAGE = {
    "a few bytes short": (lambda content: content[:-3], 149),
    "half": (lambda content: content[: len(content) // 2 + 100], 30),
    "a page of zeros": (lambda content: content[: 5 * 4096] + bytes(4096) + content[6 * 4096 :], 150),
    "a letter": (lambda content: content.replace(b"note 77 ", b"mote 77 ", 1), 149),
    "no header": (lambda content: bytes(100) + content[100:], 0),
    "empty": (lambda content: b"", 0),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_notes_are_never_misread_and_what_is_whole_is_saved(tmp_path, cli, damage):
    LibraryFolder(tmp_path / "library").notes.merge(NOTES)
    Library(tmp_path / "library").backup(tmp_path / "backup.zip")
    file, (spoil, least), where = (
        tmp_path / "library" / "notes.sqlite",
        DAMAGE[damage],
        ("--library", tmp_path / "library"),
    )
    file.write_bytes(spoilt := spoil(file.read_bytes()))
    refusal = cli("notes", "list", *where).err
    assert "notes.sqlite is damaged" in refusal and cli("backup", tmp_path / "backup.zip", *where).status == 1
    assert cli("restore", *where).status == 0 and file.with_name("notes.damaged.bak").read_bytes() == spoilt
    saved = LibraryFolder(file.parent).notes.stored()
    assert set(saved) <= set(NOTES) and len(saved) >= least
    assert f"{len(saved)} of its notes can be saved. To keep those, run: timespot restore" in refusal
    file.write_bytes(spoilt)
    Library(file.parent).restore(tmp_path / "backup.zip")
    assert sorted(LibraryFolder(file.parent).notes.stored()) == sorted(NOTES)
