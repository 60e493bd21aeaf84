"""Downloading and running pretrained models."""

import os

# ONNX Runtime would store an id for this machine and report usage to Microsoft, and the hub's client would describe
# the machine in its requests. Each looks when it is first imported, which may be by Whisper's or the OCR's library.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
