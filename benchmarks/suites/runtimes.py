"""The default vision tower as we write and quantise it, against PyTorch's exporter with the usual quantisers.

Install OpenVINO and NNCF with `pip install --no-deps`, since openvino-telemetry reports their use.
ONNX Runtime's blockwise quantiser needs `pip install onnx-ir`.
"""

import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from harness.bench import Lacking, table
from timespot.core.rows import unit
from timespot.media.decode.probe import inspect
from timespot.models.encoder.registry import encoder_named, encoder_spec
from timespot.models.encoder.rows import sample_rows
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.models.onnx.runtime import open_session

SENSITIVE = {"": (), ", but not the MLPs' second layers": ("fc2",)}
"""The inputs of those have a few values a hundred times larger than the rest."""


def exported(spec, picture, file):
    import torch

    module = encoder_named(spec.name).video_network().eval()
    mean, std = 255 * torch.tensor([spec.mean, spec.std])
    module.register_forward_pre_hook(lambda _, given: ((given[0].float() - mean) / std).permute(0, 1, 4, 2, 3))
    torch.onnx.export(module, (torch.from_numpy(picture),), file, input_names=["pictures"], dynamo=False)
    return file


def in_onnx_runtime(file):
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    def loaded(file):
        session = open_session(file, 1)
        return lambda picture: session.run(None, {"pictures": picture})[0]

    yield "ONNX Runtime, fp32", loaded(file)
    out, products = file.with_name("int8.onnx"), [node.name for node in onnx.load(file).graph.node]
    for words, parts in SENSITIVE.items():
        left = [name for name in products if any(part in name for part in parts)]
        options = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8, "nodes_to_exclude": left}
        quantize_dynamic(file, out, ["MatMul"], **options)
        yield f"Its `quantize_dynamic`{words}", loaded(out)
    blockwise = MatMulNBitsQuantizer(str(file), bits=8, block_size=128, is_symmetric=True, accuracy_level=4)
    blockwise.process()
    blockwise.model.save_model_to_file(str(out))
    yield "Its `MatMulNBits`, in int8 by blocks of 128", loaded(out)


def in_openvino(file, calibration):
    import nncf
    import openvino

    def loaded(model):
        compiled = openvino.Core().compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1})
        return lambda picture: compiled(picture)[0]

    precision = openvino.Core().get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
    yield f"OpenVINO, in its default {precision}", loaded(model := openvino.Core().read_model(file))
    for words, parts in SENSITIVE.items():
        left = nncf.IgnoredScope(patterns=[f".*{part}.*" for part in parts])
        options = {"model_type": nncf.ModelType.TRANSFORMER, "subset_size": len(calibration), "ignored_scope": left}
        yield f"With NNCF{words}", loaded(nncf.quantize(model.clone(), nncf.Dataset(calibration), **options))


@table("Vision tower, on one thread")
def runtimes(bench):
    """On pictures of first-person video. NNCF is calibrated on others of the same sets."""
    if not (find_spec("openvino") and find_spec("nncf") and find_spec("onnx_ir")):
        raise Lacking("it needs OpenVINO, NNCF and onnx-ir")
    spec, rows, expected = encoder_spec(DEFAULT_ENCODER), {}, None
    videos = [sorted(footage.folder.glob("*.mp4"))[:2] for footage in bench.footages("glasses", "kitchen")]
    pictures, others = (np.concatenate([sample_rows(inspect(own[n]), spec)[::2] for own in videos]) for n in (0, 1))

    def towers(file):
        yield from in_onnx_runtime(file)
        yield from in_openvino(file, list(others[:, None]))
        yield "**Ours**, int8", encoder_named(spec.name).vision("int8", 0, lambda: pictures)

    with tempfile.TemporaryDirectory() as scratch:
        for name, encode in towers(exported(spec, pictures[:1], Path(scratch, "fp32.onnx"))):
            vectors, times = [], []
            for picture in pictures:
                start = time.process_time()
                vectors.append(unit(encode(picture[None])[0]))
                times.append(time.process_time() - start)
            cosines = np.vecdot(vectors, expected := vectors if expected is None else expected)
            rows[name] = {"CPU ms a picture": round(1000 * np.median(times))}
            rows[name] |= {"Mean cosine to fp32": f"{cosines.mean():.4f}", "Least": f"{cosines.min():.4f}"}
    return rows
