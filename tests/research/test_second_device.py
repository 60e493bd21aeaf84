"""Training, answering and encoding on a simulated GPU with Apple's limits. Each job runs in one child process."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import entry_points

import numpy as np
import pytest
import torch

import timespot
from support import second_device
from support.checkpoints import write_egovlp
from support.families import VIDEO_MODELS, write_random_encoder, write_video_model
from support.steps import WORDS, write_steps
from timespot.core.rows import Features
from timespot.models.encoder.registry import encoder_named, encoder_spec
from timespot.models.encoder.spec import FAMILIES
from timespot.models.encoder.torch_vision import TorchVision

SMALL = {"epochs": 2, "batch": 48, "model.width": 16, "clip": 1.0, "validate_every": 2}
DETR = {"hidden": 16, "encoder_layers": 1, "decoder_layers": 1}
CASES = [
    ("climer", "points", {}),
    ("climer", "points", {"conditioning": "attention", "segment": 8, "hidden": 16}),
    ("cone", "spans", DETR),
    ("moment-detr", "spans", DETR),
    ("spotter", "points", {"depths": [1]}),
    ("vslnet", "spans", {"bins": 16}),
]


@pytest.fixture(scope="module")
def on_device():
    """Calls a function in a process that has the device."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=second_device.install) as child:
        yield lambda function, *arguments: child.submit(function, *arguments).result()


@pytest.fixture(scope="module")
def few_steps(tmp_path_factory, encoder):
    return write_steps(tmp_path_factory.mktemp("few"), encoder, videos=9)


def train_in_two_runs(steps, out, recipe, labels, settings):
    """Stops in the second epoch, and resumes. Returns the operators that ran on the device."""

    def train(progress):
        files = getattr(steps, labels), steps.features, out
        timespot.train(recipe, *files, stride=1, settings=steps.settings | SMALL | settings, progress=progress)

    def interrupt(label, done, total):
        if label == "Training" and done > 1:
            raise InterruptedError

    second_device.used.clear()
    with pytest.raises(InterruptedError):
        train(interrupt)
    train(lambda *_: None)
    return second_device.used


def answers(steps, model):
    """The device's type, and the numbers from each call that a search or `steps` makes."""
    grounder, rows = timespot.load_model(model).grounder, np.load(steps.features / "v8.npy")
    features, texts = Features(rows, 1, len(rows)), grounder.text.embed(WORDS[:2])
    found = [answer.scores for answer in grounder.answer(grounder.prepare(features), texts, 1)]
    found.append(grounder.step_evidence(features, texts).inside)
    if hasattr(grounder, "query_vector"):
        found.append(grounder.keys(features)[1] @ grounder.query_vector(texts[0]))
    return grounder.device.type, np.concatenate(found, axis=None)


@pytest.mark.parametrize(("recipe", "labels", "settings"), CASES)
def test_a_model_trains_resumes_and_answers_as_on_the_cpu(on_device, few_steps, tmp_path, recipe, labels, settings):
    assert "_fused_adamw_" in on_device(train_in_two_runs, few_steps, tmp_path / "m", recipe, labels, settings)
    device, found = on_device(answers, few_steps, tmp_path / "m")
    assert device == second_device.NAME
    assert found == pytest.approx(answers(few_steps, tmp_path / "m")[1], abs=0.05, rel=0.05)


def test_every_method_is_tried():
    assert {recipe for recipe, *_ in CASES} >= entry_points(group="timespot.methods").names


def picture_vectors(folder, device, half):
    spec = encoder_spec(folder)
    pictures = np.random.default_rng(0).integers(0, 256, (2, spec.frames, spec.side, spec.side, 3), np.uint8)
    return TorchVision(encoder_named(folder), device, half=half)(pictures)


@pytest.mark.parametrize("family", FAMILIES)
def test_pictures_are_encoded_as_on_the_cpu(on_device, tmp_path, family):
    write_random_encoder(tmp_path, family)
    found = on_device(picture_vectors, str(tmp_path), second_device.NAME, True)
    assert (found * picture_vectors(str(tmp_path), "cpu", False)).sum(1).min() > 0.99


def test_clips_are_encoded_as_on_the_cpu(on_device, tmp_path):
    for family in VIDEO_MODELS:
        write_video_model(tmp_path / family, family, "ForVideoClassification")
    for name in map(str, [write_egovlp(tmp_path / "egovlp.pth"), *(tmp_path / family for family in VIDEO_MODELS)]):
        found = on_device(picture_vectors, name, second_device.NAME, True)
        assert (found * picture_vectors(name, "cpu", False)).sum(1).min() > 0.99, name


def make_mistake(expression):
    eval(expression, {"torch": torch, "x": torch.ones(2, 2, device=second_device.NAME)})


@pytest.mark.parametrize(("expression", "message"), [
    ("x.double()", "float64"),
    ("torch.ones(2).double().to(x.device)", "float64"),
    ("x + torch.ones(2)", "two devices"),
    ("x.numpy()", "numpy"),
    ("x[:0].relu()", "empty"),
    ("torch.geqrf(x)", "no MPS kernel"),
    ("torch.nn.utils.get_total_norm([x], foreach=True)", "foreach"),
])  # fmt: skip
def test_the_device_refuses_mistakes(on_device, expression, message):
    with pytest.raises((TypeError, RuntimeError), match=message):
        on_device(make_mistake, expression)
