"""Slides and screen recordings with known text, drawn in Matplotlib's bundled fonts."""

from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from support.videos import write_video

SANS, MONO = "DejaVuSans", "DejaVuSansMono"
_ARROW = np.array([(0, 0), (0, 17), (4, 13), (7, 20), (10, 19), (7, 12), (12, 12)])


@cache
def font(pixels, face=SANS):
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{face}.ttf"), pixels)


def slide(lines, size=(1280, 720), *, pixels=20, face=SANS, dark=False, spacing=2.0, pointer=None):
    """An RGB picture. A line is a string, which goes under the one before, or (x, y, string)."""
    image = Image.new("RGB", size, (24, 26, 32) if dark else (250, 250, 246))
    draw = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        x, y, text = (2 * pixels, round(pixels * (2 + row * spacing)), line) if isinstance(line, str) else line
        draw.text((x, y), text, (220, 222, 216) if dark else (20, 24, 40), font(pixels, face))
    if pointer:
        draw.polygon((_ARROW + pointer).ravel().tolist(), "white", "black")
    return np.asarray(image)


def slides_video(path, slides, size=(1280, 720), *, fps=2, **style):
    """One slide after another, from (seconds, lines) pairs. `style` is as for `slide`."""
    pictures = [
        picture for seconds, lines in slides for picture in [slide(lines, size, **style)] * round(seconds * fps)
    ]
    return write_video(path, pictures, fps=fps)
