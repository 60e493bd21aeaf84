"""Which form of a tower is used, and what happens where one cannot be."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support import systems
from support.palette import COLOURS
from support.videos import flat
from timespot.core.errors import TimespotError
from timespot.core.files import write_json
from timespot.models.cache import cache_folder
from timespot.models.encoder.families import clip, clip_text
from timespot.models.encoder.registry import encoder_spec
from timespot.models.onnx import towers
from timespot.models.onnx.quantise import rounded

PICTURES = np.stack([flat(colour, 32, 32)[None] for colour in COLOURS.values()])


@pytest.fixture
def spec(tmp_path, encoder, monkeypatch):
    """A copy of the palette, so that nothing is cached for it, which passes for a large model."""
    for module in (clip, clip_text):
        monkeypatch.setattr(module, "is_large", lambda name: True)
    return encoder_spec(str(shutil.copytree(encoder, tmp_path / "model")))


def loaded(spec, precision="auto", seconds=0):
    return clip.Clip(spec.name).vision(precision, seconds, lambda: PICTURES)


def test_int8_is_used_only_when_worth_making_close_faster_and_whole(spec, caplog, monkeypatch):
    caplog.set_level("WARNING", "timespot")
    folder = towers.folder_of(spec, "vision", "int8")

    def chosen(**options):
        caplog.clear()
        tower = loaded(spec, **options)
        assert tower(PICTURES).argmax(1).tolist() == [0, 1, 2, 3, 4]
        return tower.precision

    assert chosen() == "fp32" and not folder.exists()
    with monkeypatch.context() as patch:
        patch.setattr(towers, "_VISION_AGREEMENT", 1.1)
        assert chosen(seconds=3600) == "fp32" and "agrees with fp32 only to a cosine of" in caplog.text
    write_json(folder / "report.json", {"agreement": 0.5, "speedup": 2})  # as on other pictures
    assert chosen() == "fp32" and chosen(precision="int8") == "int8"
    write_json(folder / "report.json", {"agreement": 1, "speedup": 2})
    assert chosen() == "int8" and not caplog.text and chosen(precision="fp32") == "fp32"
    write_json(folder / "report.json", {"agreement": 1, "speedup": 0.8})
    assert chosen() == "fp32" and "fp32 is faster" in caplog.text and chosen(precision="int8") == "int8"
    (folder / "model.onnx").write_bytes(b"half a file")
    assert chosen(precision="int8") == "int8" and not caplog.text
    os.truncate(towers.folder_of(spec, "vision", "fp32") / "model.onnx", 100)
    assert chosen(precision="fp32") == "fp32"


def test_a_text_tower_that_int8_harms_is_kept_in_fp32(spec, monkeypatch):
    monkeypatch.setattr(towers, "_TEXT_AGREEMENT", 1.1)
    assert np.array_equal(
        clip_text.OnnxText(spec.name).vectors(["a wug"]), clip_text.OnnxText(spec.name, exact=True).vectors(["a wug"])
    )


def test_a_killed_conversion_is_not_taken_for_a_tower(spec):
    killed = f"""
import contextlib, os
from timespot.core.progress import show_preparations
from timespot.models.encoder.registry import encoder_spec
from timespot.models.onnx import towers
die_at_the_end = lambda label, done, total: done == total and os.kill(os.getpid(), 9)
show_preparations(lambda label: contextlib.nullcontext(die_at_the_end))
towers.int8_text(encoder_spec({spec.name!r}))
"""
    assert subprocess.run([sys.executable, "-c", killed]).returncode == systems.KILLED
    cache, folder = cache_folder(spec.name), towers.folder_of(spec, "text", "int8")
    assert list(cache.glob("*.part")) and not folder.exists()
    assert towers.int8_text(spec) == folder and not list(cache.glob("*.part"))

    os.truncate(folder / "model.data", 100)
    assert clip_text.OnnxText(spec.name).vectors(["red"]).argmax() == 0 and (folder / "model.data").stat().st_size > 100


def test_a_model_with_an_unknown_part_or_cut_short_is_refused(spec):
    file = Path(spec.name, "model.safetensors")
    save_file(load_file(file) | {"vision_model.encoder.layers.0.gate": np.ones(1, np.float32)}, file)
    with pytest.raises(TimespotError, match=r"has a part that its family does not, vision_model.*\.gate"):
        loaded(spec)
    os.truncate(file, file.stat().st_size - 1)
    with pytest.raises(TimespotError, match=r"model\.safetensors cannot be read"):
        loaded(spec)


def test_a_cache_that_cannot_be_written_is_named(spec):
    cache_folder(spec.name).parent.mkdir(parents=True, exist_ok=True)
    cache_folder(spec.name).write_text("in the way")
    with pytest.raises(TimespotError, match=r"The cache .* cannot be written"):
        loaded(spec)


def test_half_precision_names_the_extra_that_it_needs(spec, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(TimespotError, match=r"needs the package torch.*\[train\]"):
        loaded(spec, "half")


def test_rounded_weights_cannot_overflow_a_pair_of_products(rng):
    whole, scale = rounded(weight := rng.normal(size=(2000, 6)))
    assert np.abs(whole).max() <= 127 and 255 * np.abs(whole[:, ::2] + whole[:, 1::2]).max() < 2**15
    assert (np.abs(whole - weight / scale[:, None]) <= 0.5).all()
