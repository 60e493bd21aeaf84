"""Finding footage in folders."""

from support import systems
from timespot.media.discovery.walk import Found, look_through


def test_discovery_skips_sidecars_survives_loops_and_orders_chapters(tmp_path):
    ordered = ["clip2.MOV", "clip10.mp4", "GX010041.MP4", "GX020041.MP4", "GX010042.MP4"]
    for name in (*ordered, "._clip10.mp4", "GL010041.LRV", "GX010041.THM"):
        (tmp_path / name).touch()
    systems.symlink(tmp_path / "loop", tmp_path)
    assert [path.name for path in look_through([tmp_path], sounds=False).in_order()] == ordered


def test_subtitles_that_are_read_are_not_listed_as_skipped(tmp_path):
    for name in ("cafe\u0301.mp4", "caf\xe9.en.ass", "Subs/English.srt", "Subs/caf\xe9/2.srt", "other.srt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(Found(sounds=False).add([tmp_path]).skipped) == [str(tmp_path / "other.srt")]
