import json
import logging
import multiprocessing
import os
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import settings

import timespot
from support import systems
from support.cameras import camera
from support.judges import JudgeServer
from support.palette import write_encoder
from support.steps import write_steps
from support.videos import scenes_video
from timespot.cli import main
from timespot.models.encoder.families.clip import OnnxVision
from timespot.models.judge import choice

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--spawn", action="store_true", help="start processes as macOS and Windows do, without fork")
    parser.addoption("--browser", choices=["chromium", "firefox"], default="chromium", help="for tests/web/page")


def pytest_configure(config):
    systems.limit_open_files(256)  # the default on macOS
    if config.getoption("--spawn"):
        multiprocessing.set_start_method("spawn", force=True)
        os.environ[systems.SPAWN] = "1"


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory, worker_id):
    """No test touches the user's own library or cache. A run's workers share a cache, to convert each model once."""
    import huggingface_hub.constants as hub

    home = tmp_path_factory.mktemp("home")
    shared = home if worker_id == "master" else tmp_path_factory.getbasetemp().parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", hub.HF_HOME)
        systems.move_cache(patch, shared / "cache")
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        patch.setenv("TIMESPOT_LIBRARY", str(home / "library"))
        patch.delenv("TIMESPOT_SPEECH_MODEL", raising=False)
        patch.delenv("TIMESPOT_JUDGE_KEY", raising=False)
        patch.setenv("TIMESPOT_JUDGE", "off")
        patch.setenv("TIMESPOT_DEVICE", "cpu")
        yield


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return str(write_encoder(tmp_path_factory.mktemp("palette")))


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    """Read-only: two videos whose colours at each second are known."""
    folder = tmp_path_factory.mktemp("footage")
    scenes_video(folder / "day one.mp4", [("grey", 6), ("red", 5), ("grey", 9), ("blue", 8), ("grey", 4)])
    scenes_video(folder / "später" / "two.mp4", [("green", 4), ("grey", 8), ("green", 12), ("grey", 6), ("green", 5)])
    return folder


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """Read-only: four seconds of numbered frames, at 25 a second."""
    return camera(tmp_path_factory.mktemp("plain") / "plain.mp4")


@pytest.fixture
def library(tmp_path, footage, encoder):
    made = timespot.Library(tmp_path / "library")
    made.index(footage, encoder=encoder)
    return made


@pytest.fixture(scope="session")
def steps(tmp_path_factory, encoder):
    return write_steps(tmp_path_factory.mktemp("steps"), encoder)


@pytest.fixture
def encoded(monkeypatch):
    """The sizes of the batches that reach the vision tower."""
    sizes, original = [], OnnxVision.__call__
    monkeypatch.setattr(OnnxVision, "__call__", lambda self, rows: sizes.append(len(rows)) or original(self, rows))
    return sizes


@pytest.fixture
def judge():
    """A server on this machine, with a model that knows colours."""
    with JudgeServer() as server:
        yield server


@pytest.fixture
def own_judge(monkeypatch, tmp_path):
    """The file in which the user's choice of a judge is kept. It starts with none."""
    monkeypatch.delenv("TIMESPOT_JUDGE")
    monkeypatch.setattr(choice, "_file", lambda: tmp_path / "settings" / "judge.json")
    return choice._file()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def _log_to_caplog():
    """The command line takes over the logger; give it back after each test."""
    yield
    log = logging.getLogger("timespot")
    log.handlers, log.propagate = [], True
