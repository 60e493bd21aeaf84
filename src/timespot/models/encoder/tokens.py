"""A vector for each token of a sentence, from a language model or CLIP's text tower. It needs the extra `train`."""

import threading
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from timespot.core.errors import require
from timespot.models.devices import device, device_lock, falling_back
from timespot.models.encoder.spec import FAMILIES, family_of
from timespot.models.hub import load

_TEXT_TOWERS = {"siglip": "Siglip", "siglip2": "Siglip2", "clip": "CLIP", "metaclip_2": "MetaClip2", "xclip": "CLIP"}
"""X-CLIP's text tower is CLIP's, weight for weight."""
_BATCH = 32  # sentences
_LOCK = threading.Lock()  # a tokenizer serves one thread at a time


def token_vectors(name: str, sentences: Sequence[str]) -> list[np.ndarray]:
    """(tokens, width) for each sentence, without its special tokens unless it has no others."""
    return [own[words] if words.any() else own[:1] for own, words in hidden_states(name, sentences)]


def hidden_states(name: str, sentences: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each sentence, its (tokens, width) outputs, and which of them are not special tokens.

    A text tower reads lower case at full length with no mask, as SigLIP was trained. CLIP's attention is causal.
    """
    for first in range(0, len(sentences), _BATCH):
        batch, hidden = falling_back(partial(_read, name, sentences[first : first + _BATCH]))
        for own, real, special in zip(hidden, batch["attention_mask"] > 0, batch["special_tokens_mask"], strict=True):
            yield own[real].numpy(), special[real].numpy() == 0


def _read(name: str, sentences: Sequence[str]) -> tuple[Any, Any]:
    """What the tokenizer gives, and the network's last states."""
    import torch

    is_tower, on = family_of(name) in FAMILIES, device()
    options = {"return_special_tokens_mask": True, "return_attention_mask": True, "return_tensors": "pt"}
    some = [sentence.lower() if is_tower else sentence for sentence in sentences]
    with _LOCK, device_lock(on), torch.inference_mode():
        tokenizer, model = _text_model(name, on)
        batch = tokenizer(some, padding="max_length" if is_tower else "longest", truncation=True, **options)
        ids, mask = batch["input_ids"].to(on), None if is_tower else batch["attention_mask"].to(on)
        return batch, model(input_ids=ids, attention_mask=mask).last_hidden_state.cpu()


@cache
def _text_model(name: str, on: str) -> tuple[Any, Any]:
    """The tokenizer and the network of a language model, or of an encoder's text tower."""
    if (family := family_of(name)) not in FAMILIES:
        return load("AutoTokenizer", name, model_max_length=128), load("AutoModel", name).float().to(on)
    config = load("AutoConfig", name).text_config
    if family == "xclip":
        keys = {key: value for key, value in config.to_dict().items() if key != "model_type"}
        config = require("transformers", "train").CLIPTextConfig(**keys)
    model = load(f"{_TEXT_TOWERS[family]}TextModel", name, config=config, dtype="float32").to(on)
    return load("AutoTokenizer", name, model_max_length=config.max_position_embeddings, padding_side="right"), model
