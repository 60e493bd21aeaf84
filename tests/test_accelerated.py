"""The converted towers, and what happens where they cannot be used."""

import sys

import numpy as np
import pytest
from PIL import Image

from support.families import write_random_encoder
from support.videos import write_video
from timespot.common.files import read_json, write_json
from timespot.encoders import accelerated, text
from timespot.encoders.hub import cpu_has_int8
from timespot.encoders.quantise import dead_leaves
from timespot.encoders.spec import EncoderSpec, encoder_spec
from timespot.encoders.video import encode_video
from timespot.encoders.vision import Int8Vision, TorchVision, load_vision
from timespot.media.probe import inspect


@pytest.fixture(autouse=True)
def _large(monkeypatch, tmp_path):
    monkeypatch.setattr(EncoderSpec, "large", True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def pictures_for(spec, rng):
    """Smooth blends of colours: unlike the hard-edged discs on which int8 is calibrated."""
    seeds = rng.integers(0, 256, (4 * spec.frames, 3, 3, 3), np.uint8)
    pictures = [np.asarray(Image.fromarray(seed).resize((spec.side, spec.side))) for seed in seeds]
    return np.reshape(pictures, (4, spec.frames, spec.side, spec.side, 3))


@pytest.mark.parametrize("family", ["siglip", "clip", "xclip"])
def test_a_converted_tower_agrees_with_pytorch_whatever_rows_come_together(tmp_path, rng, family):
    write_random_encoder(tmp_path / "model", family, layers=2)
    spec = encoder_spec(str(tmp_path / "model"))
    fast, pictures = Int8Vision(spec, lambda: pictures_for(spec, rng)), pictures_for(spec, rng)
    cosines = fast(pictures) @ TorchVision(spec, "cpu", half=False)(pictures).T
    assert cosines.diagonal().min() > 0.97 and cosines.argmax(1).tolist() == [0, 1, 2, 3]
    assert np.array_equal(fast(pictures[2:3]), fast(pictures)[2:3])


def test_the_converted_text_tower_agrees_with_pytorch(encoder):
    tower = text.Tower(encoder)
    assert tower.vectors(["A Red wug"])[0] @ tower._run(["a red wug"])[0][0] > 0.995 and tower._fast


def test_a_missing_runtime_falls_back_and_says_so(encoder, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert isinstance(load_vision(encoder_spec(encoder), "int8", seconds=0, sample=list), TorchVision)
    assert "Not encoding in int8: ONNX Runtime is not installed" in caplog.text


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
    write_json(folder / "report.json", {"agreement": 1, "speedup": 2, "int8_instructions": True})
    assert chosen() is Int8Vision and not caplog.text
    write_json(folder / "report.json", {"agreement": 1, "speedup": 0.8})
    assert chosen() is TorchVision and "PyTorch is faster" in caplog.text
    (folder / "model.onnx").write_bytes(b"half a file")
    assert chosen() is TorchVision and "is damaged; delete it" in caplog.text


def test_pictures_are_blended_only_by_default_on_a_slow_processor_and_it_says_so(encoder, tmp_path, rng, caplog):
    spec, scene = encoder_spec(encoder), dead_leaves(96, rng)
    video = inspect(write_video(tmp_path / "pan.mp4", [scene[:64, n : n + 64] for n in range(32)], fps=1))

    def rows(precision):
        vision = load_vision(spec, precision, seconds=3600, sample=lambda: pictures_for(spec, rng))
        return np.concatenate(list(encode_video(video, vision)))

    every = rows("int8")
    path = accelerated.folder(spec, "int8") / "report.json"
    assert read_json(path)["int8_instructions"] is cpu_has_int8()
    with caplog.at_level("INFO", "timespot"):
        write_json(path, {"agreement": 1, "speedup": 2, "int8_instructions": True})
        assert np.array_equal(rows("auto"), every) and "blended" not in caplog.text
        write_json(path, {"agreement": 1, "speedup": 2, "int8_instructions": False})
        assert np.array_equal(rows("int8"), every) and "blended" not in caplog.text
        assert not np.array_equal(rows("auto"), every) and "blended" in caplog.text
