import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image, ImageFilter

from support.videos import flat, frames_of, write_video
from timespot.encoders import accelerated, convert, text, video
from timespot.encoders.shortcuts import encode_block
from timespot.encoders.spec import EncoderSpec, encoder_spec
from timespot.encoders.vision import Int8Vision, TorchVision, load_vision
from timespot.media.probe import inspect
from timespot.timeline.rows import unit

SIZE = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = SIZE | {"image_size": 64, "patch_size": 16}
CROPPED = {"size": {"shortest_edge": 64}, "crop_size": {"height": 64, "width": 64}}
MOTION = {"num_frames": 8, "mit_hidden_size": 32, "mit_intermediate_size": 32, "mit_num_attention_heads": 2}


def tiny(family):
    if family == "siglip":
        model = hf.SiglipModel(hf.SiglipConfig(text_config=SIZE, vision_config=VISION))
        return model, hf.SiglipImageProcessorPil(size={"height": 64, "width": 64})
    if family == "clip":
        return hf.CLIPModel(hf.CLIPConfig(text_config=SIZE, vision_config=VISION)), hf.CLIPImageProcessorPil(**CROPPED)
    config = hf.XCLIPConfig(text_config=SIZE, vision_config=VISION | MOTION, projection_dim=32)
    return hf.XCLIPModel(config), hf.VideoMAEImageProcessorPil(**CROPPED)


@pytest.mark.parametrize("family", ["siglip", "clip", "xclip"])
def test_our_preprocessing_agrees_with_the_models_own(tmp_path, rng, family):
    torch.manual_seed(0)
    model, processor = tiny(family)
    model.eval().save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    blobs = Image.fromarray(rng.integers(0, 255, (6, 10, 3), np.uint8)).resize((320, 192)).filter(ImageFilter.BLUR)
    path = write_video(tmp_path / "a.mp4", [np.asarray(blobs)] * 10)
    spec, frame = encoder_spec(str(tmp_path)), frames_of(path)[0]
    ours = np.stack(list(video.row_pictures(inspect(path), spec, range(1))))
    theirs = processor([frame] * spec.frames, return_tensors="pt").pixel_values
    levels = (theirs.reshape(-1, 3, 64, 64).permute(0, 2, 3, 1).numpy() * spec.std + spec.mean) * 255
    assert np.abs(ours[0] - levels).mean() < 2
    with torch.no_grad():
        expected = (model.get_video_features if family == "xclip" else model.get_image_features)(pixel_values=theirs)
    assert TorchVision(spec, "cpu", half=False)(ours)[0] @ unit(expected.pooler_output[0].numpy()) > 0.995


def test_several_decoders_give_what_one_does(tmp_path, encoder, monkeypatch, rng):
    path = write_video(tmp_path / "a.mp4", [flat(colour) for colour in rng.integers(0, 255, (300, 3))], fps=1)
    vision = TorchVision(encoder_spec(encoder), "cpu", half=False)
    one = np.concatenate(list(video.encode_video(inspect(path), vision)))
    monkeypatch.setattr(video, "cores", lambda: 16)
    assert len(one) == 300 and np.array_equal(np.concatenate(list(video.encode_video(inspect(path), vision))), one)


def test_shortcuts_skip_slow_change_but_not_a_brief_event():
    pictures, seen = np.stack([flat(60 + 4 * n, 32, 32)[None] for n in range(32)]), []
    pictures[13, :, :16] = 0

    def encode(batch):
        seen.append(len(batch))
        return unit(np.stack([batch[:, 0, 0, 0, 0] / 255, np.ones(len(batch))], 1))

    exact = encode_block(pictures, encode, interpolate=False)
    assert ((encode_block(pictures, encode, interpolate=True) * exact).sum(1) > 0.9999).all()
    assert seen[0] == 32 and sum(seen[1:]) <= 12
    encode_block(pictures[[0] * 9 + [13] + [0] * 9], encode, interpolate=False)
    assert seen[-1] == 3


def test_converted_towers_agree_with_pytorch(encoder, monkeypatch):
    monkeypatch.setattr(EncoderSpec, "large", True)
    spec, pictures = (
        encoder_spec(encoder),
        np.stack([convert.dead_leaves(32, np.random.default_rng(n))[None] for n in range(50, 54)]),
    )
    fast = load_vision(spec, "int8", seconds=0, sample=lambda: pictures)
    assert isinstance(fast, Int8Vision)
    assert (fast(pictures) * TorchVision(spec, "cpu", half=False)(pictures)).sum(1).mean() > 0.95
    tower = text.Tower(encoder)
    assert tower.vectors(["A Red wug"])[0] @ tower._run(["a red wug"])[0][0] > 0.995 and tower._fast


def test_a_missing_fast_path_falls_back_and_says_so(encoder, monkeypatch, caplog):
    monkeypatch.setattr(accelerated.platform, "machine", lambda: "arm64")
    assert isinstance(load_vision(encoder_spec(encoder), "int8", seconds=0, sample=list), TorchVision)
    assert "not in int8" in caplog.text


def test_without_a_network_a_cached_model_works_and_another_is_named(tmp_path, encoder, footage):
    cached = tmp_path / "hub" / "models--some--palette"
    (cached / "snapshots").mkdir(parents=True)
    (cached / "snapshots" / ("0" * 40)).symlink_to(encoder)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("0" * 40)

    def index(name):
        command = [sys.executable, "-m", "timespot", "index", footage, "--encoder", name, "--library", tmp_path / name]
        offline = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
        return subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)

    assert index("some/palette").stdout == "2 indexed.\n"
    missing = index("some/other")
    assert missing.returncode == 1 and "hf download some/other" in missing.stderr and "Traceback" not in missing.stderr
