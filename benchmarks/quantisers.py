"""The default vision tower as we write and quantise it, against PyTorch's exporter with the usual quantisers.

Each runs on one thread. The cosines are to fp32, on pictures from across the videos. OpenVINO is measured only with
`--openvino`: install it and NNCF without openvino-telemetry, which reports their use.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from timespot.core.rows import unit
from timespot.media.decode.probe import inspect
from timespot.models.encoder.registry import encoder_named, encoder_spec
from timespot.models.encoder.rows import sample_rows
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.models.onnx.quantise import dead_leaves
from timespot.models.onnx.runtime import open_session


def in_onnx_runtime(file):
    session = open_session(file, 1)
    return lambda picture: session.run(None, {"pictures": picture})[0]


def in_openvino(file, calibration):
    import nncf
    import openvino

    core, options = openvino.Core(), {"model_type": nncf.ModelType.TRANSFORMER, "subset_size": len(calibration)}
    model = nncf.quantize(core.read_model(file), nncf.Dataset(calibration), **options)
    compiled = core.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1})
    return lambda picture: compiled(picture)[0]


def towers(spec, pictures, folder, with_openvino):
    """Names, and functions from one picture to its vector. The first is the reference."""
    exported, quantised = folder / "fp32.onnx", folder / "int8.onnx"
    module = encoder_named(spec.name).video_network().eval()
    mean, std = 255 * torch.tensor([spec.mean, spec.std])
    module.register_forward_pre_hook(lambda _, given: ((given[0].float() - mean) / std).permute(0, 1, 4, 2, 3))
    torch.onnx.export(module, (torch.from_numpy(pictures[:1]),), exported, input_names=["pictures"], dynamo=False)
    yield "PyTorch's export, fp32", in_onnx_runtime(exported)
    for precision in ("fp32", "int8"):
        yield f"Ours, {precision}", encoder_named(spec.name).vision(precision, 0, lambda: pictures[:8])
    for seven_bits in (False, True):
        options = {"per_channel": True, "reduce_range": seven_bits, "weight_type": QuantType.QInt8}
        quantize_dynamic(exported, quantised, ["MatMul"], **options)
        yield f"ONNX Runtime's quantize_dynamic, {8 - seven_bits}-bit weights", in_onnx_runtime(quantised)
    if with_openvino:
        rng = np.random.default_rng(0)
        yield "OpenVINO with NNCF", in_openvino(exported, [dead_leaves(spec.side, rng)[None, None] for _ in range(8)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path, help="eight pictures are taken from each")
    parser.add_argument("--openvino", action="store_true")
    given, spec, expected = parser.parse_args(), encoder_spec(DEFAULT_ENCODER), None
    pictures = np.concatenate([sample_rows(inspect(path), spec) for path in given.videos])
    print("| Tower | CPU ms a picture | Mean cosine | Least |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, encode in towers(spec, pictures, Path(scratch), given.openvino):
            encode(pictures[:1])
            start = time.process_time()
            vectors = unit(np.concatenate([encode(picture[None]) for picture in pictures]))
            each = 1000 * (time.process_time() - start) / len(pictures)
            expected = vectors if expected is None else expected
            cosines = (vectors * expected).sum(1)
            print(f"| {name} | {each:.0f} | {cosines.mean():.4f} | {cosines.min():.4f} |", flush=True)
