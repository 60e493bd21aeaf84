"""Whisper in CTranslate2, in eight bits on the CPU: half a minute of sound to timed words."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from timespot.core.errors import TimespotError, UsageError
from timespot.core.sentences import clean_sentence
from timespot.core.words import Word
from timespot.media.audio.voices import RATE
from timespot.models.cache import cache_folder, in_child, prepare
from timespot.models.devices import cores
from timespot.models.encoder.spec import family_of
from timespot.models.speech.convert import convert_whisper

_FRAMES, _HOP = 3000, 160  # of a window's spectrogram, and the samples in each
_MOST_TOKENS, _LONGEST_PROMPT = 224, 150
_LEAST_LIKELY = -1.3  # mean log-probability of a window's tokens
_SILENT = 0.6, -0.8  # its own probability of no speech, above which the second is the least instead
_LIKELIER, _LONG_ENOUGH = 20, 1.5  # to change language: times the expected one's chance; and seconds times its own


class NoWhisper(TimespotError):
    """The model cannot be had."""


class Heard(NamedTuple):
    words: list[Word]
    """Timed from the window's start. There are none if Whisper is not sure of them."""
    overran: bool
    """It ran out of tokens or repeated itself, so shorter windows would do better."""
    doubted: bool = False
    """It wrote words, which are left out as too unlikely. Real speech in a rarer language can pass for silence."""


class Whisper:
    """`workers` threads may call it at once."""

    def __init__(self, name: str, language: str | None, words: str | None) -> None:
        from faster_whisper import WhisperModel

        threads = max(1, cores() // 4)
        self.workers = cores() // threads
        try:
            path = str(_converted(name))
            self._model = WhisperModel(path, "cpu", compute_type="int8", cpu_threads=threads, num_workers=self.workers)
        except TimespotError as error:
            raise NoWhisper(error.cause, error.remedy, kind=error.kind, **error.fields) from error
        except (RuntimeError, OSError) as error:
            raise NoWhisper(str(error)) from error
        has_token = self._model.hf_tokenizer.token_to_id(f"<|{language}|>")
        if language and not (has_token and language in self._model.supported_languages):
            raise UsageError(f"{name} does not know the language {language!r}. Give a code such as en or de.")
        self._language = language if self._model.model.is_multilingual else "en"
        self._prompt = self._tokenizer("en").encode(" " + clean_sentence(words)) if words else []
        if len(self._prompt) > _LONGEST_PROMPT:
            raise UsageError(f"The words come to {len(self._prompt)} tokens; Whisper has room for {_LONGEST_PROMPT}.")

    def _tokenizer(self, language: str) -> Any:
        from faster_whisper.tokenizer import Tokenizer

        return Tokenizer(self._model.hf_tokenizer, self._model.model.is_multilingual, "transcribe", language)

    def languages(self, sounds: Sequence[np.ndarray]) -> list[str]:
        """That of each stretch. A few words are little to judge by, so a doubtful one goes with the others."""
        if self._language:
            return [self._language] * len(sounds)
        with ThreadPoolExecutor(self.workers) as pool:
            guesses, chosen = list(zip(pool.map(self._chances, sounds), map(len, sounds), strict=True)), list[str]()
        usual = max(guesses[0][0], key=lambda code: sum(chances[code] * length for chances, length in guesses))
        for chances, length in guesses:
            own, expected = (max(codes, key=chances.__getitem__) for codes in (chances, [usual, *chosen[-1:]]))
            is_sure = chances[own] > max(_LIKELIER * chances[expected], _LONG_ENOUGH * RATE / length)
            chosen.append(own if is_sure else expected)
        return chosen

    def _chances(self, sound: np.ndarray) -> dict[str, float]:
        """By language. A second of padding does as well here as a whole window, in a tenth of the time."""
        encoded = self._model.encode(self._model.feature_extractor(np.pad(sound, (0, RATE)))[:, :_FRAMES])
        return {token[2:-2]: chance for token, chance in self._model.model.detect_language(encoded)[0]}

    def __call__(self, windows: Sequence[np.ndarray], language: str) -> list[Heard]:
        """Each has up to 30 s of 16 kHz sound."""
        padded = (np.pad(sound, (0, _FRAMES * _HOP - len(sound))) for sound in windows)
        encoded = self._model.encode(np.stack([self._model.feature_extractor(sound)[:, :_FRAMES] for sound in padded]))
        tokenizer = self._tokenizer(language)
        results = self._model.model.generate(
            encoded,
            [self._model.get_prompt(tokenizer, self._prompt, without_timestamps=True)] * len(windows),
            beam_size=1,
            return_scores=True,
            return_no_speech_prob=True,
            suppress_tokens=[-1, *tokenizer.non_speech_tokens],
        )
        states = np.asarray(encoded)
        return [self._heard(tokenizer, *each) for each in zip(results, states, windows, strict=True)]

    def _heard(self, tokenizer: Any, result: Any, state: np.ndarray, sound: np.ndarray) -> Heard:
        from ctranslate2 import StorageView

        tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
        runs = list(zip(*(tokens[first:] for first in range(8)), strict=False))
        repeats = len(runs) > 20 and len(set(runs)) < len(runs) / 2
        overran = repeats or len(tokens) >= _MOST_TOKENS - 1
        least = _SILENT[1] if result.no_speech_prob > _SILENT[0] else _LEAST_LIKELY
        if repeats or not tokens or result.scores[0] < least:
            return Heard([], overran, doubted=bool(tokens))
        frames = max(2, len(sound) // _HOP)
        (words,) = self._model.find_alignment(tokenizer, [tokens], StorageView.from_array(state[None]), [frames])
        return Heard([Word(float(word["start"]), float(word["end"]), word["word"]) for word in words], overran)


def _converted(name: str) -> Path:
    if family_of(name) != "whisper":
        raise TimespotError(f"{name} is not a Whisper model.")
    folder = cache_folder(name) / "ctranslate2"
    prepare(folder, partial(in_child, f"Preparing {name}", convert_whisper, name))
    return folder
