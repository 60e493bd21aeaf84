"""The int8 model is the same on every processor."""

import numpy as np
import pytest

from support.families import SENTENCES, pictures_for, write_shaken_encoder
from timespot.core.processes import Child
from timespot.core.rows import unit
from timespot.models.encoder.registry import encoder_spec
from timespot.models.encoder.tokenizer import TokenRows
from timespot.models.onnx import calibration, tower_graphs, towers
from timespot.models.onnx.architecture import architecture
from timespot.models.onnx.convert import quantise_text, quantise_vision
from timespot.models.onnx.runtime import Network
from timespot.models.weights import Weights


@pytest.mark.parametrize("family", ["siglip", "clip", "xclip"])
def test_calibration_computes_what_the_graph_does(tmp_path, rng, family):
    write_shaken_encoder(tmp_path, family)
    spec = encoder_spec(str(tmp_path))
    for half, rows in (("vision", pictures_for(spec, rng)), ("text", list(map(TokenRows(spec), SENTENCES)))):
        node = calibration.Calibration(rows)
        parts = tower_graphs._Parts(node, Weights(spec.name), None, list, architecture(spec, half))
        vectors = tower_graphs._text_vector(parts) if half == "text" else tower_graphs._picture_vector(parts, spec)
        assert vectors.arrays[0].dtype == np.float64
        assert np.allclose(unit(np.concatenate(vectors.arrays)), Network(towers.fp32(spec, half))(rows), atol=1e-4)


def test_another_blas_and_instruction_set_store_the_same_bytes(tmp_path, rng, monkeypatch):
    write_shaken_encoder(tmp_path, "siglip")
    spec, (here, there) = encoder_spec(str(tmp_path)), (tmp_path / "here", tmp_path / "there")
    here.mkdir(), there.mkdir()
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    monkeypatch.setenv("NPY_DISABLE_CPU_FEATURES", " ".join(extensions))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    for convert, *arguments in ((quantise_text, spec), (quantise_vision, spec, pictures_for(spec, rng))):
        convert(*arguments, here)
        Child().call(convert, *arguments, there, listen=lambda *_: None)
        for file in ("model.onnx", "model.data"):
            assert (here / file).read_bytes() == (there / file).read_bytes()
