"""Speech to sentences. A voice detector finds and times each utterance, and Whisper hears nothing else.

Left to itself Whisper invents words for silence and noise, and its own times drift.
"""

import math
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from timespot.common.errors import TimespotError, UsageError
from timespot.common.sentences import clean_sentence
from timespot.encoders.hub import device, load
from timespot.encoders.spec import family_of
from timespot.media.audio import samples
from timespot.media.probe import Video

_RATE, _WINDOW = 16_000, 512
_PAUSE_MS, _LONGEST_S, _PAD_MS = 600, 25, 250
_LONGEST_PROMPT = 150
_LEAST_LIKELY = -1.2  # mean log-probability of the tokens
_SOUND_EFFECTS = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*|♪")


def _detector() -> tuple[Any, Callable[..., list[dict[str, int]]]]:
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)  # importing it sets one thread for the whole process
    with warnings.catch_warnings(action="ignore"):  # it uses deprecated parts of TorchScript and importlib
        return silero_vad.load_silero_vad(), silero_vad.get_speech_timestamps_from_probs


def _sound(video: Video, start: float, end: float) -> Iterator[np.ndarray]:
    return (block[0] for block in samples(video, start, end, rate=_RATE, layout="mono"))


@torch.inference_mode()
def utterances(video: Video) -> list[tuple[float, float]]:
    """The stretches in which someone speaks, with a margin."""
    if not video.has_audio:
        raise TimespotError(f"{video.path} has no sound, so there is no narration to transcribe.")
    (model, to_stretches), voiced, waiting = _detector(), [], np.empty(0, np.float32)
    for block in _sound(video, 0, video.duration):
        waiting = np.concatenate([waiting, block])
        while len(waiting) >= _WINDOW:
            window, waiting = waiting[:_WINDOW], waiting[_WINDOW:]
            voiced.append(model(torch.from_numpy(window), _RATE).item() if window.any() else 0.0)
    found = to_stretches(
        voiced, max_speech_duration_s=_LONGEST_S, min_silence_duration_ms=_PAUSE_MS, speech_pad_ms=_PAD_MS
    )
    return [(stretch["start"] / _RATE, stretch["end"] / _RATE) for stretch in found]


class Transcriber:
    def __init__(self, name: str, language: str | None, words: str | None) -> None:
        if family_of(name) != "whisper":
            raise TimespotError(f"{name} is not a Whisper model.")
        self._processor = load("WhisperProcessor", name)
        self._model = load("WhisperForConditionalGeneration", name, dtype=torch.float32).to(device())
        known = getattr(self._model.generation_config, "lang_to_id", None) or {}
        if language and f"<|{language}|>" not in (known or ["<|en|>"]):
            raise UsageError(f"{name} does not know the language {language!r}. Give a code such as en or de.")
        self._options: dict[str, Any] = {"language": language, "task": "transcribe"} if known else {}
        if words:  # Whisper spells as it believes it has just been spelling
            prompt = self._processor.get_prompt_ids(clean_sentence(words), return_tensors="pt")
            if len(prompt) > _LONGEST_PROMPT:
                raise UsageError(f"The words come to {len(prompt)} tokens; Whisper has room for {_LONGEST_PROMPT}.")
            self._options["prompt_ids"] = prompt.to(device())

    @torch.inference_mode()
    def __call__(self, video: Video, start: float, end: float) -> tuple[float, str] | None:
        """When the words in an utterance begin, and what they are; None if there are none that Whisper is sure of."""
        sound = np.concatenate([*_sound(video, start, end), np.zeros(1, np.float32)])
        heard = self._processor(sound, sampling_rate=_RATE, return_tensors="pt").input_features.to(device())
        limit = 16 + math.ceil(10 * (end - start))  # more than anyone says: past it, Whisper is repeating itself
        output = self._model.generate(
            heard, max_new_tokens=limit, return_dict_in_generate=True, output_scores=True, **self._options
        )
        likelihood = torch.cat(output.scores).log_softmax(-1).amax(-1).mean()
        text = " ".join(
            _SOUND_EFFECTS.sub("", self._processor.decode(output.sequences[0], skip_special_tokens=True)).split()
        )
        if likelihood < _LEAST_LIKELY or len(output.scores) >= limit or not re.search(r"\w", text):
            return None
        return start + min(start, _PAD_MS / 1000), text
