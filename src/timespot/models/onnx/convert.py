"""Making a tower in int8: calibrating it on made-up inputs, and then comparing it with fp32 on others."""

import time
import tomllib
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np

from timespot.core.processes import tell
from timespot.models.cache import Report
from timespot.models.devices import cores
from timespot.models.encoder.spec import ClipSpec
from timespot.models.encoder.tokenizer import TokenRows
from timespot.models.onnx.architecture import Half, architecture
from timespot.models.onnx.quantise import dead_leaves
from timespot.models.onnx.runtime import Network
from timespot.models.onnx.tower_graphs import calibrate, write_graph

_SENTENCES = Path(__file__).with_name("calibration.toml")
_CALIBRATION_PICTURES = 8


def quantise_vision(spec: ClipSpec, pictures: np.ndarray, target: Path) -> Report:
    rng, rows = np.random.default_rng(0), max(1, _CALIBRATION_PICTURES // spec.frames)
    made_up = [np.stack([dead_leaves(spec.side, rng) for _ in range(spec.frames)]) for _ in range(rows)]
    cosines, speedup = _quantise(spec, "vision", made_up, list(pictures), target)
    return {"agreement": float(cosines.mean()), "speedup": speedup}


def quantise_text(spec: ClipSpec, target: Path) -> Report:
    sentences, rows = tomllib.loads(_SENTENCES.read_text("utf-8")), TokenRows(spec)
    made_up, checks = ([rows(sentence) for sentence in sentences[use]] for use in ("calibrate", "check"))
    cosines, _ = _quantise(spec, "text", made_up, checks, target)
    return {"agreement": float(cosines.min())}


def _quantise(
    spec: ClipSpec, half: Half, made_up: Sequence[np.ndarray], checks: Sequence[np.ndarray], target: Path
) -> tuple[np.ndarray, float]:
    """Returns the cosine to fp32 for each of `checks`, and how many times as fast int8 is."""
    steps, total = count(1), 2 * architecture(spec, half).layers

    def step() -> None:
        tell(min(next(steps), total), total)

    calibration = calibrate(spec, half, made_up, step)
    write_graph(target, spec, half)
    expected, slow = _timed(Network(target, cores()), checks)
    write_graph(target, spec, half, calibration=calibration, on_layer=step)
    found, quick = _timed(Network(target, cores()), checks)
    return (found * expected).sum(1), slow / quick


def _timed(network: Network, rows: Sequence[np.ndarray]) -> tuple[np.ndarray, float]:
    """In processor time, which other programs and idle cores do not change."""
    start = time.process_time()
    return network(rows), max(time.process_time() - start, 1e-3)
