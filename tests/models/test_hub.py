import errno
import json
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from fnmatch import fnmatch
from unittest.mock import Mock

import pytest
from huggingface_hub.errors import HFValidationError

from timespot.core import progress
from timespot.core.errors import TimespotError
from timespot.models import hub

SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
OTHER_COPIES = ["model.fp32-00001-of-00001.safetensors", "pytorch_model.fp32.bin", "pytorch_model.bin"]


def offer(monkeypatch, files):
    monkeypatch.setattr("huggingface_hub.model_info", Mock())
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda name: files)


@pytest.mark.parametrize("weights", [["model.safetensors"], SHARDS])
def test_a_download_that_stops_is_taken_up_again_and_brings_one_copy(tmp_path, monkeypatch, weights):
    files, model = (
        ["config.json", "tokenizer.json", "generation_config.json", *weights, *OTHER_COPIES],
        tmp_path / "models--some--model",
    )
    (folder := model / "snapshots" / "0").mkdir(parents=True)
    (model / "refs").mkdir()
    (model / "refs" / "main").write_text("0")

    def download_one_file(name, allow_patterns, **options):
        wanted = [file for file in files if any(fnmatch(file, pattern) for pattern in allow_patterns)]
        if missing := [file for file in wanted if not (folder / file).exists()]:
            (folder / missing[0]).touch()
            raise ConnectionError
        return folder

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", tmp_path)
    offer(monkeypatch, files)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download_one_file)
    model_folder = hub.model_folder.__wrapped__
    for _ in range(3 + len(weights)):
        with pytest.raises(TimespotError, match="could not be downloaded"):
            model_folder("some/model")
    assert {file.name for file in model_folder("some/model").iterdir()} == set(files) - set(OTHER_COPIES)

    def is_fetched_again(file):
        (folder / file).unlink()
        with pytest.raises(TimespotError, match="could not be downloaded"):
            model_folder("some/model")
        return (model_folder("some/model") / file).exists()

    assert is_fetched_again("tokenizer.json")
    (model / "trees").mkdir()
    (model / "trees" / "0.json").write_text(json.dumps({"files": dict.fromkeys([*files, "onnx/config.json"])}))
    assert is_fetched_again("generation_config.json")


@pytest.mark.parametrize(("error", "message"), [
    (ConnectionError("[Errno -3] Temporary failure"), r"^The model a/b is not on this .* Connect to the internet"),
    (HFValidationError("Repo id must"), "a/b is neither a folder nor a model"),
    (OSError(errno.ENOSPC, "No space left on device"), "cannot be saved in .*: No space left"),
])  # fmt: skip
def test_a_failure_is_one_plain_message_with_no_download_announced(monkeypatch, caplog, error, message):
    caplog.set_level("INFO", "timespot")
    monkeypatch.setattr("huggingface_hub.model_info", Mock(side_effect=error))
    for fetch in (hub.model_folder, lambda name: hub.model_file(name, "model.onnx")):
        with pytest.raises(TimespotError, match=message) as raised:
            fetch("a/b")
        assert "Error" not in str(raised.value) and not caplog.text


def test_a_download_reports_its_bytes_and_draws_no_bar_of_its_own(monkeypatch, capfd):
    def download(name, file, tqdm_class):
        received, written = (tqdm_class(total=10, unit="B", disable=False) for _ in range(2))
        for bar, count in ((received, 4), (written, 2), (tqdm_class(total=1), 1), (written, 8)):
            bar.update(count)
        return file

    seen = []
    offer(monkeypatch, ["model.onnx"])
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(progress, "_display", lambda label: nullcontext(lambda _, *counts: seen.append(counts)))
    hub.model_file("some/model", "model.onnx")
    assert seen == [(4, 10), (4, 10), (4, 10), (10, 10)] and not capfd.readouterr().err


def test_without_a_network_a_cached_model_works_and_another_is_named(tmp_path, encoder, footage):
    cached = tmp_path / "hub" / "models--some--palette"
    shutil.copytree(encoder, cached / "snapshots" / ("0" * 40))  # as on Windows, where the cache has no links
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("0" * 40)

    def index(name):
        command = [sys.executable, "-m", "timespot", "index", footage, "--encoder", name, "--library", tmp_path / name]
        offline = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
        return subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)

    assert index("some/palette").stdout == "2 indexed.\n"
    missing = index("some/other")
    assert (
        missing.returncode == 1 and "some/other is not on this" in missing.stderr and "Traceback" not in missing.stderr
    )
    assert "Downloading" not in missing.stderr
