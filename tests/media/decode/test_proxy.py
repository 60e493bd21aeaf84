"""A camera's proxy stands in for a large video only when it shows the same."""

import numpy as np
import pytest

import timespot
from support.palette import COLOURS
from support.videos import flat, write_video
from timespot.media.decode import proxy
from timespot.media.decode.probe import inspect

SCENES = ["red"] * 20 + ["blue"] * 20


@pytest.fixture(autouse=True)
def _small_counts_as_large(monkeypatch, caplog):
    monkeypatch.setattr(proxy, "_LARGE", 200 * 200)
    caplog.set_level("INFO", "timespot")


def record(path, side, scenes=SCENES):
    pictures = [flat(COLOURS[name], side, side) for name in scenes]
    return write_video(path.with_name("recording.mp4"), pictures, fps=1).rename(path)


@pytest.mark.parametrize(
    ("large", "small"),
    [("GX010041.MP4", "GL010041.LRV"), ("gh010041.mp4", "gl010041.lrv"), ("DJI_0001.MP4", "DJI_0001.LRF")],
)
def test_a_proxy_is_found_by_its_cameras_naming(tmp_path, large, small):
    video = inspect(record(tmp_path / large, 256))
    assert proxy.cheapest_source(video, 64) is video
    assert record(tmp_path / small, 64).samefile(proxy.cheapest_source(video, 64).path)


@pytest.mark.parametrize(
    ("side", "scenes", "reason"),
    [
        (32, SCENES, "it is too small"),
        (64, [*SCENES, "blue"], "its length differs"),
        (64, ["red"] * 40, "its pictures differ"),
        (64, None, "it cannot be read"),
    ],
)
def test_an_unfit_proxy_is_passed_over_with_the_reason(tmp_path, caplog, side, scenes, reason):
    video, small = inspect(record(tmp_path / "a.mp4", 256)), tmp_path / "a.LRV"
    record(small, side, scenes) if scenes else small.write_bytes(b"not a video")
    assert proxy.cheapest_source(video, 64) is video and f"a.LRV: {reason}" in caplog.text


def test_the_default_reads_the_proxy_and_results_name_the_original(tmp_path, encoder):
    original = record(tmp_path / "a.mp4", 256)
    record(tmp_path / "a.LRV", 64, SCENES[:30] + ["green"] * 10)  # unlike only where no check looks
    library = timespot.Library(tmp_path / "library")
    library.index(original, encoder=encoder)
    best = library.search("green")[0]
    assert best.video == str(original) and np.allclose((best.start, best.end), (30, 40), atol=1)
    timespot.extract(original, tmp_path / "exact", encoder=encoder, precision="fp32")
    rows = np.load(tmp_path / "exact" / "a.npy")
    assert np.array_equal(rows[25], rows[35])
