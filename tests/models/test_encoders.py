import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image, ImageFilter

from support.families import write_random_encoder
from support.videos import flat, frames_of, write_video
from timespot.core.rows import unit
from timespot.media.decode.probe import inspect
from timespot.models.encoder import rows as video
from timespot.models.encoder.shortcuts import encode_block
from timespot.models.encoder.spec import encoder_spec
from timespot.models.encoder.vision import TorchVision


@pytest.mark.parametrize("family", ["siglip", "clip", "xclip"])
def test_our_preprocessing_agrees_with_the_models_own(tmp_path, rng, family):
    model, processor = write_random_encoder(tmp_path, family)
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
    one = np.concatenate(list(video.encode_rows(inspect(path), vision, range(300))))
    monkeypatch.setattr(video, "cores", lambda: 16)
    assert len(one) == 300 and np.array_equal(
        np.concatenate(list(video.encode_rows(inspect(path), vision, range(300)))), one
    )


def test_a_still_picture_keeps_its_vector_but_drift_and_a_small_event_count():
    pictures, seen = np.stack([flat(60 + n, 32, 32)[None] for n in range(10)]), []
    pictures[6, :, :8, :8] = 0

    def encode(batch):
        seen.extend(batch[:, 0, -1, -1, 0] - 60)
        return batch[:, 0, -1, -1, 0] - 60

    assert encode_block(pictures, encode).tolist() == [0, 0, 0, 0, 4, 4, 6, 7, 7, 7]
    assert seen == [0, 4, 6, 7]


def test_without_a_network_a_cached_model_works_and_another_is_named(tmp_path, encoder, footage):
    cached = tmp_path / "hub" / "models--some--palette"
    shutil.copytree(encoder, cached / "snapshots" / ("0" * 40))  # as on Windows, where the cache has no links
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("0" * 40)

    def index(name):
        command = [sys.executable, "-m", "timespot", "index", footage, "--encoder", name, "--library", tmp_path / name]
        offline = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
        return subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)

    assert index("some/palette").stdout == "2 indexed.\n"
    missing = index("some/other")
    assert missing.returncode == 1 and "hf download some/other" in missing.stderr and "Traceback" not in missing.stderr
