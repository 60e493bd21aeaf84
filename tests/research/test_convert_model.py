"""CONE's checkpoints, tiny and with random weights."""

import json
import shutil

import numpy as np
import pytest
import torch

import timespot
from support.checkpoints import cone_inputs, cone_weights, egovlp_weights, write_cone, write_egovlp
from support.steps import read_lines, write_lines
from support.videos import scenes_video
from timespot.core.encoder import Text
from timespot.core.errors import TimespotError
from timespot.core.rows import Features
from timespot.models.encoder.registry import encoder_named

STRIDE = 0.53333
AUTHORS = {
    "a_0": ([0, 1, 3, 4], [[0.548, 1.571], [6.5, 8.027], [9.186, 11.443], [1.386, 2.172]]),
    "a_1": ([6, 7, 3, 4], [[6.43, 8.667], [16.333, 17.032], [9.09, 11.314], [14.305, 15.768]]),
    "a_2": ([3, 4, 1, 2], [[9.317, 10.643], [6.612, 7.791], [3.991, 4.954], [1.324, 2.307]]),
}
"""The windows' numbers and the moments that the authors' inference gives for this checkpoint and these features."""


@pytest.fixture
def model(tmp_path, cli):
    assert cli("convert-model", write_cone(tmp_path / "model_best.ckpt"), "--out", tmp_path / "cone").status == 0
    return tmp_path / "cone"


@pytest.fixture
def stored(tmp_path):
    """Annotations, and the folders of the video's and the queries' features."""
    (rows, texts), videos, queries = cone_inputs(), tmp_path / "videos", tmp_path / "queries"
    videos.mkdir(), queries.mkdir()
    np.save(videos / "clip.npy", rows)
    for name, arrays in texts.items():
        np.savez(queries / name, **arrays)
    lines = [
        {"id": name, "video": "clip", "text": name, "start": 2 * n, "end": 2 * n + 3} for n, name in enumerate(texts)
    ]
    return write_lines(tmp_path / "queries.jsonl", lines), videos, f"stored:{queries}"


@pytest.fixture(scope="module")
def egovlp(tmp_path_factory):
    return str(write_egovlp(tmp_path_factory.mktemp("egovlp") / "egovlp.pth", egovlp_weights(text=64)))


def test_it_gives_the_authors_windows_and_moments(model, stored, tmp_path):
    labels, videos, texts = stored
    timespot.predict(model, labels, tmp_path / "p.jsonl", features=videos, settings={"data.sentences": texts})
    for found in read_lines(tmp_path / "p.jsonl"):
        numbers, moments = AUTHORS[found["id"]]
        windows = [(max(0, 5 * number - 5), min(33, 5 * number + 5)) for number in sorted(numbers)]
        assert np.allclose(sorted(found["windows"]), STRIDE * np.array(windows), atol=1e-3)
        assert np.allclose(np.array(found["moments"])[:, :2], moments, atol=2e-3)
    with pytest.raises(TimespotError, match="Name that with --encoder, or give --set"):
        timespot.predict(model, labels, tmp_path / "q.jsonl", features=videos)
    np.save(videos / "clip.npy", np.ones((33, 512)))
    with pytest.raises(TimespotError, match="needs rows of 256 numbers, but these have 512"):
        timespot.predict(model, labels, tmp_path / "q.jsonl", features=videos, settings={"data.sentences": texts})


def test_asked_for_every_occurrence_it_looks_in_every_window(model):
    (rows, texts), cone = cone_inputs(), timespot.load_model(model).grounder
    video, text = cone.prepare(Features(rows, STRIDE, 33 * STRIDE)), Text("", *reversed(texts["a_0"].values()))
    assert [len(cone.answer(video, [text], top)[0].windows) for top in (100, cone.enough_for_all)] == [4, 8]


def test_it_can_be_trained_further(model, stored, tmp_path):
    labels, videos, texts = stored
    settings = {"data.sentences": texts, "epochs": 1, "window": 5.3333}
    timespot.train("cone-ego4d", labels, videos, tmp_path / "tuned", init=model, settings=settings)
    assert json.loads((tmp_path / "tuned" / "model.json").read_text())["shape"]["is_converted"]


def test_with_egovlp_it_finds_in_raw_video_and_with_another_encoder_refuses(tmp_path, egovlp, encoder, cli):
    model = timespot.convert_model(
        write_cone(tmp_path / "a.ckpt", cone_weights(64), t_feat_dim=64), tmp_path / "m"
    ).name
    config = json.loads((file := tmp_path / "m" / "model.json").read_text())
    assert config["shape"]["encoder_identity"] is None, "only tokens as wide as the published EgoVLP's are its"
    config["shape"]["encoder_identity"] = "egovlp"
    file.write_text(json.dumps(config))
    video = scenes_video(tmp_path / "a.mp4", [("red", 7), ("blue", 9), ("green", 4)])
    asked = "find", video, "Did I wash the pepper?", "--model", model, "--library", tmp_path / "library", "--encoder"
    refused = cli(*asked, encoder)
    assert "trained on features of egovlp, but" in refused.err and not (tmp_path / "library").exists()
    found = cli(*asked, egovlp, "--json").json["moments"]
    labels = write_lines(tmp_path / "q.jsonl", [{"id": "q", "video": "a", "text": "Did I wash the pepper?"}])
    timespot.predict(model, labels, tmp_path / "p.jsonl", videos=tmp_path, encoder=egovlp)
    (expected,) = read_lines(tmp_path / "p.jsonl")
    assert np.allclose([found[0]["start"], found[0]["end"]], expected["moments"][0][:2], atol=0.01)


def test_a_model_of_published_features_works_on_footage_with_any_copy_of_their_encoder(stored, tmp_path, egovlp):
    (labels, videos, _), video = stored, scenes_video(tmp_path / "a.mp4", [("red", 7), ("blue", 9)])
    first = shutil.copy(egovlp, tmp_path / "first.pth")
    model = timespot.train("cone", labels, videos, tmp_path / "m", encoder=str(first), settings={"epochs": 1}).name
    first.unlink()
    assert timespot.find(video, "a door", model=model, encoder=egovlp, library=tmp_path / "a")[0].end <= 16
    other = write_egovlp(tmp_path / "other.pth", egovlp_weights(seed=1))
    with pytest.raises(TimespotError, match=r"trained on features of .*first\.pth"):
        timespot.find(video, "a door", model=model, encoder=str(other), library=tmp_path / "b")
    other.rename(first)
    encoder_named.cache_clear()
    with pytest.raises(TimespotError, match="other weights under that name"):
        timespot.find(video, "a door", model=model, library=tmp_path / "b")


@pytest.mark.parametrize(("changes", "kind"), [({}, "egovlp"), ({"t_feat_dir": "/data/egovlp_roberta_text"}, None)])
def test_only_a_checkpoint_of_egovlps_tokens_takes_that_encoder(tmp_path, changes, kind):
    model = timespot.convert_model(write_cone(tmp_path / "a.ckpt", **changes), tmp_path / "m")
    assert model.grounder.shape.encoder_identity == kind


@pytest.mark.parametrize(("changes", "message"), [
    ({"pre_norm": True}, "trained with pre_norm=True"),
    ({"num_queries": 5}, r"detr.slots is \(3, 16\), not \(5, 16\)"),
    ({"adapter_module": "none"}, r"adapter.\d.\w+ is unknown"),
    ({"max_v_l": "ninety"}, "options in .* are damaged"),
    ({"nheads": 3}, "options in .* are damaged"),
    ({"hidden_dim": 1 << 20}, "is of another network"),
    ({"enc_layers": 1 << 30}, "options in .* are damaged"),
])  # fmt: skip
def test_another_network_is_refused(tmp_path, changes, message):
    with pytest.raises(TimespotError, match=message):
        timespot.convert_model(write_cone(tmp_path / "a.ckpt", **changes), tmp_path / "m")
    assert not (tmp_path / "m" / "model.json").exists()


def test_another_projects_checkpoint_is_refused(tmp_path, egovlp):
    torch.save(torch.ones(3), tmp_path / "features.pt")
    for path in (egovlp, tmp_path / "features.pt"):
        with pytest.raises(TimespotError, match="not a checkpoint of CONE"):
            timespot.convert_model(path, tmp_path / "m")
