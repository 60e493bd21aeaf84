"""A clip's picture in Final Cut Pro 7 XML: its shape as stored, and the effects that show it as a player does.

Premiere Pro places stored pixels one to one and ignores a file's rotation, so the XML must say all of it.
"""

from typing import Any, NamedTuple

from timespot.media.decode.picture import Size
from timespot.media.decode.probe import Video
from timespot.media.decode.source import open_video

Tree = dict[str, Any]
"""An element's children by tag, as xmltodict takes them: a list repeats the tag, and "@" marks an attribute."""

_STANDARD = {480: ("NTSC-601", 10 / 11), 486: ("NTSC-601", 10 / 11), 576: ("PAL-601", 59 / 54)}
"""By their lines, the formats whose pixels are not square, with a pixel's shape in a picture of 4:3."""
_HIGH_DEFINITION = (960, 720), (1280, 1080), (1440, 1080)


class Stored(NamedTuple):
    """`pixel` is the width of one over its height."""

    size: Size
    pixel: float = 1.0

    def shape(self) -> Tree:
        """The format names only a few shapes of pixel. Distort gives the exact one."""
        (width, height), name, is_wide = self.size, "square", False
        if self.pixel != 1 and height in _STANDARD and width in (704, 720):
            name, is_wide = _STANDARD[height][0], self.pixel > 1.15 * _STANDARD[height][1]
        elif self.pixel != 1 and self.size in _HIGH_DEFINITION:
            name = f"HD-({width}x{height})"
        return {"width": width, "height": height, "anamorphic": str(is_wide).upper(), "pixelaspectratio": name}


def stored_picture(video: Video) -> Stored:
    with open_video(video.path, video.segments[0]) as source:
        return Stored((source.stream.width, source.stream.height), float(source.stream.sample_aspect_ratio or 1))


def fitting_filters(video: Video, pixel: float, frame: Size) -> list[Tree]:
    """Those that make it upright, and as large as fits in the sequence's frame."""
    across, down = "hflip" in video.flips, "vflip" in video.flips
    clockwise = (90 if across else -90) if video.transposed else 180 * down
    scale = 100 * min(frame[0] / video.width, frame[1] / video.height) * max(1, pixel)
    aspect = 100 * (1 - pixel if pixel > 1 else 1 / pixel - 1)  # it shrinks the height if negative, or else the width
    is_mirrored, is_moved = (video.transposed + across + down) % 2, clockwise or abs(scale - 100) > 0.005
    return [
        *([_filter("Flop", "Flop", "Perspective", "filter")] if is_mirrored else []),
        *([_filter("Basic Motion", "basic", scale=scale, rotation=clockwise)] if is_moved else []),
        *([_filter("Distort", "deformation", aspect=aspect)] if aspect else []),
    ]


def _filter(name: str, code: str, category: str = "motion", kind: str = "motion", **values: float) -> Tree:
    parameters = [{"parameterid": key, "name": key.title(), "value": f"{value:g}"} for key, value in values.items()]
    effect = {"name": name, "effectid": code, "effectcategory": category, "effecttype": kind, "mediatype": "video"}
    return {"effect": effect | {"parameter": parameters}}
