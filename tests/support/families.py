"""A tiny encoder with random weights, of each family."""

import json

import numpy as np
import torch
import transformers as hf
from PIL import Image
from tokenizers import Tokenizer, models, normalizers, processors, trainers

SENTENCES = ["a cat", "the man opens the door and then the window of the old shed", "", "zwölf  äpfel", "a dog"]
SIZE = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = SIZE | {"image_size": 64, "patch_size": 16}
CROPPED = {"size": {"shortest_edge": 64}, "crop_size": {"height": 64, "width": 64}}
MOTION = {"num_frames": 8, "mit_hidden_size": 32, "mit_intermediate_size": 32, "mit_num_attention_heads": 2}
PLAIN = {"size": {"shortest_edge": 72}, "image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4]}
STRETCHED = {"size": {"shortest_edge": 72}, "rescale_factor": 1 / 127.5, "do_normalize": False}
PREDICTOR = {"pred_hidden_size": 16, "pred_num_hidden_layers": 1, "pred_num_attention_heads": 1}
VIDEO_MODELS = {
    "VJEPA2": lambda: hf.VJEPA2Config(**VISION, **PREDICTOR, crop_size=64, frames_per_clip=4, num_pooler_layers=1),
    "VideoMAE": lambda: hf.VideoMAEConfig(**VISION, num_frames=4),
    "Timesformer": lambda: hf.TimesformerConfig(**VISION, num_frames=4),
    "Vivit": lambda: hf.VivitConfig(**VISION, num_frames=4),
}


def write_video_model(folder, family, head):
    torch.manual_seed(0)
    (model := getattr(hf, family + head)(VIDEO_MODELS[family]()).eval().requires_grad_(False)).save_pretrained(folder)
    name = "video_preprocessor_config.json" if family == "VJEPA2" else "preprocessor_config.json"
    (folder / name).write_text(json.dumps(STRETCHED if family == "Vivit" else PLAIN))
    return model


def write_random_encoder(folder, family, layers=1, text_config=SIZE):
    torch.manual_seed(0)
    vision = VISION | {"num_hidden_layers": layers}
    if family == "siglip":
        model = hf.SiglipModel(hf.SiglipConfig(text_config=text_config, vision_config=vision))
        processor = hf.SiglipImageProcessorPil(size={"height": 64, "width": 64})
    elif family == "siglip2":
        vision = {key: value for key, value in vision.items() if key != "image_size"} | {"num_patches": 16}
        model = hf.Siglip2Model(hf.Siglip2Config(text_config=text_config, vision_config=vision))
        processor = hf.Siglip2ImageProcessorPil()
    elif family == "metaclip_2":
        model = hf.MetaClip2Model(hf.MetaClip2Config(text_config=text_config, vision_config=vision))
        processor = hf.CLIPImageProcessorPil(**CROPPED)
    elif family == "clip":
        model = hf.CLIPModel(hf.CLIPConfig(text_config=text_config, vision_config=vision))
        processor = hf.CLIPImageProcessorPil(**CROPPED)
    else:
        model = hf.XCLIPModel(hf.XCLIPConfig(text_config=text_config, vision_config=vision | MOTION, projection_dim=32))
        processor = hf.VideoMAEImageProcessorPil(**CROPPED)
    model.eval().save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor


def write_shaken_encoder(folder, family, activation=None):
    """Unlike a fresh model's, no bias is 0 and no norm is idle. It has a tokenizer."""
    ids = {"vocab_size": 400, "max_position_embeddings": 16, "bos_token_id": 0, "eos_token_id": 1}
    size = SIZE | ids | {"num_hidden_layers": 2} | ({"hidden_act": activation} if activation else {})
    model, _ = write_random_encoder(folder, family, layers=2, text_config=size)
    for parameter in model.requires_grad_(False).parameters():
        parameter += 0.1 * torch.randn_like(parameter) / (5 if parameter.numel() > 20_000 else 1)
    model.save_pretrained(folder)
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = normalizers.Replace(" ", "▁")
    special = ["<pad>", "<eos>", "<unk>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = trainers.BpeTrainer(vocab_size=400, special_tokens=special, show_progress=False)
    tokenizer.train_from_iterator(SENTENCES, trainer)
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", special_tokens=[("<eos>", 1)])
    tokenizer.enable_padding(length=16, pad_token="<pad>")
    hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    return model


def pictures_for(spec, rng):
    """Smooth blends of colours: unlike the hard-edged discs on which int8 is calibrated."""
    seeds = rng.integers(0, 256, (4 * spec.frames, 3, 3, 3), np.uint8)
    pictures = [np.asarray(Image.fromarray(seed).resize((spec.side, spec.side))) for seed in seeds]
    return np.reshape(pictures, (4, spec.frames, spec.side, spec.side, 3))
