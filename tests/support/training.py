"""Training sets from rows in memory, and short runs on the data set of `support.steps`."""

import json

import timespot
from timespot.research.datasets.training_set import TrainingSet

SMALL_DETR = {"batch": 20, "model.width": 32, "hidden": 32, "rate": 4e-3, "encoder_layers": 1, "decoder_layers": 1}
QUICK = {
    "climer": {"epochs": 12, "batch": 16, "model.width": 32, "smooth": 0, "threshold": 0.5},
    "cone": SMALL_DETR | {"epochs": 10},
    "moment-detr": SMALL_DETR
    | {"epochs": 20, "rate": 2e-3, "encoder_layers": 2, "bins": 20, "shift": 0, "gaps": 0, "slots": 2},
    "vslnet": {"epochs": 14, "batch": 16, "bins": 32, "model.width": 32},
    "spotter": {"epochs": 6, "model.width": 32, "depths": [1, 1]},
}
"""Settings with which each method learns that data set."""
TINY = {"epochs": 3, "model.width": 16, "validate_every": 1, "depths": [1]}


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
