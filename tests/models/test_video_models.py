"""The video models of transformers, tiny and with random weights; and a library that has no text tower."""

import numpy as np
import pytest
import torch

import timespot
from support.families import PLAIN, VIDEO_MODELS, write_video_model
from support.videos import scenes_video
from timespot.core.errors import TimespotError
from timespot.core.rows import unit
from timespot.models.encoder.registry import encoder_named


@pytest.mark.parametrize("head", ["Model", "ForVideoClassification"])
@pytest.mark.parametrize("family", VIDEO_MODELS)
def test_a_row_is_what_the_classifier_is_given_or_else_the_mean_token(tmp_path, rng, family, head):
    model, clips = write_video_model(tmp_path, family, head), rng.integers(0, 256, (2, 4, 64, 64, 3), np.uint8)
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
    write_video_model(tmp_path / "model", "VideoMAE", "Model")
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
    assert library.search("I ride a bicycle").verdict == library.steps("b.mp4", ["I run", "I swim"]).verdict == "unsure"
    assert [step.match for step in library.steps("b.mp4", ["I lift the mug", "I swim"])][1] is False
    assert len(library.outline("b.mp4")) and not [each for each in caplog.records if each.levelname == "WARNING"]
