"""Time per query at the papers' sizes, on random weights and features.

The plain baseline is the same network in fp32, one query at a time, redoing the video's side for each.
"""

import argparse
from unittest.mock import patch

import numpy as np
import torch

from common import seconds
from timespot.encoders.text import Text
from timespot.grounders.models import method_class
from timespot.grounders.trainable import Shape
from timespot.timeline.rows import Features
from timespot.training.recipe import load_recipe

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


def plain(model, features, repeats):
    with patch("timespot.grounders.trainable.cpu_has_bf16", lambda: False):
        return seconds(lambda: model.answer(model.prepare(features), texts[:1], 5), repeats)


def batched(model, features, repeats, count=QUERIES):
    """Seconds to prepare the video, and then per query."""
    held = []
    preparing = seconds(lambda: held.append(model.prepare(features)), repeats)
    return preparing, seconds(lambda: model.answer(held[-1], texts[:count], 5), repeats) / count


def climer():
    """Every query costs the same, so two are timed and stand for the twenty."""
    model, hour = build("climer-ego4d", 1536), footage(1, 1536)
    base, (preparing, each) = plain(model, hour, 1), batched(model, hour, 1, 2)
    ours = each + preparing / QUERIES
    print(f"climer, 1 h: plain {base:.1f} s a query; ours {ours:.1f} s, preparing included ({base / ours:.2f}×)")


def cone():
    model, hour = build("cone-ego4d", 256), footage(1, 256)
    base, (preparing, each), (_, long) = (
        plain(model, hour, 9),
        batched(model, hour, 3),
        batched(model, footage(10, 256), 3),
    )
    ours = each + preparing / QUERIES
    print(f"cone, 1 h: plain {base * 1e3:.0f} ms; ours {ours * 1e3:.0f} ms, preparing included ({base / ours:.2f}×)")
    print(f"cone, 10 h: {long * 1e3:.0f} ms a query ({long / each:.2f} of one hour's)")
    for kept in (1, 2, 4, 8, 20, 1000):
        print(
            f"cone, 1 h, k = {kept}: {batched(build('cone-ego4d', 256, windows_kept=kept), hour, 1, 4)[1] * 1e3:.0f} ms"
        )
    _, each = batched(build("spotter", 256, pool=1, longest=100), hour, 9, 1)
    print(f"spotter, 1 h unpooled, one query: {each * 1e3:.1f} ms ({each / base:.3f} of cone's plain baseline)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=("climer", "cone"))
    with torch.no_grad():
        {"climer": climer, "cone": cone}[parser.parse_args().method]()
