"""A tiny CLIP with set weights that knows five colours by name, so that whole searches have right answers."""

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import CLIPConfig, CLIPImageProcessorPil, CLIPModel, PreTrainedTokenizerFast

COLOURS = {
    "red": (220, 30, 30),
    "green": (30, 200, 30),
    "blue": (30, 30, 220),
    "yellow": (220, 220, 30),
    "grey": (90, 90, 90),
}
OTHER_WORDS = "zorblat quux wug blicket dax fep penguin hammer a the person someone is people".split()
WIDTH = 32


def write_encoder(folder):
    """Each tower is one layer that averages its input; the projections are then solved for."""
    torch.manual_seed(0)
    words = ["<pad>", "<unk>", "<s>", *COLOURS, *OTHER_WORDS, "</s>"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    ends = [("<s>", 2), ("</s>", len(words) - 1)]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=ends)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", unk_token="<unk>").save_pretrained(folder)
    size = {"hidden_size": WIDTH, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    ids = {"vocab_size": len(words), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": len(words) - 1}
    text, vision = size | ids | {"max_position_embeddings": 24}, size | {"image_size": 32, "patch_size": 16}
    model = CLIPModel(CLIPConfig(text_config=text, vision_config=vision, projection_dim=WIDTH)).requires_grad_(False)
    for tower in (model.text_model, model.vision_model):
        layer = tower.encoder.layers[0]
        for part in (tower.embeddings.position_embedding, layer.self_attn.q_proj, layer.mlp.fc2):
            part.weight.zero_()
        for part in (layer.self_attn.v_proj, layer.self_attn.out_proj):
            part.weight.copy_(torch.eye(WIDTH))

    pairs = torch.kron(torch.eye(WIDTH // 2), torch.tensor([[1.0, -1.0]]))  # zero-mean, so layer norm keeps them apart
    embeddings = model.text_model.embeddings.token_embedding.weight.zero_()
    embeddings[3:16], embeddings[16:-1] = pairs[:13], pairs[13]
    embeddings[-1] = 1e-3 * pairs[14]
    model.text_projection.weight.zero_()[:16] = pairs

    processor = CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32})
    processor.save_pretrained(folder)
    model.vision_model.embeddings.class_embedding.zero_()
    model.vision_model.embeddings.patch_embedding.weight[:] = torch.randn(WIDTH, 3, 1, 1)
    shades = (torch.tensor(list(COLOURS.values())) / 255 - torch.tensor(processor.image_mean)) / torch.tensor(
        processor.image_std
    )
    model.vision_model.pre_layrnorm.bias.normal_()
    layer = model.vision_model.encoder.layers[0]
    layer.mlp.fc2.weight.normal_(std=0.5)
    layer.mlp.fc1.weight.normal_(std=0.5)
    seen = model.vision_model(pixel_values=shades[:, :, None, None].expand(-1, -1, 32, 32)).pooler_output
    model.visual_projection.weight.copy_(torch.eye(WIDTH)[:, : len(COLOURS)] @ torch.linalg.pinv(seen.T))
    model.save_pretrained(folder)
    return folder
