"""The video models of transformers that have no text tower: V-JEPA 2, VideoMAE, TimeSformer and ViViT.

Searching their features loads neither PyTorch nor the model.
"""

from typing import TYPE_CHECKING, Any

from timespot.core.encoder import EncoderSpec
from timespot.core.errors import TimespotError
from timespot.core.files import read_json
from timespot.models.encoder.base import Encoder
from timespot.models.hub import load, model_folder

if TYPE_CHECKING:
    from torch import nn

_SECONDS = 2.0  # that a clip spans. No model's files say; these were mostly trained on two to four.
_UNSAID = {"vivit": {"offset": True, "rescale_factor": 1 / 127.5}}
"""What a processor of transformers does, whether or not its file says so."""


class TransformersVideo(Encoder):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._config = config = read_json((folder := model_folder(source)) / "config.json")
        files = [folder / f"{kind}preprocessor_config.json" for kind in ("video_", "")]
        if not (file := next((file for file in files if file.exists()), None)):
            raise TimespotError(f"{source} has no {files[0].name}, which says how its pictures are prepared.")
        settings, side = read_json(file), config.get("image_size", 224)
        edge = size if isinstance(size := settings.get("size", side), int) else size.get("shortest_edge")
        mean, std = _normalisation(_UNSAID.get(config["model_type"], {}) | settings)
        self.spec = EncoderSpec(
            side=side,
            frames=config.get("frames_per_clip") or config["num_frames"],
            stride=_SECONDS,
            shortest_edge=edge and max(edge, side),
            method="bicubic" if settings.get("resample") == 3 else "bilinear",
            mean=mean,
            std=std,
        )

    def video_network(self) -> "nn.Module":
        """What a fine-tuned model's classifier is given; or, of a model that has none, its mean token."""
        from torch import nn

        if any(name.endswith("ForVideoClassification") for name in self._config.get("architectures") or ()):
            model = load("AutoModelForVideoClassification", self.source)
            model.classifier = nn.Identity()
            model.register_forward_hook(lambda model, pixels, output: output.logits)
        else:
            model = load("AutoModel", self.source)
            model = model.encoder if hasattr(model, "predictor") else model  # V-JEPA's serves only its training
            model.register_forward_hook(lambda model, pixels, output: output.last_hidden_state.mean(1))
        return model


def _normalisation(settings: dict[str, Any]) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The mean and deviation of values from 0 to 1. ViViT first stretches them to run from -1 to 1."""
    mean, std = (settings.get(key, [0.5] * 3) for key in ("image_mean", "image_std"))
    if not settings.get("do_normalize", True):
        mean, std = [0] * 3, [1] * 3
    stretch, offset = 255 * settings.get("rescale_factor", 1 / 255), bool(settings.get("offset"))
    return tuple((value + offset) / stretch for value in mean), tuple(value / stretch for value in std)
