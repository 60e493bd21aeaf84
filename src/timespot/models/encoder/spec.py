"""What a video-text encoder expects, read from its own configuration files. No torch."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from timespot.core.errors import TimespotError
from timespot.core.files import read_json
from timespot.models.hub import model_folder

DEFAULT_ENCODER = "google/siglip2-base-patch16-224"
FAMILIES = ("siglip", "siglip2", "clip", "metaclip_2", "xclip")


@dataclass(frozen=True)
class EncoderSpec:
    name: str
    family: str
    side: int
    """The pictures are squares of this many pixels."""
    shortest_edge: int | None
    """Scale to this and crop the centre; None squeezes the whole frame into the square."""
    method: str
    mean: tuple[float, ...]
    std: tuple[float, ...]
    frames: int
    """Pictures per row."""
    stride: float
    """Seconds per row."""

    def scaled_size(self, width: int, height: int) -> tuple[int, int]:
        """The (width, height) to which the decoder scales a frame, before any crop."""
        if self.shortest_edge is None:
            return self.side, self.side
        short = min(width, height)
        return self.shortest_edge * width // short, self.shortest_edge * height // short

    @property
    def cache(self) -> Path:
        """A folder for what is derived from these very weights."""
        files = sorted(path for path in model_folder(self.name).iterdir() if path.is_file())
        stamp = repr([self.name, *((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)])
        return platformdirs.user_cache_path("timespot") / "encoders" / hashlib.sha256(stamp.encode()).hexdigest()[:16]

    @property
    def large(self) -> bool:
        """Whether converting it to a faster form can pay off."""
        return sum(path.stat().st_size for path in model_folder(self.name).iterdir() if path.is_file()) > 100e6


def family_of(name: str) -> str:
    return str(read_json(model_folder(name) / "config.json").get("model_type"))


@cache
def encoder_spec(name: str) -> EncoderSpec:
    family = family_of(name)
    if family not in FAMILIES:
        raise TimespotError(f"{name} is a {family} model. An encoder must be of the CLIP, SigLIP or X-CLIP families.")
    folder = model_folder(name)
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
    return EncoderSpec(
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
