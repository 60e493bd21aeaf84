"""Converts one tower for OpenVINO. Run as a process of its own, so that its memory is given back."""

import re
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter

from timespot.common.files import write_json
from timespot.encoders.accelerated import compile_model, openvino
from timespot.encoders.spec import EncoderSpec, encoder_spec
from timespot.encoders.towers import TextTower, VisionTower, tower_tokenizer
from timespot.timeline.rows import unit

CALIBRATION_PICTURES = 24
_SPIKE = 300  # times the root mean square


def dead_leaves(side: int, rng: np.random.Generator) -> np.ndarray:
    """Overlapping shapes with power-law sizes, whose statistics resemble a photograph's.

    Calibrating on these, and not on someone's footage, gives every machine the same int8 model.
    """
    base, spread = rng.uniform(40, 200), rng.uniform(20, 80)
    image = Image.new("RGB", (side, side))
    draw = ImageDraw.Draw(image)
    for radius in sorted(side * rng.uniform(0.008, 0.04) / rng.uniform(0, 1, rng.integers(30, 900)) ** 0.6)[::-1]:
        (x, y), stretch = rng.uniform(0, side, 2), np.exp(rng.normal(0, 0.6))
        colour = np.clip(rng.normal(base, spread) + rng.normal(0, spread / 2.5, 3), 0, 255).astype(int)
        shape = draw.ellipse if rng.random() < 0.5 else draw.rectangle
        shape([x - radius * stretch, y - radius / stretch, x + radius * stretch, y + radius / stretch], tuple(colour))
    blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.5))))
    return np.clip(blurred + rng.normal(0, rng.uniform(0, 4), blurred.shape), 0, 255).astype(np.uint8)


def _outlier_layers(tower: VisionTower, pictures: torch.Tensor) -> list[str]:
    """Name patterns of the linear layers whose inputs have spikes so tall that 8 bits would round the rest to zero."""
    patterns, hooks = [], []
    for name, module in tower.named_modules():

        def watch(module: torch.nn.Module, inputs: tuple[torch.Tensor], name: str = name) -> None:
            if inputs[0].abs().max() > _SPIKE * inputs[0].square().mean().sqrt():
                patterns.append(f".*{re.escape(name)}/.*")

        if isinstance(module, torch.nn.Linear):
            hooks.append(module.register_forward_pre_hook(watch))
    tower(pictures)
    for hook in hooks:
        hook.remove()
    return patterns


def convert_vision(spec: EncoderSpec, target: Path) -> str | None:
    ov = openvino()
    import nncf

    rng = np.random.default_rng(0)
    rows = [np.stack([dead_leaves(spec.side, rng)] * spec.frames)[None] for _ in range(CALIBRATION_PICTURES)]
    tower = VisionTower(spec)
    spared = [".*head.*", ".*embeddings.*", *_outlier_layers(tower, torch.from_numpy(np.concatenate(rows[:4])))]
    model = ov.convert_model(tower, example_input=torch.from_numpy(rows[0]), input=list(rows[0].shape))
    smoothing = nncf.AdvancedSmoothQuantParameters(matmul=0.6)
    model = nncf.quantize(
        model,
        nncf.Dataset(rows),
        model_type=nncf.ModelType.TRANSFORMER,
        subset_size=len(rows),
        ignored_scope=nncf.IgnoredScope(patterns=spared, validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(smooth_quant_alphas=smoothing),
    )
    del tower
    ov.save_model(model, target / "model.xml", compress_to_fp16=False)
    return None


class _SentenceOnly(torch.nn.Module):
    def __init__(self, tower: TextTower) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.tower(ids)[0]


def convert_text(spec: EncoderSpec, target: Path) -> str | None:
    ov = openvino()
    tower = TextTower(spec)
    tokenizer = tower_tokenizer(spec, tower)
    if not hasattr(tokenizer, "backend_tokenizer"):
        return "its tokenizer cannot be saved on its own"
    sentences = ["a person opens a door", "two dogs run across a wet field at night"]
    ids = tokenizer(sentences, padding="max_length", truncation=True, return_tensors="pt").input_ids
    tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"), pretty=False)  # with that padding and truncation
    expected = unit(tower(ids[1:])[0].numpy())
    model = ov.convert_model(_SentenceOnly(tower), example_input=ids[:1], input=list(ids[:1].shape))
    ov.save_model(model, target / "model.xml", compress_to_fp16=False)
    agreement = float((unit(compile_model(model)(ids[1:].numpy())[0]) * expected).sum())
    return None if agreement > 0.995 else f"it agrees with the original only to a cosine of {agreement:.3f}"


if __name__ == "__main__":
    name, tower, target = sys.argv[1:]
    with torch.no_grad():
        verdict = {"vision": convert_vision, "text": convert_text}[tower](encoder_spec(name), Path(target))
    write_json(Path(target) / "report.json", {"rejected": verdict})
