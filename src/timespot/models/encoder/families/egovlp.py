"""EgoVLP (Lin et al., "Egocentric Video-Language Pretraining", NeurIPS 2022), from its published checkpoint."""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.core.encoder import EncoderSpec
from timespot.core.errors import TimespotError, require
from timespot.models.checkpoints import fill, read_checkpoint, tensors_under
from timespot.models.encoder.base import Encoder
from timespot.models.encoder.families.space_time import HEAD_WIDTH, SpaceTime
from timespot.models.hub import model_file

VOCABULARY = "distilbert/distilbert-base-uncased"
"""Only its tokenizer is downloaded. The checkpoint holds the weights."""
_NEEDED = "video_model.patch_embed.proj.weight", "video_model.pos_embed", "vid_proj.0.weight", "txt_proj.1.weight"
_BATCH = 64  # sentences


class EgoVLP(Encoder):
    """Rows as CONE takes them: four frames each, 1.875 a second. The network's sizes are read from its weights."""

    temperature = 0.05

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._weights, self._lock = tensors_under(read_checkpoint(Path(source)), "state_dict"), threading.Lock()
        if missing := [name for name in _NEEDED if name not in self._weights]:
            raise TimespotError(f"{source} is not a checkpoint of EgoVLP: it has no {missing[0]}.", kind="no-model")
        patches, positions, *projections = (self._weights[name] for name in _NEEDED)
        self._width, self._patch, self._patches = len(patches), patches.shape[-1], positions.shape[1] - 1
        self._size, self._text_width = projections[1].shape
        side, imagenet = math.isqrt(self._patches) * self._patch, ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
        self.spec = EncoderSpec(
            side=side, frames=4, stride=1 / 1.875, resize=partial(_resized, side), mean=imagenet[0], std=imagenet[1]
        )
        last_layers = b"".join(each.float().numpy(force=True).tobytes() for each in projections)
        self.identity = f"egovlp:{hashlib.sha256(last_layers).hexdigest()[:16]}"

    def video_network(self) -> nn.Module:
        most_frames = self._weights.get("video_model.temporal_embed", torch.empty(1, 16)).shape[1]
        with torch.device("meta"):
            tower = SpaceTime(self._width, self._count("video_model.blocks."), self._patch, self._patches, most_frames)
            head = nn.Sequential(nn.Linear(self._width, self._size))
        return self._filled(nn.Sequential(OrderedDict(video_model=tower, vid_proj=head)), of_text=False)

    def sentence_vectors(self, sentences: Sequence[str]) -> np.ndarray:
        return np.stack([vector for vector, _ in self._read(sentences)])

    def token_vectors(self, sentences: Sequence[str]) -> list[np.ndarray]:
        return [tokens[1:-1] if len(tokens) > 2 else tokens[:1] for _, tokens in self._read(sentences)]

    def _read(self, sentences: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each one's vector and all its tokens. The tower is small, so it stays on the CPU."""
        for first in range(0, len(sentences), _BATCH):
            with self._lock, torch.no_grad():
                tokenizer, network = self._text
                read = tokenizer.encode_batch(list(sentences[first : first + _BATCH]))
                ids, mask = torch.tensor([(each.ids, each.attention_mask) for each in read]).unbind(1)
                states = network["text_model"](input_ids=ids, attention_mask=mask).last_hidden_state
                vectors = network["txt_proj"](states[:, 0])
            for vector, own, length in zip(vectors.numpy(), states.numpy(), mask.sum(1).tolist(), strict=True):
                yield vector, own[:length]

    @cached_property
    def _text(self) -> tuple[Tokenizer, nn.ModuleDict]:
        transformers, width = require("transformers", "train"), self._text_width
        tokenizer = Tokenizer.from_file(str(model_file(VOCABULARY, "tokenizer.json")))
        sizes = {"dim": width, "hidden_dim": 4 * width, "n_heads": width // HEAD_WIDTH}
        config = transformers.DistilBertConfig(n_layers=self._count("text_model.transformer.layer."), **sizes)
        tokenizer.enable_truncation(config.max_position_embeddings)
        tokenizer.enable_padding()
        head = nn.Sequential(nn.ReLU(), nn.Linear(width, self._size))
        network = nn.ModuleDict({"text_model": transformers.DistilBertModel(config), "txt_proj": head})
        self._filled(network, of_text=True)
        return tokenizer, network.eval()

    def _count(self, prefix: str) -> int:
        """Of the numbered layers."""
        return len({name.removeprefix(prefix).partition(".")[0] for name in self._weights if name.startswith(prefix)})

    def _filled(self, network: nn.Module, *, of_text: bool) -> nn.Module:
        own = (name for name in self._weights if name.startswith(("text_model.", "txt_proj.")) == of_text)
        fill(network, {name: self._weights[name] for name in own if not name.endswith("position_ids")}, self.source)
        return network


def _resized(side: int, frame: np.ndarray) -> np.ndarray:
    """To 256 on the short side, then its central square to 224. The authors' torchvision, 0.13, does not antialias."""

    def scaled(pixels: Tensor, size: Sequence[int]) -> Tensor:
        return F.interpolate(pixels, size, mode="bilinear")

    edge, shape = side * 256 // 224, frame.shape[:2]
    size = [edge * length // min(shape) for length in shape]
    top, left = (round((length - edge) / 2) for length in size)
    whole = scaled(torch.from_numpy(frame.astype(np.float32)).permute(2, 0, 1)[None], size)
    return scaled(whole[..., top : top + edge, left : left + edge], [side, side])[0].permute(1, 2, 0).numpy()
