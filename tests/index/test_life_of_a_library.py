"""Any sequence of what people do with files and a library: no note is lost or strays, and nothing forgotten returns.

LIBRARY_LIVES=300 runs that many sequences.
"""

import os
import shutil
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from support.remuxing import remux
from support.videos import scenes_video
from timespot import Library

COLOURS = "red", "green", "blue"
PATHS = st.sampled_from(["a.mp4", "b.mp4", "b.mkv", "sub/a.mp4", "sub/c.ts"])
CHOICE = st.integers(0, 5)


class Life(RuleBasedStateMachine):
    """Three clips that begin alike and last as long. A note's text names its clip's colour."""

    def __init__(self, clips, encoder, scratch):
        super().__init__()
        self.clips, self.encoder, self.home = clips, encoder, Path(tempfile.mkdtemp(dir=scratch))
        self.library, self.root, self.numbers = Library(self.home / "library"), self.home / "footage", count()
        self.files, self.colours = {}, {}  # what each path holds, and each content
        self.notes, self.forgotten, self.backups = set(), set(), []
        for name, colour in (("a.mp4", "red"), ("sub/a.mp4", "green")):
            self.record(name, colour)
        self.library.index(self.root, encoder=encoder, channels="picture")
        self.index()
        self.note(0)
        self.backup()

    def chosen(self, choice, names=None):
        names = sorted(names or self.files)
        return names[choice % len(names)]

    def indexed(self):
        """The files that the library has, as they are now."""
        places = {path for video in self.library.videos() if not video.missing for path in (video.path, *video.copies)}
        return [name for name in self.files if str(self.root / name) in places]

    @rule(name=PATHS, colour=st.sampled_from(COLOURS))
    def record(self, name, colour):
        remux(self.clips[colour], self.root / name, title=str(next(self.numbers)))
        self.files[name] = colour

    @rule(choice=CHOICE)
    def retag(self, choice):
        path = self.root / self.chosen(choice)
        remux(path, path, title=str(next(self.numbers)))

    @rule(choice=CHOICE, to=PATHS, keeps=st.booleans())
    def copy_or_move(self, choice, to, keeps):
        if (name := self.chosen(choice)) != to:
            (remux if Path(name).suffix != Path(to).suffix else shutil.copy2)(self.root / name, self.root / to)
            self.files[to] = self.files[name]
            if not keeps:
                (self.root / name).unlink()
                del self.files[name]

    @rule(by_name=st.booleans())
    def index(self, by_name=False):
        assert not self.library.index(self.root if by_name else None).failed
        for name in self.indexed():
            content = self.library.video(self.root / name).content
            assert self.colours.setdefault(content, self.files[name]) == self.files[name]
        shown = {self.files[name] for name in self.indexed()}
        for note in self.library.notes():
            if note.text.split()[0] in shown:
                assert not note.missing, "a note has lost its footage"

    @precondition(lambda self: self.indexed())
    @rule(choice=CHOICE)
    def note(self, choice):
        name = self.chosen(choice, self.indexed())
        self.notes.add(self.library.add_note(self.root / name, f"{self.files[name]} {next(self.numbers)}", 1).text)

    @precondition(lambda self: self.indexed())
    @rule(choice=CHOICE)
    def forget(self, choice):
        name = self.chosen(choice, self.indexed())
        self.library.forget(self.library.video(self.root / name).id)
        self.forgotten.add(self.files[name])

    @rule(choice=CHOICE)
    def take_back(self, choice):
        name = self.chosen(choice)
        assert not self.library.index(self.root / name).skipped
        self.forgotten.discard(self.files[name])
        self.index()

    @rule()
    def backup(self):
        self.library.backup(path := self.home / f"{next(self.numbers)}.zip")
        self.backups.append(path)

    @rule(choice=CHOICE)
    def restore(self, choice):
        self.library.restore(self.chosen(choice, self.backups))

    @rule(restores_first=st.booleans())
    def move_to_another_computer(self, restores_first):
        self.backup()
        self.root = self.root.rename(self.home / f"footage {next(self.numbers)}")
        self.library = Library(self.home / f"library {next(self.numbers)}")
        if not restores_first:
            self.library.index(self.root, encoder=self.encoder, channels="picture")
            self.index()  # to learn the ids that this library gives
        self.library.restore(self.backups[-1])
        self.library.index(self.root)
        self.index()

    @invariant()
    def no_note_is_lost_doubled_or_on_other_footage(self):
        notes = self.library.notes()
        assert sorted(note.text for note in notes) == sorted(self.notes), "a note is lost or doubled"
        for note in notes:
            assert self.colours[note.fingerprint.partition(":")[0]] == note.text.split()[0]
            if not note.missing:
                assert self.files[Path(note.video).relative_to(self.root).as_posix()] == note.text.split()[0]

    @invariant()
    def nothing_forgotten_returns(self):
        stored = {self.colours.get(file.stem) for file in self.library.path.rglob("*.npy")}
        assert not self.forgotten & (stored | {self.files[name] for name in self.indexed()}), "it is back"


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return {c: scenes_video(folder / f"{c}.mp4", [("grey", 1), (c, 1)], options={"bf": "0", "g": "5"}) for c in COLOURS}


@pytest.fixture
def life(clips, encoder, tmp_path, no_meanings):
    return lambda: Life(clips, encoder, tmp_path)


def test_no_note_is_lost_and_nothing_forgotten_returns(life):
    lives, phases = int(os.environ.get("LIBRARY_LIVES", 6)), [Phase.generate]
    limits = settings(
        max_examples=lives, stateful_step_count=25, phases=phases, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(life, settings=limits)
