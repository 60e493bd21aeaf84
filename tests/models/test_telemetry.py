"""Nothing that runs a model reports on the user."""

import os
import subprocess
import sys


def test_telemetry_is_off_before_any_library_can_load_onnx_runtime_or_the_hub():
    """Each reads its variable once, on import. RapidOCR imports the first without asking us."""
    script = """import os, sys, timespot.models.ocr
assert "onnxruntime" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
from huggingface_hub.constants import HF_HUB_DISABLE_TELEMETRY
assert HF_HUB_DISABLE_TELEMETRY"""
    plain = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and name != "DO_NOT_TRACK"}
    subprocess.run([sys.executable, "-c", script], env=plain, check=True)
