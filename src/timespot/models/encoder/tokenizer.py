"""Sentences to the rows of an encoder's token table that its text tower reads."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.files import read_json
from timespot.models.encoder.spec import ClipSpec
from timespot.models.hub import load, model_folder
from timespot.models.onnx.architecture import TOKEN_POSITIONS, TOKEN_TABLE, architecture
from timespot.models.weights import Weights

Tokenise = Callable[[str], list[int]]


class TokenRows:
    """The rows end where the tower is read: at the end token if it is causal, and else after padding to the full."""

    def __init__(self, spec: ClipSpec) -> None:
        self._weights, self._tower = Weights(spec.name), architecture(spec, "text")
        length, pieces = len(self._weights[TOKEN_POSITIONS]), model_folder(spec.name) / "tokenizer.model"
        is_gemmas = spec.family.startswith("siglip") and pieces.exists()
        try:
            self._tokenise = _from_pieces(pieces, length) if is_gemmas else _from_json(spec.name, length)
        except TimespotError:
            raise
        except Exception as error:  # tokenizers raises the base class
            raise TimespotError(f"The tokenizer of {spec.name} cannot be loaded: {error}") from error

    def ids(self, sentence: str) -> list[int]:
        ids, end = self._tokenise(sentence.lower()), self._tower.end_token
        return ids[: 1 + np.argmax(ids if end is None else np.equal(ids, end))] if self._tower.causal else ids

    def __call__(self, sentence: str) -> np.ndarray:
        """(tokens, width)."""
        return self._weights.rows(TOKEN_TABLE, self.ids(sentence))


def _from_pieces(file: Path, length: int) -> Tokenise:
    """SigLIP 2's. It loads in 0.1 s and 47 MB, where the tokenizer.json beside it takes 2.1 s and 391 MB."""
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_proto=file.read_bytes())  # on Windows, a path may have to be ASCII
    ending = [pieces.eos_id()] + [pieces.pad_id()] * length
    return lambda sentence: (pieces.encode(sentence)[: length - 1] + ending)[:length]


def _from_json(name: str, length: int) -> Tokenise:
    """Only a folder that holds no tokenizer.json needs transformers, to make one."""
    from tokenizers import Tokenizer

    file = model_folder(name) / "tokenizer.json"
    if not file.exists():
        tokenizer = load("AutoTokenizer", name, model_max_length=length, padding_side="right")
        return lambda sentence: tokenizer(sentence, padding="max_length", truncation=True).input_ids
    tokenizer, settings = Tokenizer.from_file(str(file)), file.with_name("tokenizer_config.json")
    pad = read_json(settings).get("pad_token") if settings.exists() else None
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(pad) if isinstance(pad, str) else 0)
    return lambda sentence: tokenizer.encode(sentence).ids
