"""The converted towers, and what happens where they cannot be used."""

import sys

import numpy as np
import pytest
import torch

from support.families import write_random_encoder
from timespot.common.files import write_json
from timespot.encoders import accelerated, text
from timespot.encoders.merging import MergingSiglip, groups
from timespot.encoders.quantise import dead_leaves
from timespot.encoders.spec import EncoderSpec, encoder_spec
from timespot.encoders.vision import ConvertedVision, TorchVision, load_vision


@pytest.fixture(autouse=True)
def _large(monkeypatch, tmp_path):
    monkeypatch.setattr(EncoderSpec, "large", True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def pictures_for(spec, rng):
    return np.array([[dead_leaves(spec.side, rng) for _ in range(spec.frames)] for _ in range(4)])


@pytest.mark.parametrize(("family", "form"), [("siglip", "merged"), ("clip", "int8"), ("xclip", "int8")])
def test_a_converted_tower_agrees_with_pytorch_whatever_rows_come_together(tmp_path, rng, family, form):
    write_random_encoder(tmp_path / "model", family, layers=2)
    spec = encoder_spec(str(tmp_path / "model"))
    fast, pictures = ConvertedVision(spec, form, lambda: pictures_for(spec, rng)), pictures_for(spec, rng)
    cosines = fast(pictures) @ TorchVision(spec, "cpu", half=False)(pictures).T
    assert cosines.diagonal().min() > 0.97 and cosines.argmax(1).tolist() == [0, 1, 2, 3]
    assert np.array_equal(fast(pictures[2:3]), fast(pictures)[2:3])


def test_the_converted_text_tower_agrees_with_pytorch(encoder):
    tower = text.Tower(encoder)
    assert tower.vectors(["A Red wug"])[0] @ tower._run(["a red wug"])[0][0] > 0.995 and tower._fast


@pytest.mark.parametrize("kept", [{}, {0: 0.25}])
def test_merging_nothing_or_only_equal_tokens_changes_nothing(tmp_path, kept):
    model = write_random_encoder(tmp_path, "siglip", layers=2)[0].vision_model.requires_grad_(False)
    model.embeddings.position_embedding.weight.zero_()
    stripes = torch.randn(1, 3, 16, 4, 16)[:, :, :, [0, 0, 1, 2]].flatten(3).repeat(1, 1, 4, 1)  # three unequal groups
    merged = MergingSiglip(model, kept)(stripes).pooler_output
    assert torch.allclose(merged, model(pixel_values=stripes).pooler_output, atol=1e-4)


def test_the_tokens_that_matter_stay_whole():
    tokens = torch.tensor([[1, 0, 0], [1, 0.3, 0], [0, 0, 1], [0, 0.3, 1]])
    first, second = (groups(tokens, torch.tensor(weights), 3).tolist() for weights in ([9.0, 8, 2, 1], [2.0, 1, 9, 8]))
    assert first[2] == first[3] and len(set(first)) == 3
    assert second[0] == second[1] and len(set(second)) == 3


def test_a_missing_runtime_falls_back_and_says_so(encoder, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert isinstance(load_vision(encoder_spec(encoder), "int8", seconds=0, sample=list), TorchVision)
    assert "not in int8: ONNX Runtime is not installed" in caplog.text


def test_a_tower_is_used_only_when_worth_making_faster_and_whole(encoder, rng, caplog, monkeypatch):
    spec = encoder_spec(encoder)
    folder = accelerated.folder(spec, "int8")

    def chosen(seconds=0):
        caplog.clear()
        return type(load_vision(spec, "auto", seconds=seconds, sample=lambda: pictures_for(spec, rng)))

    assert chosen() is TorchVision and not folder.exists()
    with monkeypatch.context() as patch:
        patch.setitem(accelerated._MIN_AGREEMENT, "int8", 1.1)
        assert chosen(3600) is TorchVision and "agrees with fp32 only to a cosine of" in caplog.text
    write_json(folder / "report.json", {"agreement": 1, "speedup": 2})
    assert chosen() is ConvertedVision and not caplog.text
    write_json(folder / "report.json", {"agreement": 1, "speedup": 0.8})
    assert chosen() is TorchVision and "PyTorch is faster" in caplog.text
    (folder / "model.onnx").write_bytes(b"half a file")
    assert chosen() is TorchVision and "is damaged; delete it" in caplog.text
