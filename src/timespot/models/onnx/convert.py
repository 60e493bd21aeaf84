"""Converts one tower to ONNX and compares it with fp32. Run as a process of its own, so its memory is given back."""

import gc
import json
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from timespot.core.files import write_json
from timespot.models.encoder import tokenizer as merges
from timespot.models.encoder.spec import EncoderSpec, encoder_spec
from timespot.models.hub import cores, load, model_folder
from timespot.models.onnx import runtime as accelerated
from timespot.models.onnx.architecture import TOKEN_TABLE, Unsupported, architecture, frame_mixer
from timespot.models.onnx.quantise import Calibration, dead_leaves
from timespot.models.onnx.reference import Reference
from timespot.models.onnx.tower_graphs import write_text_graph, write_vision_graph
from timespot.models.preparation import REPORT_FILE, tell_progress
from timespot.models.weights import Weights, safetensors_files

SENTENCES = Path(__file__).with_name("calibration.toml")
_CALIBRATION_PICTURES = 8
_INT8_TEXT_AGREEMENT = 0.997
"""The least cosine on the check sentences at which the text tower is kept in int8, leaving room for worse ones."""
_PASSES = 3  # over the layers: to calibrate, to write, and for the reference's vectors


def convert_vision(spec: EncoderSpec, weights: Weights, target: Path) -> dict[str, Any]:
    mixing = frame_mixer(spec).layers if spec.family == "xclip" else 0
    step = _stepper(_PASSES * (architecture(spec, "vision").layers + mixing))
    reference = partial(Reference, spec, weights, workers=cores(), on_layer=step)
    rng, calibration = np.random.default_rng(0), Calibration()
    rows = [
        [dead_leaves(spec.side, rng) for _ in range(spec.frames)]
        for _ in range(_CALIBRATION_PICTURES // spec.frames or 1)
    ]
    reference(watch=calibration.watch).pictures(np.array(rows))
    write_vision_graph(target, spec, weights, calibration, step)
    pictures = np.load(target / accelerated.SAMPLE_FILE)
    expected, slow = _timed(reference().pictures, pictures)
    found, quick = _timed(accelerated.Converted(target), pictures)
    agreement = float((found * expected).sum(1).mean())
    return {"agreement": agreement, "speedup": slow / quick}


def convert_text(spec: EncoderSpec, weights: Weights, target: Path) -> dict[str, Any]:
    step, sentences = _stepper(_PASSES * architecture(spec, "text").layers), tomllib.loads(SENTENCES.read_text("utf-8"))
    length = weights.stored["text_model.embeddings.position_embedding.weight"].shape[0]
    _write_tokenizer(spec, target, length, [each for kind in sentences.values() for each in kind])
    reference = partial(Reference, spec, weights, workers=cores(), on_layer=step)
    ids, calibration = accelerated.token_reader(spec, target), Calibration()
    reference(watch=calibration.watch).sentences([*map(ids, sentences["calibrate"])])
    expected = reference().sentences([*map(ids, sentences["check"])])
    if not safetensors_files(model_folder(spec.name)):
        save_file({TOKEN_TABLE: weights[TOKEN_TABLE]}, target / accelerated.TABLE_FILE)
    for fitted in (calibration, None):
        write_text_graph(target, spec, weights, fitted, step)
        agreement = float((accelerated.ConvertedText(spec, target)(sentences["check"]) * expected).sum(1).min())
        if agreement >= _INT8_TEXT_AGREEMENT:
            break
    return {"agreement": agreement, "precision": "int8" if fitted else "fp32"}


def _write_tokenizer(spec: EncoderSpec, target: Path, length: int, sentences: list[str]) -> None:
    """One that cuts and pads to `length`: the light one where it applies, and else that of transformers."""
    source = model_folder(spec.name) / "tokenizer.json"
    if spec.family.startswith("siglip") and _write_merge_tables(source, target, length):
        if [*map(merges.MergeTokenizer(target), sentences)] == _expected_ids(source, length, sentences):
            return
        (target / merges.SETTINGS_FILE).unlink()
    tokenizer = load("AutoTokenizer", spec.name, model_max_length=length, padding_side="right")
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise Unsupported("its tokenizer cannot be saved on its own")
    tokenizer(sentences, padding="max_length", truncation=True)
    tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"), pretty=False)  # with that padding and truncation


def _expected_ids(source: Path, length: int, sentences: list[str]) -> list[list[int]]:
    """From the SentencePiece model beside a tokenizer.json if there is one, since that loads ten times as fast."""
    if (original := source.with_name("tokenizer.model")).exists():
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_proto=original.read_bytes())  # on Windows, a path may have to be ASCII
        ended = ([*ids[: length - 1], pieces.eos_id()] for ids in pieces.encode(sentences))
        return [ids + [pieces.pad_id()] * (length - len(ids)) for ids in ended]
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(source))
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=(tokenizer.padding or {})["pad_id"])
    return [tokenizer.encode(sentence).ids for sentence in sentences]


def _write_merge_tables(source: Path, target: Path, length: int) -> bool:
    if not source.exists() or not merges.is_like_gemma(tokenizer := json.loads(source.read_bytes())):
        return False
    merges.write_tables(target, tokenizer, length)
    return True


def _stepper(total: int) -> Callable[[], None]:
    done = count(1)
    return lambda: tell_progress(min(next(done), total), total)


def _timed(encode: Callable[[np.ndarray], np.ndarray], pictures: np.ndarray) -> tuple[np.ndarray, float]:
    """In processor time, which other programs and idle cores do not change."""
    start = time.process_time()
    return encode(pictures), max(time.process_time() - start, 1e-3)


def _unpickled(folder: Path, scratch: Path) -> list[Path]:
    """Safetensors copies of a model's PyTorch files."""
    import torch

    for file in folder.glob("pytorch_model*.bin"):
        tensors = torch.load(file, map_location="cpu", weights_only=True)
        arrays = {name: each.float().contiguous().numpy() for name, each in tensors.items() if each.is_floating_point()}
        save_file(arrays, scratch / f"{file.stem}.safetensors")
    return list(scratch.iterdir())


def main(name: str, form: str, target: str) -> None:
    gc.disable()  # it would walk the tokenizer's million objects again and again
    spec, source = encoder_spec(name), model_folder(name)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        weights = Weights(safetensors_files(source) or _unpickled(source, Path(scratch)))
        try:
            found = (convert_text if form == "text" else convert_vision)(spec, weights, Path(target))
        except Unsupported as reason:
            found = {"refused": str(reason)}
    write_json(Path(target, REPORT_FILE), found)


if __name__ == "__main__":
    main(*sys.argv[1:])
