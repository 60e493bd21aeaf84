"""Finding footage in folders."""

from support import systems
from timespot.media.discovery.walk import find_videos


def test_discovery_skips_sidecars_survives_loops_and_orders_chapters(tmp_path):
    ordered = ["clip2.MOV", "clip10.mp4", "GX010041.MP4", "GX020041.MP4", "GX010042.MP4"]
    for name in (*ordered, "._clip10.mp4", "GL010041.LRV", "GX010041.THM"):
        (tmp_path / name).touch()
    systems.symlink(tmp_path / "loop", tmp_path)
    assert [path.name for path in find_videos([tmp_path])] == ordered
