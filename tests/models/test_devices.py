import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch

import timespot
from support.training import TINY, train
from timespot.models import devices
from timespot.models.encoder.registry import encoder_named
from timespot.models.encoder.torch_vision import TorchVision
from timespot.research.methods.trainable import Trainable

RELEASED = Path(__file__).parents[1] / "released" / "1"


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Pretends to be one with this system, this build of PyTorch or none, and perhaps NVIDIA's driver."""

    def pretend(platform, build, driver):
        def load_driver(name):
            if not driver:
                raise OSError(name)

        monkeypatch.delenv("TIMESPOT_DEVICE")
        monkeypatch.setattr(devices, "version", lambda package: build)
        monkeypatch.setattr(devices, "sys", SimpleNamespace(platform=platform))
        monkeypatch.setattr(devices, "platform", SimpleNamespace(machine=lambda: "arm64"))
        monkeypatch.setattr(devices, "ctypes", SimpleNamespace(CDLL=load_driver))
        monkeypatch.setattr(devices, "platformdirs", SimpleNamespace(user_data_path=tmp_path.joinpath))
        monkeypatch.setattr(torch.cuda, "is_available", lambda: platform != "darwin")
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: platform == "darwin")
        if build is None:
            monkeypatch.setitem(sys.modules, "torch", None)

    return pretend


@pytest.mark.parametrize(("build", "driver", "expected"), [
    ("2.11.0", False, "cpu"), ("2.11.0+cu128", False, "cpu"), ("2.11.0+cpu", True, "cpu"), (None, True, "cpu"),
    ("2.11.0", True, "cuda"), ("2.11.0+rocm7.0", False, "cuda"),
])  # fmt: skip
def test_pytorch_is_asked_for_a_gpu_only_where_there_may_be_one(machine, build, driver, expected):
    machine("linux", build, driver)
    assert devices.wanted_device() == expected


def test_a_mac_indexes_on_its_gpu_and_answers_on_the_cpu(machine, monkeypatch):
    machine("darwin", "2.13.0", False)
    assert (devices.wanted_device(), timespot.load_model(RELEASED / "cone").grounder.device.type) == ("mps", "cpu")
    monkeypatch.setenv("TIMESPOT_DEVICE", "mps")
    assert devices.search_device() == "cpu"


@pytest.mark.parametrize(
    ("platform", "driver", "maker"), [("linux", True, "NVIDIA"), ("darwin", False, "Apple"), ("linux", False, None)]
)
def test_a_gpu_that_lacks_pytorch_is_mentioned_once(
    machine, tmp_path, footage, encoder, caplog, platform, driver, maker
):
    machine(platform, None, driver)
    for name in ("one", "another"):
        assert timespot.Library(tmp_path / name).index(footage / "day one.mp4", encoder=encoder).done
    mentions = [message for message in caplog.messages if "GPU" in message]
    assert len(mentions) == bool(maker) and all(maker in each and "[train]" in each for each in mentions)


def test_one_thread_at_a_time_uses_apples_gpu(encoder):
    def is_free():
        if free := devices.device_lock("mps").acquire(blocking=False):
            devices.device_lock("mps").release()
        return free

    class Device(str):
        """The CPU to PyTorch, and MPS to the lock."""

        def startswith(self, prefix):
            return prefix == "mps"

    vision, seen = TorchVision(encoder_named(encoder), Device("cpu"), half=False), []
    with ThreadPoolExecutor(1) as other:
        vision.network.register_forward_pre_hook(lambda *_: seen.append(other.submit(is_free).result()))
        vision(np.zeros((1, 1, 32, 32, 3), np.uint8))
        assert seen == [False] and other.submit(is_free).result()


@pytest.mark.parametrize(("value", "expected"), [("1,2", 1), (" 3 ", 3), ("99", 8), ("", 8), ("0", 8), ("auto", 8)])
def test_any_value_of_openmps_threads_gives_some_cores(monkeypatch, value, expected):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(8), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert devices.cores() == expected


@pytest.fixture
def gpu(monkeypatch):
    """PyTorch computes on "cpu:1" as on the CPU, and to timespot it is another device."""
    monkeypatch.setattr(devices, "_failed", set())
    monkeypatch.setenv("TIMESPOT_DEVICE", "cpu:1")
    devices._try_out.cache_clear()


@pytest.mark.parametrize(("call", "error"), [
    ("ones", RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging…")),
    ("empty", torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 512.00 MiB.")),
])  # fmt: skip
def test_a_gpu_that_is_too_old_or_full_gives_way_to_the_cpu(gpu, monkeypatch, caplog, call, error):
    monkeypatch.setattr(torch, call, Mock(side_effect=error))
    assert (devices.device(), devices.search_device()) == ("cpu", "cpu")
    (line,) = caplog.messages
    assert re.fullmatch(r"Using the CPU, since the device cpu:1 failed: CUDA (out of memory|error.* device)\.", line)


def test_indexing_goes_on_when_the_gpu_fills_up(gpu, monkeypatch, tmp_path, footage, encoder, caplog):
    failures = [None, torch.OutOfMemoryError("CUDA out of memory.")]
    encode = TorchVision._encode

    def fail_the_second_time(*arguments):
        if error := failures.pop(0):
            raise error
        return encode(*arguments)

    monkeypatch.setattr(TorchVision, "_encode", fail_the_second_time)
    library = timespot.Library(tmp_path / "library")
    assert len(library.index(footage, encoder=encoder).done) == 2 and caplog.text.count("Using the CPU") == 1
    assert (library.search("red")[0].start, library.search("green", video="two", order="last")[0].start) == (6, 30)


def test_training_uses_the_named_device_and_resumes_on_the_cpu(gpu, monkeypatch, steps, tmp_path, caplog):
    moves, move, save = [], Trainable.to, Trainable.save

    def save_unless_full(model, folder, method, record, **options):
        if moves[-1] != "cpu":
            raise torch.OutOfMemoryError("CUDA out of memory.")
        save(model, folder, method, record, **options)

    monkeypatch.setattr(Trainable, "to", lambda model, device: moves.append(device) or move(model, device))
    monkeypatch.setattr(Trainable, "save", save_unless_full)
    train(steps, tmp_path / "m", **TINY | {"epochs": 1})
    assert moves[:2] == ["cpu:1", "cpu"] and caplog.text.count("Using the CPU") == 1
