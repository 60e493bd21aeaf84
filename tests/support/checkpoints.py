"""Tiny checkpoints with random weights, laid out as EgoVLP's and CONE's authors save theirs."""

import argparse
import sys
import types
from pathlib import Path
from unittest import mock

import numpy as np
import torch

CONE_OPTIONS = {
    "hidden_dim": 16, "nheads": 2, "dim_feedforward": 24, "enc_layers": 2, "dec_layers": 2, "num_queries": 3,
    "max_q_l": 6, "max_v_l": 10, "topk_window": 4, "clip_length": 0.53333, "adapter_module": "linear",
    "v_appear_feat_dim": 256, "t_feat_dim": 768, "t_feat_dir": "/data/egovlp_egovlp_text_features", "pre_norm": False,
}  # fmt: skip


def layers(**shapes):
    """A weight and a bias for each, from (outputs, inputs) or a norm's (width,). Two underscores stand for a dot."""
    named = {name.replace("__", "."): shape for name, shape in shapes.items()}
    return {
        f"{name}.{kind}": shape[:1] if kind == "bias" else shape
        for name, shape in named.items()
        for kind in ("weight", "bias")
    }


def under(prefix, shapes):
    return {f"{prefix}.{name}": shape for name, shape in shapes.items()}


def drawn(shapes, seed):
    """No bias is 0 and no norm is idle."""
    rng, tensors = np.random.RandomState(seed), {}  # its numbers are the same in every release of NumPy
    for name, shape in sorted(shapes.items()):
        spread = 0.2 if len(shape) == 1 else 1.2 * np.prod(shape[1:]) ** -0.5 if "weight" in name else 0.5
        is_gain = len(shape) == 1 and name.endswith("weight")
        tensors[name] = torch.from_numpy(np.float32(is_gain + spread * rng.standard_normal(shape)))
    return tensors


def egovlp_weights(seed=0, text=64):
    """Two blocks with two heads, on 32-pixel pictures; and one layer of DistilBERT."""
    shapes = {"cls_token": (1, 1, 128), "pos_embed": (1, 5, 128), "temporal_embed": (1, 16, 128)}
    shapes |= layers(patch_embed__proj=(128, 3, 16, 16), norm=(128,))
    attention = layers(qkv=(384, 128), proj=(128, 128))
    block = layers(norm1=(128,), norm2=(128,), norm3=(128,), mlp__fc1=(512, 128), mlp__fc2=(128, 512))
    for number in range(2):
        shapes |= under(f"blocks.{number}", block | under("attn", attention) | under("timeattn", attention))
    words = {"word_embeddings.weight": (30522, text), "position_embeddings.weight": (512, text)} | layers(
        LayerNorm=(text,)
    )
    layer = layers(
        sa_layer_norm=(text,), output_layer_norm=(text,), ffn__lin1=(4 * text, text), ffn__lin2=(text, 4 * text)
    )
    layer |= layers(**{f"attention__{part}_lin": (text, text) for part in ("q", "k", "v", "out")})
    bert = under("embeddings", words) | under("transformer.layer.0", layer)
    heads = layers(vid_proj__0=(256, 128), txt_proj__1=(256, text))
    return drawn(under("video_model", shapes) | under("text_model", bert) | heads, seed)


def write_egovlp(path, weights=None, **options):
    """Beside the weights is an object of a class that only their repository has."""
    module = types.ModuleType("parse_config")
    module.ConfigParser = type("ConfigParser", (), {"__module__": "parse_config"})
    config = module.ConfigParser()
    vars(config).update(args=argparse.Namespace(rank=0), _save_dir=Path("results"), _config={"name": "EgoClip"})
    state = under("module", weights or egovlp_weights())
    with mock.patch.dict(sys.modules, parse_config=module):
        torch.save({"state_dict": state, "config": config, "monitor_best": np.float64(1), "epoch": 1}, path, **options)
    return path


def cone_weights(tokens=768):
    attention = {"in_proj_weight": (48, 16), "in_proj_bias": (48,)} | layers(out_proj=(16, 16))
    encoding = under("self_attn", attention) | layers(linear1=(24, 16), linear2=(16, 24), norm1=(16,), norm2=(16,))
    decoding = encoding | under("multihead_attn", attention) | layers(norm3=(16,))
    shapes = {"query_embed.weight": (3, 16), "txt_position_embed.position_embeddings.weight": (6, 16)}
    shapes |= layers(transformer__decoder__norm=(16,), class_embed=(2, 16), saliency_proj=(1, 16))
    shapes |= layers(
        txt_position_embed__LayerNorm=(16,), adapter_layer__layers__0=(16, 256), adapter_layer__layers__1=(256, 16)
    )
    shapes |= layers(**{f"span_embed__layers__{number}": (2 if number == 2 else 16, 16) for number in range(3)})
    for number in range(2):
        shapes |= under(f"transformer.encoder.layers.{number}", encoding)
        shapes |= under(f"transformer.decoder.layers.{number}", decoding)
        for name, width in (("vid", 16 if number else 256), ("txt", 16 if number else tokens)):
            shapes |= under(f"input_{name}_proj.{number}", layers(LayerNorm=(width,), net__1=(16, width)))
    return drawn(shapes, 0)


def write_cone(path, weights=None, **changes):
    options = argparse.Namespace(**CONE_OPTIONS | changes, device=torch.device("cpu"))
    torch.save({"model": weights or cone_weights(), "optimizer": {"state": {}}, "epoch": 7, "opt": options}, path)
    return path


def cone_inputs():
    """The rows of a clip, not of length 1; and three queries' tokens and vectors."""
    rng = np.random.RandomState(1)
    rows, texts = np.float32(0.3 * rng.standard_normal((33, 256))), {}
    for name, words, best_row in (("a_0", 3, 1), ("a_1", 9, 32), ("a_2", 5, 17)):
        vector = rows[best_row] + 0.3 * rng.standard_normal(256)
        texts[name] = {
            "token_features": np.float32(rng.standard_normal((words, 768))),
            "cls_features": np.float32(vector),
        }
    return rows, texts
