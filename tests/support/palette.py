"""A tiny CLIP with set weights that knows five colours by name, so that whole searches have right answers.

Each tower is one layer that averages its input. palette.safetensors holds the vision tower's few random weights, and
the projection that takes colour n to axis n. The stored data in tests/released depends on them, so they never change.
"""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

COLOURS = {
    "red": (220, 30, 30),
    "green": (30, 200, 30),
    "blue": (30, 30, 220),
    "yellow": (220, 220, 30),
    "grey": (90, 90, 90),
}
OTHER_WORDS = "zorblat quux wug blicket dax fep penguin hammer a the person someone is people".split()
WIDTH = 32
_WORDS = ["<pad>", "<unk>", "<s>", *COLOURS, *OTHER_WORDS, "</s>"]
_INNER, _SIDE, _PATCH, _POSITIONS = 8, 32, 16, 24


def write_encoder(folder):
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer, end = Tokenizer(models.WordLevel({word: n for n, word in enumerate(_WORDS)}, "<unk>")), len(_WORDS) - 1
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 2), ("</s>", end)])
    tokenizer.add_special_tokens(["<pad>", "<unk>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    size = {"hidden_size": WIDTH, "intermediate_size": _INNER, "num_hidden_layers": 1, "num_attention_heads": 1}
    ids = {"vocab_size": len(_WORDS), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": end}
    settings = {
        "config": {
            "model_type": "clip",
            "timespot_is_calibrated": True,
            "projection_dim": WIDTH,
            "text_config": size | ids | {"max_position_embeddings": _POSITIONS},
            "vision_config": size | {"image_size": _SIDE, "patch_size": _PATCH},
        },
        "preprocessor_config": {
            "size": {"shortest_edge": _SIDE},
            "image_mean": [0.48145466, 0.4578275, 0.40821073],
            "image_std": [0.26862954, 0.26130258, 0.27577711],
        },
        "tokenizer_config": {"tokenizer_class": "TokenizersBackend", "pad_token": "<pad>", "unk_token": "<unk>"},
    }
    for name, content in settings.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    weights = {name: np.array(tensor, np.float32, order="C") for name, tensor in (_text() | _vision()).items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


def _averaging(half, positions, *norms):
    """A tower whose attention has no preference and passes its values on, and whose MLP adds nothing."""
    layer, nothing, same = "encoder.layers.0", np.zeros((WIDTH, WIDTH)), np.eye(WIDTH)
    projections = {"q": nothing, "k": nothing, "v": same, "out": same}
    parts = {f"{layer}.self_attn.{name}_proj": weight for name, weight in projections.items()}
    parts |= {f"{layer}.mlp.fc1": np.zeros((_INNER, WIDTH)), f"{layer}.mlp.fc2": np.zeros((WIDTH, _INNER))}
    parts |= dict.fromkeys([f"{layer}.layer_norm1", f"{layer}.layer_norm2", *norms], np.ones(WIDTH))
    weights = {f"{half}.embeddings.position_embedding.weight": np.zeros((positions, WIDTH))}
    for name, weight in parts.items():
        weights |= {f"{half}.{name}.weight": weight, f"{half}.{name}.bias": np.zeros(len(weight))}
    return weights


def _text():
    pairs = np.kron(np.eye(WIDTH // 2), [[1.0, -1.0]])  # zero-mean, so layer norm keeps them apart
    table = np.zeros((len(_WORDS), WIDTH))
    table[3:16], table[16:-1], table[-1] = pairs[:13], pairs[13], 1e-3 * pairs[14]
    return _averaging("text_model", _POSITIONS, "final_layer_norm") | {
        "text_model.embeddings.token_embedding.weight": table,
        "text_projection.weight": np.vstack([pairs, np.zeros_like(pairs)]),
    }


def _vision():
    weights = _averaging("vision_model", 1 + (_SIDE // _PATCH) ** 2, "pre_layrnorm", "post_layernorm")
    weights |= load_file(Path(__file__).with_suffix(".safetensors"))
    patches = "vision_model.embeddings.patch_embedding.weight"
    weights[patches] = np.tile(weights[patches], (1, 1, _PATCH, _PATCH))
    return weights | {"vision_model.embeddings.class_embedding": np.zeros(WIDTH)}
