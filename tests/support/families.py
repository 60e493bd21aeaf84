"""A tiny encoder with random weights, of each family."""

import torch
import transformers as hf

SIZE = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = SIZE | {"image_size": 64, "patch_size": 16}
CROPPED = {"size": {"shortest_edge": 64}, "crop_size": {"height": 64, "width": 64}}
MOTION = {"num_frames": 8, "mit_hidden_size": 32, "mit_intermediate_size": 32, "mit_num_attention_heads": 2}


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
