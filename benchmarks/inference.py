"""Time per query at the papers' sizes, on random weights and features.

Work that does not depend on the sentence is done once for each video, and is timed apart.
"""

import argparse

import numpy as np
import torch

from common import seconds
from timespot.core.encoder import Text
from timespot.core.rows import Features
from timespot.research.methods.trainable import Shape, method_class
from timespot.research.training.recipe import load_recipe

STRIDE, QUERIES = 16 / 30, 20
rng = np.random.default_rng(0)
texts = [
    Text("", rng.standard_normal(768, "f"), rng.standard_normal((rng.integers(6, 13), 768), "f"))
    for _ in range(QUERIES)
]


def build(recipe, width, **settings):
    chosen = load_recipe(recipe, settings)
    widths = {"video_width": width, "sentence_width": 768, "token_width": 768}
    shape = Shape(encoder=None, stride=STRIDE, sentences="", tokens="", aligned=False, **widths)
    return method_class(chosen.method)(chosen.settings, shape).eval()


def footage(hours, width):
    return Features(rng.standard_normal((round(hours * 3600 / STRIDE), width), "f"), STRIDE, hours * 3600)


def timed(name, model, features, repeats, count=QUERIES):
    """With `count` queries at once. CliMer's all cost the same, so fewer will do."""
    held = []
    preparing = seconds(lambda: held.append(model.prepare(features)), repeats)
    alone = seconds(lambda: model.answer(held[-1], texts[:1], 5), repeats)
    together = seconds(lambda: model.answer(held[-1], texts[:count], 5), repeats) / count
    print(f"{name}: the video {preparing:.3f} s; a query alone {alone:.3f} s, or {together:.3f} s among {count}")


def climer():
    timed("climer, 1 h", build("climer-ego4d", 1536), footage(1, 1536), 1, 2)


def cone():
    hour = footage(1, 256)
    timed("cone, 1 h", build("cone-ego4d", 256), hour, 3)
    timed("cone, 10 h", build("cone-ego4d", 256), footage(10, 256), 3)
    for kept in (4, 1000):
        timed(f"cone, 1 h, {kept} windows kept", build("cone-ego4d", 256, windows_kept=kept), hour, 3, 4)
    timed("spotter, 1 h unpooled", build("spotter", 256, pool=1, longest=100), hour, 9)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=("climer", "cone"))
    with torch.no_grad():
        {"climer": climer, "cone": cone}[parser.parse_args().method]()
