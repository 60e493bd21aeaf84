"""With tiny random weights. The published ones cannot be downloaded by a program."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import timespot
from support.checkpoints import egovlp_weights, write_egovlp
from support.videos import scenes_video
from timespot.core.errors import TimespotError
from timespot.models.encoder.families.egovlp import EgoVLP
from timespot.models.encoder.registry import encoder_named
from timespot.search.zero_shot.method import zero_shot

AUTHORS = [-0.04366, -0.14206, 0.03113, -0.0241, -0.11231, 0.01869, 0.19775, 0.07996]
"""The start of the unit vector that the authors' preprocessing and network give for these weights and frames."""


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return str(write_egovlp(tmp_path_factory.mktemp("egovlp") / "egovlp.pth"))


def test_a_clip_has_the_authors_vector(checkpoint):
    encoder, frames = encoder_named(checkpoint), np.random.RandomState(2).randint(0, 256, (4, 50, 91, 3))
    clip = np.stack([encoder.spec.square(frame) for frame in frames.astype(np.uint8)])
    assert encoder.vision("auto", 0, list)(np.stack([clip[::-1], clip]))[1, :8] == pytest.approx(AUTHORS, abs=2e-5)


def test_sentences_are_read_by_its_distilbert_whatever_their_batch(checkpoint):
    weights, config = egovlp_weights(), transformers.DistilBertConfig(dim=64, hidden_dim=256, n_heads=1, n_layers=1)
    bert = transformers.DistilBertModel(config).eval().requires_grad_(False)
    bert.load_state_dict({name[11:]: each for name, each in weights.items() if name.startswith("text_model.")})
    (states,) = bert(torch.tensor([[101, 1037, 4937, 102]])).last_hidden_state  # [CLS] a cat [SEP]
    vector = weights["txt_proj.1.weight"] @ states[0].relu() + weights["txt_proj.1.bias"]
    encoder, sentences = encoder_named(checkpoint), ["A cat", "where did I put the long green hose"]
    assert encoder.sentence_vectors(sentences)[0] == pytest.approx(vector.numpy(), abs=1e-5)
    assert encoder.token_vectors(sentences)[0] == pytest.approx(states[1:3].numpy(), abs=1e-5)


def test_features_are_laid_out_as_cones_and_can_be_searched(checkpoint, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(Path(checkpoint).parent)
    video = scenes_video(tmp_path / "a.mp4", [("red", 8), ("blue", 1.8)], fps=30)
    assert cli("extract", video, "--out", tmp_path / "f", "--encoder", "egovlp.pth").status == 0
    rows = np.load(tmp_path / "f" / "a.npy").astype(float)
    assert rows.shape == (19, 256), "1.875 a second, with the last part of one"
    assert np.flatnonzero(np.abs(np.diff(rows, axis=0)).max(1) > 0.01).tolist() == [14], "8 s end row 14"
    (library := timespot.Library(tmp_path / "library")).index(tmp_path / "f")
    assert library.encoder == checkpoint and library.search("I open the door")[0].end <= 9.8


def test_the_format_before_pytorch_1_6_and_a_copy_are_the_same_encoder(checkpoint, tmp_path):
    old = write_egovlp(tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    other = write_egovlp(tmp_path / "other.pth", egovlp_weights(seed=1))
    identities = [EgoVLP(str(each)).identity for each in (checkpoint, old, shutil.copy(old, tmp_path / "c"), other)]
    assert identities[0] == identities[1] == identities[2] != identities[3]


@pytest.mark.parametrize(("change", "message"), [
    ({"vid_proj.0.weight": None}, "not a checkpoint of EgoVLP: it has no vid_proj.0.weight"),
    ({"video_model.blocks.1.norm3.bias": None}, "it lacks video_model.blocks.1.norm3.bias"),
    ({"video_model.gate": torch.ones(1)}, "video_model.gate is unknown"),
])  # fmt: skip
def test_another_network_is_refused_by_the_weight_that_differs(tmp_path, change, message):
    weights = {name: each for name, each in (egovlp_weights() | change).items() if each is not None}
    with pytest.raises(TimespotError, match=message):
        EgoVLP(str(write_egovlp(tmp_path / "egovlp.pth", weights))).video_network()


def test_a_library_follows_its_checkpoint_when_it_moves_and_refuses_other_weights(checkpoint, tmp_path, cli):
    first, video = Path(shutil.copy(checkpoint, tmp_path / "first.pth")), scenes_video(tmp_path / "a.mp4", [("red", 3)])
    (library := timespot.Library(tmp_path / "library")).index(video, encoder=str(first))
    timespot.extract(video, tmp_path / "f", encoder=str(first))
    moved = first.rename(tmp_path / "moved.pth")
    encoder_named.cache_clear(), zero_shot.cache_clear()
    assert "If it has moved, name it with --encoder" in cli("search", "a door", "--library", library.path).err
    assert timespot.Library(library.path).index(encoder=str(moved)).unchanged and library.search("a door")
    assert library.index(tmp_path / "f").failed == {} and library.encoder == str(moved)
    write_egovlp(tmp_path / "other.pth", egovlp_weights(seed=1)).replace(moved)
    encoder_named.cache_clear()
    for call in (
        lambda: library.search("a door"),
        lambda: library.index(scenes_video(tmp_path / "b.mp4", [("blue", 3)])),
    ):
        with pytest.raises(TimespotError, match="features of other weights than"):
            call()
    with pytest.raises(TimespotError, match=r"features of .*first\.pth, not"):
        timespot.extract(video, tmp_path / "f", encoder=str(moved))
