"""Gemma's tokenizer, which SigLIP 2 uses, from tables that are mapped and not parsed.

The tokenizers library takes seconds and hundreds of megabytes to load its 580,000 merges, of which a sentence needs
a few dozen. This gives the same ids.
"""

import heapq
import re
from pathlib import Path
from typing import Any

import numpy as np

from timespot.core.files import read_json, write_json

SETTINGS_FILE = "merges.json"
_SPACE = "▁"
_NORMALISER = {"type": "Replace", "pattern": {"String": " "}, "content": _SPACE}
_IDLE_SPLIT = {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": False}
_TOKEN_OPTIONS = ("single_word", "lstrip", "rstrip", "normalized")
_MODEL_OPTIONS = ("dropout", "continuing_subword_prefix", "end_of_word_suffix", "ignore_merges")


def is_like_gemma(tokenizer: dict[str, Any]) -> bool:
    """Whether the content of a tokenizer.json asks for nothing but what `MergeTokenizer` does."""
    model, ending = tokenizer["model"], tokenizer.get("post_processor") or {}
    return (
        model.get("type") == "BPE"
        and bool(model.get("byte_fallback") and tokenizer.get("padding"))
        and not any(model.get(option) for option in _MODEL_OPTIONS)
        and tokenizer.get("normalizer") == _NORMALISER
        and tokenizer.get("pre_tokenizer") in (None, _IDLE_SPLIT)
        and [next(iter(part)) for part in ending.get("single", [])] == ["Sequence", "SpecialToken"]
        and not any(token[option] for token in tokenizer["added_tokens"] for option in _TOKEN_OPTIONS)
    )


def write_tables(folder: Path, tokenizer: dict[str, Any], length: int) -> None:
    """For sentences that are cut or padded to `length` tokens."""
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in merges)
    found = np.fromiter((ids[token] for a, b in pairs for token in (a, b, a + b)), np.int64).reshape(-1, 3)
    keys = found[:, 0] << 32 | found[:, 1]
    ranks = np.argsort(keys, kind="stable")
    _save(folder / "merges.npy", keys[ranks], ranks << 32 | found[ranks, 2])
    letters = sorted((ord(token), number) for token, number in ids.items() if len(token) == 1)
    _save(folder / "letters.npy", *np.array(letters).T)
    ending, unknown = tokenizer["post_processor"], ids[tokenizer["model"]["unk_token"]]
    settings = {
        "added": {token["content"]: token["id"] for token in tokenizer["added_tokens"]},
        "bytes": [ids.get(f"<0x{byte:02X}>", unknown) for byte in range(256)],
        "end": ending["special_tokens"][ending["single"][1]["SpecialToken"]["id"]]["ids"],
        "pad": tokenizer["padding"]["pad_id"],
        "length": length,
    }
    write_json(folder / SETTINGS_FILE, settings)


def _save(path: Path, keys: np.ndarray, values: np.ndarray) -> None:
    np.save(path, np.stack([keys, values]).astype(np.int64))


class _Table:
    """Maps integers to integers, by bisection in a mapped file."""

    def __init__(self, path: Path) -> None:
        self._keys, self._values = np.asarray(np.load(path, mmap_mode="r"))

    def get(self, key: int) -> int | None:
        place = self._keys.searchsorted(key, "right") - 1
        return int(self._values[place]) if self._keys[place] == key else None


class MergeTokenizer:
    """Maps a sentence to its padded ids, by byte-pair encoding."""

    def __init__(self, folder: Path) -> None:
        self._settings = read_json(folder / SETTINGS_FILE)
        self._letters, self._merges = _Table(folder / "letters.npy"), _Table(folder / "merges.npy")
        longest_first = sorted(self._settings["added"], key=len, reverse=True)
        self._added = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def __call__(self, sentence: str) -> list[int]:
        ids: list[int] = []
        end, length = self._settings["end"], self._settings["length"]
        for number, part in enumerate(self._added.split(sentence)):  # every other part is an added token
            ids += [self._settings["added"][part]] if number % 2 else self._merged(self._spelt(part))
        ids = ids[: length - len(end)] + end
        return ids + [self._settings["pad"]] * (length - len(ids))

    def _spelt(self, text: str) -> list[int]:
        """An id for each letter, or for each byte of one that has none."""
        ids = []
        for letter in text.replace(" ", _SPACE):
            known = self._letters.get(ord(letter))
            ids += [self._settings["bytes"][b] for b in letter.encode(errors="replace")] if known is None else [known]
        return ids

    def _merged(self, letters: list[int]) -> list[int]:
        """Joins neighbours until none can be: the pair of lowest rank first, and of those the leftmost."""
        ids = dict(enumerate(letters))  # by the place of the token's first letter
        before, after = list(range(-1, len(letters))), list(range(1, len(letters) + 1))
        waiting: list[tuple[int, int, int, int]] = []

        def offer(left: int) -> None:
            if left in ids and after[left] in ids:
                pair = ids[left], ids[after[left]]
                if (merge := self._merges.get(pair[0] << 32 | pair[1])) is not None:
                    heapq.heappush(waiting, (merge, left, *pair))  # a merge is its rank << 32 | the joined id

        for place in range(len(letters)):
            offer(place)
        while waiting:
            merge, left, first, second = heapq.heappop(waiting)
            if ids.get(left) == first and ids.get(right := after[left]) == second:
                ids[left], after[left], before[after[right]] = merge & 0xFFFFFFFF, after[right], left
                del ids[right]
                offer(before[left])
                offer(left)
        return list(ids.values())
