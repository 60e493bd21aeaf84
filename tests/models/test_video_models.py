"""The video models of transformers, tiny and with random weights; and a library that has no text tower."""

import json

import numpy as np
import pytest
import torch
import transformers as hf

import timespot
from support.families import VISION
from support.videos import scenes_video
from timespot.core.errors import TimespotError
from timespot.core.rows import unit
from timespot.models.encoder.registry import encoder_named

PLAIN = {"size": {"shortest_edge": 72}, "image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4]}
STRETCHED = {"size": {"shortest_edge": 72}, "rescale_factor": 1 / 127.5, "offset": True, "do_normalize": False}
PREDICTOR = {"pred_hidden_size": 16, "pred_num_hidden_layers": 1, "pred_num_attention_heads": 1}
CONFIGS = {
    "VJEPA2": lambda: hf.VJEPA2Config(**VISION, **PREDICTOR, crop_size=64, frames_per_clip=4, num_pooler_layers=1),
    "VideoMAE": lambda: hf.VideoMAEConfig(**VISION, num_frames=4),
    "Timesformer": lambda: hf.TimesformerConfig(**VISION, num_frames=4),
    "Vivit": lambda: hf.VivitConfig(**VISION, num_frames=4),
}


def write_model(folder, family, head):
    torch.manual_seed(0)
    (model := getattr(hf, family + head)(CONFIGS[family]()).eval().requires_grad_(False)).save_pretrained(folder)
    name = "video_preprocessor_config.json" if family == "VJEPA2" else "preprocessor_config.json"
    (folder / name).write_text(json.dumps(STRETCHED if family == "Vivit" else PLAIN))
    return model


@pytest.mark.parametrize("head", ["Model", "ForVideoClassification"])
@pytest.mark.parametrize("family", CONFIGS)
def test_a_row_is_what_the_classifier_is_given_or_else_the_mean_token(tmp_path, rng, family, head):
    model, clips = write_model(tmp_path, family, head), rng.integers(0, 256, (2, 4, 64, 64, 3), np.uint8)
    pixels = clips / 127.5 - 1 if family == "Vivit" else (clips / 255 - PLAIN["image_mean"]) / PLAIN["image_std"]
    pixels, given = torch.from_numpy(pixels).float().permute(0, 1, 4, 2, 3), []
    if head == "Model":
        given.append(model(pixels).last_hidden_state.mean(1))
    else:
        model.classifier.register_forward_pre_hook(lambda _, inputs: given.extend(inputs))
        model(pixels)
    encoder = encoder_named(str(tmp_path))
    assert (encoder.spec.frames, encoder.spec.side, encoder.spec.shortest_edge) == (4, 64, 72)
    assert encoder.vision("auto", 0, list)(clips) == pytest.approx(unit(given[0].numpy()), abs=1e-5)


def test_without_a_text_tower_words_find_speech_notes_and_examples_but_never_say_no(tmp_path, caplog):
    write_model(tmp_path / "model", "VideoMAE", "Model")
    scenes_video(tmp_path / "v" / "a.mp4", [("grey", 10), ("red", 6), ("grey", 10), ("blue", 6)])
    scenes_video(tmp_path / "v" / "b.mp4", [("blue", 6), ("grey", 14), ("red", 6), ("grey", 6)])
    (tmp_path / "v" / "a.srt").write_text("1\n00:00:02,000 --> 00:00:04,000\nthe invoice is overdue\n")
    library = timespot.Library(tmp_path / "library")
    assert len(library.index(tmp_path / "v", encoder=str(tmp_path / "model")).done) == 2
    assert library.search("the invoice is overdue")[0].start == pytest.approx(2, abs=1)
    with pytest.raises(TimespotError, match=r"no text tower.*--like"):
        library.search("I lift the mug")
    (alike,) = library.search(like="a.mp4@10-16", video="b.mp4", top=1)
    library.add_note("a.mp4", "I lift the mug", 10, 16)
    (noted,) = library.search("I lift the mug", video="b.mp4", top=1)
    assert (alike.start, alike.end) == (noted.start, noted.end) == (20, 26)
    assert len(library.outline("b.mp4")) and not [each for each in caplog.records if each.levelname == "WARNING"]
