import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import timespot
from timespot.models import devices
from timespot.models.encoder.spec import encoder_spec
from timespot.models.encoder.torch_vision import TorchVision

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
    assert devices.device() == expected


def test_a_mac_indexes_on_its_gpu_and_answers_on_the_cpu(machine, monkeypatch):
    machine("darwin", "2.13.0", False)
    assert (devices.device(), timespot.load_model(RELEASED / "cone").grounder.device.type) == ("mps", "cpu")
    monkeypatch.setenv("TIMESPOT_DEVICE", "mps")
    assert devices.search_device() == "mps"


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

    vision, seen = TorchVision(spec := encoder_spec(encoder), Device("cpu"), half=False), []
    with ThreadPoolExecutor(1) as other:
        vision._tower.register_forward_pre_hook(lambda *_: seen.append(other.submit(is_free).result()))
        vision(np.zeros((1, 1, spec.side, spec.side, 3), np.uint8))
        assert seen == [False] and other.submit(is_free).result()


def test_only_the_outer_level_of_openmps_threads_counts(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1,2")
    assert devices.cores() == 1
