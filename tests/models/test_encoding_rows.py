import numpy as np
import pytest

from support.videos import flat, write_video
from timespot.core.encoder import EncoderSpec
from timespot.core.errors import TimespotError
from timespot.media.decode.probe import inspect
from timespot.models.encoder import rows as video
from timespot.models.encoder.blocks import encode_block
from timespot.models.encoder.registry import encoder_named, encoder_spec


@pytest.fixture
def spec(encoder):
    return encoder_spec(encoder)


@pytest.fixture
def vision(encoder):
    return encoder_named(encoder).vision("fp32", 0, list)


def test_several_decoders_give_what_one_does(tmp_path, spec, vision, monkeypatch, rng):
    path = write_video(tmp_path / "a.mp4", [flat(colour) for colour in rng.integers(0, 255, (300, 3))], fps=1)
    one = np.concatenate(list(video.encode_rows(inspect(path), spec, vision, range(300))))
    monkeypatch.setattr(video, "cores", lambda: 16)
    assert len(one) == 300 and np.array_equal(
        np.concatenate(list(video.encode_rows(inspect(path), spec, vision, range(300)))), one
    )


def test_a_still_picture_keeps_its_vector_but_drift_and_a_small_event_count(spec):
    pictures, seen = np.stack([flat(60 + n, 32, 32)[None] for n in range(10)]), []
    pictures[6, :, :8, :8] = 0

    def encode(batch):
        seen.extend(batch[:, 0, -1, -1, 0] - 60)
        return batch[:, 0, -1, -1, 0] - 60

    assert encode_block(pictures, spec, encode).tolist() == [0, 0, 0, 0, 4, 4, 6, 7, 7, 7]
    assert seen == [0, 4, 6, 7]
    pictures[3] = pictures[2]
    assert encode_block(pictures, EncoderSpec(side=32), encode).tolist() == [0, 1, 2, 2, 4, 5, 6, 7, 8, 9], "any other"


@pytest.mark.parametrize(("decoded", "failure"), [(0, NotImplementedError()), (11, TimespotError("Stopped."))])
def test_the_cpu_goes_on_where_the_gpus_decoder_fails(footage, spec, vision, monkeypatch, decoded, failure):
    clip = inspect(footage / "day one.mp4")
    expected, original, asked = np.concatenate([*video.encode_rows(clip, spec, vision, range(32))]), video.pictures, []

    def pictures(*arguments, decoder, **options):
        asked.append((hardware := decoder.hardware, len(arguments[1])))
        for count, picture in enumerate(original(*arguments, **options)):
            if hardware and count == decoded:
                raise failure
            yield picture

    class OnMps:
        device, __call__ = "mps", vision.__call__

    monkeypatch.setattr(video, "pictures", pictures)
    assert np.array_equal(np.concatenate([*video.encode_rows(clip, spec, OnMps(), range(32))]), expected)
    assert asked == [("videotoolbox", 32), (None, 32 - decoded)]
