"""A Whisper in transformers' format to CTranslate2's, in int8. CTranslate2's own converter needs PyTorch."""

import re
import shutil
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from timespot.core.files import read_json
from timespot.models.hub import model_file, model_folder
from timespot.models.weights import Weights

_TIMESTAMP_STEP = 0.02  # seconds


def convert_whisper(name: str, target: Path) -> None:
    from ctranslate2.specs import WhisperSpec

    folder, weights = model_folder(name), Weights(name)
    config = read_json(folder / "config.json")
    sizes = (config[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    spec = WhisperSpec(*sizes)
    for number, convolution in enumerate((spec.encoder.conv1, spec.encoder.conv2), 1):
        convolution.weight, convolution.bias = weights.linear(f"model.encoder.conv{number}")
    _set_half(spec.encoder, weights, "model.encoder")
    _set_half(spec.decoder, weights, "model.decoder")
    table = spec.decoder.embeddings.weight = weights["model.decoder.embed_tokens.weight"]
    is_tied = "proj_out.weight" not in weights
    spec.decoder.projection.weight = table if is_tied else weights["proj_out.weight"]

    for file in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(model_file(str(folder), file), target / file)
    spec.register_vocabulary(tokens := _vocabulary(target / "tokenizer.json", len(table)))
    if (generation := folder / "generation_config.json").exists():
        config |= read_json(generation)
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    spec.config.lang_ids = [number for number, token in enumerate(tokens) if re.fullmatch(r"<\|[a-z]{2,3}\|>", token)]
    later_layers = range(config["decoder_layers"] // 2, config["decoder_layers"])
    later_heads = list(product(later_layers, range(config["decoder_attention_heads"])))
    spec.config.alignment_heads = config.get("alignment_heads") or later_heads

    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


def _set_half(spec: Any, weights: Weights, half: str) -> None:
    """CTranslate2 joins the projections that read the same state."""

    def set_norm(norm: Any, name: str) -> None:
        norm.gamma, norm.beta = weights.linear(name)

    def set_attention(attention: Any, name: str, joined: list[list[str]]) -> None:
        set_norm(attention.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(attention.linear, joined, strict=True):
            layers = [weights.linear(f"{name}.{part}_proj") for part in parts]
            linear.weight, linear.bias = (np.concatenate(each) for each in zip(*layers, strict=True))

    spec.position_encodings.encodings = weights[f"{half}.embed_positions.weight"]
    set_norm(spec.layer_norm, f"{half}.layer_norm")
    for number, layer in enumerate(spec.layer):
        name = f"{half}.layers.{number}"
        set_attention(layer.self_attention, f"{name}.self_attn", [["q", "k", "v"], ["out"]])
        if half.endswith("decoder"):
            set_attention(layer.attention, f"{name}.encoder_attn", [["q"], ["k", "v"], ["out"]])
        set_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
        layer.ffn.linear_0.weight, layer.ffn.linear_0.bias = weights.linear(f"{name}.fc1")
        layer.ffn.linear_1.weight, layer.ffn.linear_1.bias = weights.linear(f"{name}.fc2")


def _vocabulary(tokenizer: Path, size: int) -> list[str]:
    """By id. Older tokenizers leave out the timestamps, which come last."""
    from tokenizers import Tokenizer

    ids = Tokenizer.from_file(str(tokenizer)).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)[:size]
    return tokens + [f"<|{number * _TIMESTAMP_STEP:.2f}|>" for number in range(size - len(tokens))]
