"""Other packages' encoders and methods: their names, and a beginner's mistakes."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from torch import nn

import timespot
from support.videos import scenes_video
from timespot.core import plugins
from timespot.core.errors import TimespotError
from timespot.encoders import Encoder, EncoderSpec
from timespot.methods import Answer
from timespot.models.encoder.registry import encoder_named, recorded_name


class Mine(Encoder):
    spec = EncoderSpec(side=2)

    def video_network(self):
        return nn.Flatten()

    def sentence_vectors(self, sentences):
        return np.random.default_rng(0).normal(size=(len(sentences), 12))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a class the encoder of a package, under a name."""

    def add(name, **members):
        (folder := tmp_path / "site" / "mine-1.dist-info").mkdir(parents=True)
        (folder / "METADATA").write_text("Name: mine\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[timespot.encoders]\n{name} = mine:Mine\n")
        monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(Mine=type("Mine", (Mine,), members)))
        monkeypatch.syspath_prepend(folder.parent)
        plugins.installed.cache_clear()

    yield add
    plugins.installed.cache_clear()
    encoder_named.cache_clear()


def test_a_name_means_the_same_whatever_the_working_folder_holds(install, tmp_path, monkeypatch):
    install("mine")
    monkeypatch.chdir(tmp_path)
    for name in ("mine", "large", "clip"):
        (tmp_path / name).mkdir()
    (tmp_path / "clip" / "config.json").touch(), (tmp_path / "best.pt").touch()
    names = list(map(recorded_name, ["mine", "mine:large", "mine:best.pt", "mine:./large", "clip"]))
    assert names == [
        "mine",
        "mine:large",
        f"mine:{tmp_path / 'best.pt'}",
        f"mine:{tmp_path / 'large'}",
        str(tmp_path / "clip"),
    ]
    assert list(map(recorded_name, names)) == names and encoder_named("mine:large").source == "large"
    with pytest.raises(TimespotError, match=r"No installed package has the encoder yours\. .* mine, siglip"):
        encoder_named("yours:large")


def test_a_package_cannot_take_the_place_of_a_built_in_encoder(install):
    install("siglip")
    with pytest.raises(TimespotError, match="Two packages have the encoder siglip: mine:Mine and timespot"):
        encoder_named("siglip:any")


@pytest.mark.parametrize(("members", "message"), [
    ({"spec": None}, "needs an EncoderSpec"),
    ({"spec": EncoderSpec(side=2, resize=lambda frame: frame.T)}, r"resize gave the shape \(3, 64, 48\)"),
    ({"video_network": lambda self: None}, "must return a torch.nn.Module"),
    ({"video_network": lambda self: nn.Identity()}, "must give a tensor with a vector for each clip"),
    ({"sentence_vectors": lambda self, sentences: np.ones(12)}, "must return a finite NumPy array"),
    ({"sentence_vectors": lambda self, sentences: np.ones((len(sentences), 5))}, "12 numbers a row, but those of .* 5"),
])  # fmt: skip
def test_a_mistake_in_an_encoder_is_named(install, tmp_path, members, message):
    install("mine", **members)
    with pytest.raises(TimespotError, match=message):
        video = scenes_video(tmp_path / "a.mp4", [("red", 2)])
        timespot.find(video, "red", encoder=f"mine:{tmp_path.name}", library=tmp_path / "library")


@pytest.mark.parametrize("wrong", [
    {"side": (8, 8)}, {"frames": 0}, {"stride": 0}, {"clip": -1}, {"shortest_edge": 4},
    {"method": "near"}, {"mean": 0.5}, {"std": (1, 0, 1)},
])  # fmt: skip
def test_a_spec_that_cannot_be_is_refused_before_it_is_recorded(wrong):
    with pytest.raises(TimespotError, match=f"An encoder's {next(iter(wrong))} cannot be"):
        EncoderSpec(**{"side": 8} | wrong)


@pytest.mark.parametrize(
    ("spans", "scores"), [([[0, 1]], [0.5]), (np.ones((2, 2)), np.ones(1)), (np.ones((1, 2)), np.array([7]))]
)
def test_an_answer_is_checked(spans, scores):
    with pytest.raises(TimespotError, match="needs NumPy arrays"):
        Answer(spans, scores)
