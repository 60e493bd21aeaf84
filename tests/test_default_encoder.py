"""The encoder that users get, in the precision that they get, on real pictures. Downloads 1.5 GB once."""

import numpy as np
from matplotlib import cbook
from PIL import Image, ImageOps

import timespot
from support.videos import write_video
from timespot.encoders.vision import TorchVision


def sample_picture(name):
    """One of those that Matplotlib ships, on white."""
    picture = Image.open(cbook.get_sample_data(name, asfileobj=False)).convert("RGBA")
    flattened = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    return np.asarray(ImageOps.pad(flattened, (320, 320), color="white"))


def test_a_real_picture_is_found_through_int8(tmp_path, monkeypatch):
    names = "logo2.png", "grace_hopper.jpg", "Minduka_Present_Blue_Pack.png"
    video = write_video(tmp_path / "a.mp4", [p for name in names for p in [sample_picture(name)] * 6], fps=1)
    monkeypatch.delattr(TorchVision, "__call__")  # so that a fall back from int8 fails
    library = timespot.Library(tmp_path / "library")
    assert library.index(video, precision="int8").done
    for sentence, span in (("an old woman in a navy uniform", (6, 12)), ("a blue gift box with a ribbon", (12, 18))):
        first = library.search(sentence)[0]
        assert (first.start, first.end) == span and first.match
    assert not library.search("a horse jumps over a fence")[0].match
