"""What a tower's weights do not say about it, read from the model's configuration."""

from dataclasses import dataclass, replace
from typing import Literal

from timespot.core.errors import TimespotError
from timespot.core.files import read_json
from timespot.models.encoder.spec import ClipSpec
from timespot.models.hub import model_folder

Half = Literal["text", "vision"]

TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
TOKEN_POSITIONS = "text_model.embeddings.position_embedding.weight"
ACTIVATIONS = ("gelu", "gelu_pytorch_tanh", "quick_gelu")
_LEGACY_END_TOKEN = 2  # early CLIP configurations give this wrong id; their true one is the highest


@dataclass(frozen=True)
class Architecture:
    """A stack of pre-norm transformer layers."""

    prefix: str
    """Of its weights' names."""
    layers: int
    heads: int
    activation: str
    epsilon: float
    """Of its layer norms."""
    causal: bool = False
    end_token: int | None = None
    """A causal tower's vector is read at the first such token; if None, at the highest id."""

    def layer(self, number: int) -> str:
        return f"{self.prefix}.encoder.layers.{number}"


def architecture(spec: ClipSpec, half: Half) -> Architecture:
    """A configuration file omits the values that are transformers' defaults, so those are repeated here."""
    settings, siglip = _settings(spec, half), spec.family.startswith("siglip")
    activation = settings.get("hidden_act", "gelu_pytorch_tanh" if siglip else "quick_gelu")
    if activation not in ACTIVATIONS:
        raise TimespotError(f"{spec.name} has the activation {activation}, and not one of {', '.join(ACTIVATIONS)}.")
    causal = half == "text" and not siglip
    end_token = _LEGACY_END_TOKEN if spec.family == "xclip" else settings.get("eos_token_id", 49407)
    return Architecture(
        prefix=f"{half}_model",
        layers=settings.get("num_hidden_layers", 12),
        heads=settings.get("num_attention_heads", 8 if causal else 12),
        activation=activation,
        epsilon=settings.get("layer_norm_eps", 1e-6 if siglip else 1e-5),
        causal=causal,
        end_token=None if end_token == _LEGACY_END_TOKEN and spec.family != "metaclip_2" else end_token,
    )


def frame_mixer(spec: ClipSpec) -> Architecture:
    """X-CLIP's multi-frame integration transformer, which turns its frames' vectors into one."""
    settings = _settings(spec, "vision")
    layers, heads = settings.get("mit_num_hidden_layers", 1), settings.get("mit_num_attention_heads", 8)
    return replace(architecture(spec, "vision"), prefix="mit", layers=layers, heads=heads)


def _settings(spec: ClipSpec, half: str) -> dict:
    config = read_json(model_folder(spec.name) / "config.json")
    older = None if spec.family.startswith("siglip") else config.get(f"{half}_config_dict")
    return older if older is not None else config.get(f"{half}_config") or {}
