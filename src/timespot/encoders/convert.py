"""Converts one tower to ONNX and compares it with PyTorch. Run as a process of its own, so its memory is given back."""

import io
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from timespot.common.files import write_json
from timespot.encoders import accelerated
from timespot.encoders.hub import cpu_has_int8
from timespot.encoders.quantise import dead_leaves, quantise
from timespot.encoders.spec import EncoderSpec, encoder_spec
from timespot.encoders.towers import TextTower, VisionTower, tower_tokenizer
from timespot.encoders.vision import TorchVision
from timespot.timeline.rows import unit

_CALIBRATION_PICTURES = 8


def _export(tower: torch.nn.Module, row: torch.Tensor, target: Path) -> accelerated.Converted:
    torch.onnx.export(tower.eval(), (row,), target / "model.onnx", input_names=["row"], opset_version=20, verbose=False)
    return accelerated.Converted(target)


def _cost(encode: Callable[[np.ndarray], np.ndarray], pictures: np.ndarray) -> float:
    """In processor time, which other programs and idle cores do not change."""
    encode(pictures[:1])
    start = time.process_time()
    encode(pictures)
    return max(time.process_time() - start, 1e-3)


def convert_vision(spec: EncoderSpec, pictures: np.ndarray) -> dict[str, Any]:
    target, tower = accelerated.folder(spec, "int8"), VisionTower(spec)
    expected = unit(tower(torch.from_numpy(pictures)).numpy())
    if accelerated.report(spec, "int8"):
        fast = accelerated.Converted(target)
    else:
        rng = np.random.default_rng(0)
        leaves = np.stack([dead_leaves(spec.side, rng) for _ in range(max(_CALIBRATION_PICTURES, spec.frames))])
        rows = [row[None] for row in torch.from_numpy(leaves).split(spec.frames) if len(row) == spec.frames]
        quantise(tower, rows)
        fast = _export(tower, rows[0], target)
    speedup = _cost(TorchVision(spec, "cpu", half=True), pictures[:4]) / _cost(fast, pictures[:4])
    agreement = float((fast(pictures) * expected).sum(1).mean())
    return {"agreement": agreement, "speedup": speedup, "int8_instructions": cpu_has_int8()}


class _SentenceOnly(torch.nn.Module):
    def __init__(self, tower: TextTower) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.tower(ids)[0]


def convert_text(spec: EncoderSpec) -> dict[str, Any]:
    target, tower = accelerated.folder(spec, "text"), TextTower(spec)
    tokenizer = tower_tokenizer(spec, tower)
    if not hasattr(tokenizer, "backend_tokenizer"):
        return {"refused": "its tokenizer cannot be saved on its own"}
    sentences = ["a person opens a door", "two dogs run across a wet field at night"]
    ids = tokenizer(sentences, padding="max_length", truncation=True, return_tensors="pt").input_ids
    tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"), pretty=False)  # with that padding and truncation
    del tokenizer
    expected = unit(tower(ids[1:])[0].numpy())
    return {"agreement": float((_export(_SentenceOnly(tower), ids[:1], target)(ids[1:].numpy()) * expected).sum())}


def main(name: str, form: Any) -> None:
    spec, pictures = encoder_spec(name), np.load(io.BytesIO(sys.stdin.buffer.read()))
    with torch.no_grad():
        found = convert_text(spec) if form == "text" else convert_vision(spec, pictures)
    write_json(accelerated.folder(spec, form) / "report.json", found)


if __name__ == "__main__":
    main(*sys.argv[1:])
