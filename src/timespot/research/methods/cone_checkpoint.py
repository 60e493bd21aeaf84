"""Reading a checkpoint of CONE's authors: their options as our settings, and their tensors by our names."""

import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from timespot.core.errors import TimespotError
from timespot.models.checkpoints import Inert, fill, read_checkpoint, tensors_under
from timespot.research.datasets.text import ENCODERS_OWN
from timespot.research.methods.cone import Cone, ConeSettings
from timespot.research.methods.trainable import Shape

_SETTINGS = {
    "width": "hidden_dim",
    "heads": "nheads",
    "hidden": "dim_feedforward",
    "encoder_layers": "enc_layers",
    "decoder_layers": "dec_layers",
    "slots": "num_queries",
    "max_tokens": "max_q_l",
    "windows_kept": "topk_window",
}
_FIXED = {
    "pre_norm": False,
    "use_txt_pos": False,
    "no_norm_tfeat": False,
    "n_input_proj": 2,
    "position_embedding": "sine",
    "span_loss_type": "l1",
    "ctx_mode": "video",
}
"""Their defaults, which all their recipes keep. Any other value is another network."""
_RENAMED = {
    r"^input_vid_proj\.": "detr.video.",
    r"^input_txt_proj\.": "detr.words.",
    r"\.0\.LayerNorm\.": ".0.",
    r"\.0\.net\.1\.": ".2.",
    r"\.1\.LayerNorm\.": ".4.",
    r"\.1\.net\.1\.": ".6.",
    r"^transformer\.decoder\.norm\.": "detr.norm.",
    r"^transformer\.(\w+)\.layers\.": r"detr.\1.",
    r"\.self_attn\.": ".within.",
    r"\.multihead_attn\.": ".across.",
    r"\.out_proj\.": ".out.",
    r"\.linear1\.": ".feed.0.",
    r"\.linear2\.": ".feed.2.",
    r"\.norm1\.": ".within.norm.",
    r"(\.decoder\.\d+)\.norm2\.": r"\1.across.norm.",
    r"\.norm[23]\.": ".norm.",
    r"^query_embed\.weight": "detr.slots",
    r"^class_embed\.": "detr.classes.",
    r"^saliency_proj\.": "detr.saliency.",
    r"^span_embed\.layers\.2\.": "detr.spans.4.",
    r"^span_embed\.layers\.1\.": "detr.spans.2.",
    r"^span_embed\.layers\.0\.": "detr.spans.0.",
    r"^adapter_layer\.layers\.1\.": "adapter.2.",
    r"^adapter_layer\.layers\.0\.": "adapter.0.",
}
"""Applied one after another."""
_EGOVLP_WIDTHS = 256, 768  # of rows and of tokens


def read_cone(path: Path) -> tuple[Cone, dict[str, Any]]:
    """The model, and what its folder should say of where it came from."""
    checkpoint = read_checkpoint(path)
    saved, tensors = checkpoint.get("opt"), tensors_under(checkpoint, "model")
    options = saved.values if isinstance(saved, Inert) else saved
    if not tensors or not isinstance(options, dict):
        raise TimespotError(f'{path} is not a checkpoint of CONE: those hold "model" and its options, "opt".')
    for name, usual in _FIXED.items():
        if options.get(name, usual) != usual:
            raise TimespotError(f"{path} was trained with {name}={options[name]!r}, and only {usual!r} is supported.")
    try:
        settings = _settings(options)
        if settings.width % settings.heads or settings.encoder_layers + settings.decoder_layers > len(tensors):
            raise ValueError("they describe no network of these weights")
        with torch.device("meta"):  # so that no size in the file is taken on trust
            model = Cone(settings, _shape(options))
    except KeyError as error:
        raise TimespotError(f"{path} is not a checkpoint of CONE: its options lack {error}.") from error
    except (ValueError, TypeError, ArithmeticError) as error:
        raise TimespotError(f"The options in {path} are damaged: {' '.join(str(error).split())[:200]}") from error
    fill(model, _renamed(tensors), path)
    epoch = checkpoint.get("epoch")
    return model, {"converted_from": path.name, "epoch": epoch if isinstance(epoch, int) else None}


def _settings(options: dict[str, Any]) -> ConeSettings:
    """Their rows reach the network at whatever length they were stored with."""
    own = {"adapter": options["adapter_module"] == "linear", "adapter_width": options["hidden_dim"]}
    own |= {"window": options["max_v_l"] * options["clip_length"], "normalise": False, "pool": 1}
    return ConeSettings(**{ours: options[theirs] for ours, theirs in _SETTINGS.items()}, **own)


def _shape(options: dict[str, Any]) -> Shape:
    """Only the name of their folder of text features tells RoBERTa's tokens from EgoVLP's."""
    widths = rows, tokens = options["v_appear_feat_dim"], options["t_feat_dim"]
    is_egovlp = widths == _EGOVLP_WIDTHS and "roberta" not in str(options.get("t_feat_dir")).lower()
    return Shape(
        encoder=None,
        encoder_identity="egovlp" if is_egovlp else None,
        stride=options["clip_length"],
        has_one_stride=True,
        video_width=rows,
        sentences=ENCODERS_OWN,
        sentence_width=rows,
        tokens=ENCODERS_OWN,
        token_width=tokens,
        aligned=True,
        is_converted=True,
    )


def _renamed(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """They store positions for the tokens, and do not use them. An attention's three inputs are one matrix there."""
    renamed = dict[str, Tensor]()
    for name, tensor in ((name, each) for name, each in tensors.items() if not name.startswith("txt_position_embed.")):
        for pattern, ours in _RENAMED.items():
            name = re.sub(pattern, ours, name)
        owner, is_joined, kind = name.partition(".in_proj_")
        names = [f"{owner}.{part}.{kind}" for part in ("query", "key", "value")] if is_joined else [name]
        renamed |= {name: part.clone() for name, part in zip(names, tensor.chunk(len(names)), strict=False)}
    return renamed
