"""Training sets from rows in memory, and short runs on the data set of `support.steps`."""

import json

import numpy as np
import torch
from safetensors.numpy import load_file

import timespot
from support.steps import read_lines
from timespot.core.encoder import Text
from timespot.core.rows import Features
from timespot.research.datasets import Query, TrainingSet
from timespot.research.methods.trainable import Shape, method_class
from timespot.research.training.recipe import load_recipe

SMALL_DETR = {"batch": 20, "model.width": 32, "hidden": 32, "rate": 4e-3, "encoder_layers": 1, "decoder_layers": 1}
QUICK = {
    "climer": {"epochs": 12, "batch": 16, "model.width": 32, "smooth": 0, "threshold": 0.5},
    "cone": SMALL_DETR | {"epochs": 10},
    "moment-detr": SMALL_DETR
    | {"epochs": 20, "rate": 2e-3, "encoder_layers": 2, "bins": 20, "shift": 0, "gaps": 0, "slots": 2},
    "vslnet": {"epochs": 8, "rate": 4e-3, "batch": 16, "bins": 32, "model.width": 32},
    "spotter": {"epochs": 4, "rate": 6e-3, "model.width": 32, "depths": [1, 0]},
}
"""Settings with which each method learns that data set."""
TINY = {"epochs": 2, "batch": 16, "model.width": 16, "validate_every": 1, "depths": [1]}
SMALL = {"epochs": 1, "model.width": 16}


class InMemory:
    """Stands for both a FeatureStore, from {video: Features}, and a QueryTexts, from {sentence: Text}."""

    def __init__(self, videos, texts):
        self.videos, self.texts = videos, texts

    def features(self, query):
        return self.videos[query.video]

    def reader(self, query):
        return None

    def __getitem__(self, query):
        return self.texts[query.text]


def training_set(queries, videos, texts):
    source = InMemory(videos, texts)
    data = TrainingSet(queries, source, source)
    data.use(lambda features: features)
    return data


def text(rng, words=5, width=8):
    return Text("", rng.normal(size=width).astype(np.float32), rng.normal(size=(words, width)).astype(np.float32))


def narrated(times, rng, width=8, text_width=8):
    """One video of 200 rows, whose first number is the row's own."""
    rows = rng.normal(size=(200, width)).astype(np.float32)
    rows[:, 0] = np.arange(200)
    queries = [Query(str(n), "v", f"step {n}", timestamp=time) for n, time in enumerate(times)]
    return training_set(queries, {"v": Features(rows, 1, 200)}, {q.text: text(rng, width=text_width) for q in queries})


def built(recipe, data, **overrides):
    chosen, words = load_recipe(recipe, overrides), len(data.examples[0].text.vector)
    widths = {"video_width": data.width, "sentence_width": words, "token_width": words}
    shape = Shape(encoder=None, stride=1, sentences="", tokens="", aligned=False, **widths)
    torch.manual_seed(0)
    return method_class(chosen.method).create(chosen.settings, shape, data)


def train(steps, out, recipe="spotter", labels=None, *, init=None, seed=0, progress=lambda *_: None, **settings):
    files, text = (labels or steps.spans, steps.features, out), {} if init else steps.settings
    return timespot.train(recipe, *files, stride=1, seed=seed, settings=text | settings, init=init, progress=progress)


def stop_in_second_epoch(label, done, total):
    if done > 1.5:
        raise KeyboardInterrupt


def mean_iou(model, steps, folder):
    timespot.predict(model, steps.spans, folder / "p.jsonl", features=steps.features, stride=1, split="test")
    return timespot.evaluate(folder / "p.jsonl", steps.spans, split="test").metrics["mIoU"]


def described(folder):
    return json.loads((folder / "model.json").read_text())


def weights(folder):
    return described(folder)["weights"]


def tensors(folder):
    return load_file(next(folder.glob("weights-*")))


def write_text_features(folder, steps, rng, width):
    folder.mkdir()
    for row in read_lines(steps.spans):
        np.savez(folder / row["id"], token_features=rng.normal(size=(3, width)), cls_features=rng.normal(size=width))
    return f"stored:{folder}"
