"""What an encoder of the CLIP kind expects, read from its own configuration files."""

from dataclasses import dataclass
from functools import cache

from timespot.core.encoder import EncoderSpec
from timespot.core.files import read_json
from timespot.models.hub import model_folder

DEFAULT_ENCODER = "google/siglip2-base-patch16-224"
FAMILIES = ("siglip", "siglip2", "clip", "metaclip_2", "xclip")


@dataclass(frozen=True, kw_only=True)
class ClipSpec(EncoderSpec):
    name: str
    family: str
    skips_stills = True


def is_large(name: str) -> bool:
    """Whether converting it to int8 can pay off."""
    return sum(path.stat().st_size for path in model_folder(name).iterdir() if path.is_file()) > 100e6


def is_calibrated(name: str) -> bool:
    """Whether it is a SigLIP 2, as its vocabulary shows; or says in its configuration that the same scores suit it."""
    config = read_json(model_folder(name) / "config.json")
    is_siglip_2 = (
        family_of(name).startswith("siglip") and (config.get("text_config") or {}).get("vocab_size") == 256_000
    )
    return is_siglip_2 or config.get("timespot_is_calibrated") is True


def family_of(name: str) -> str:
    return str(read_json(model_folder(name) / "config.json").get("model_type"))


@cache
def clip_spec(name: str) -> ClipSpec:
    family, folder = family_of(name), model_folder(name)
    vision = read_json(folder / "config.json").get("vision_config") or {}
    if (folder / "preprocessor_config.json").exists():
        settings = read_json(folder / "preprocessor_config.json")
    else:
        processor = read_json(folder / "processor_config.json")
        settings = processor.get("image_processor") or processor.get("video_processor") or {}
    side = vision.get("image_size", 224)
    if family == "siglip2":
        side = int(vision.get("num_patches", 256) ** 0.5) * vision.get("patch_size", 16)
    size = settings.get("size", side)
    edge = size if isinstance(size, int) else size.get("shortest_edge")
    frames = vision.get("num_frames", 8) if family == "xclip" else 1
    return ClipSpec(
        name=name,
        family=family,
        side=side,
        shortest_edge=None if family.startswith("siglip") or edge is None else max(edge, side),
        method="bilinear" if settings.get("resample") == 2 else "bicubic",
        mean=tuple(settings.get("image_mean", [0.5] * 3)),
        std=tuple(settings.get("image_std", [0.5] * 3)),
        frames=frames,
        stride=1.0 if frames == 1 else 2.0,
    )
