"""Finding where someone speaks, with Silero's voice detector."""

import os

import numpy as np

RATE = 16_000
_PAUSE_MS, _SHORTEST_MS, _LONGEST_S = 400, 120, 20
_VOICE = 0.4  # the probability from which a voice begins; the usual 0.5 misses soft first words
_MOST_GAIN = 10.0


def audible(sound: np.ndarray) -> np.ndarray:
    """Turned up, if it is faint."""
    sound = np.nan_to_num(sound)
    return sound * np.float32(np.clip(0.5 / np.abs(sound).max(initial=1e-9), 1, _MOST_GAIN))


def voices_in(sound: np.ndarray, margin: float) -> list[tuple[int, int]]:
    """The first sample of each stretch and the one after its last, with `margin` seconds on each side."""
    if not sound.any():
        return []
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # as in `models`, which a cut does not load
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    options = VadOptions(
        threshold=_VOICE,
        min_speech_duration_ms=_SHORTEST_MS,
        max_speech_duration_s=_LONGEST_S,
        min_silence_duration_ms=_PAUSE_MS,
        speech_pad_ms=round(1000 * margin),
    )
    return [(each["start"], each["end"]) for each in get_speech_timestamps(sound, options)]
