"""Telling dubs that no tag marks from microphones, by ear: a dub says other words, in the same stretches of time."""

import logging
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from timespot.media.audio.track import Track
from timespot.media.audio.voices import RATE, audible, voices_in

log = logging.getLogger(__name__)

_EXCERPTS, _SECONDS = 24, 5
_FRAME, _LAGS = 1024, range(-3, 4)  # samples; and the frames by which a microphone may be late
_IN_STEP, _THROUGHOUT = 0.5, 0.8  # the correlation of when two tracks speak; or the share of speech that they overlap
_SAME_WORDS = 0.3  # the correlation of their spectra, from which both hear one voice; dubs over music give 0.1


def without_dubs(tracks: Sequence[Track]) -> Sequence[Track]:
    """Of several versions the default one is kept, or else the first."""
    return _without_dubs(tuple(tracks), tracks[0].path.stat().st_mtime_ns) if len(tracks) > 1 else tracks


@lru_cache(maxsize=64)
def _without_dubs(tracks: tuple[Track, ...], modified: int) -> list[Track]:
    kept = dict[Track, tuple[np.ndarray, np.ndarray]]()
    for track in sorted(tracks, key=lambda track: not track.is_default):
        heard = _voice_and_spectra(track)
        if first := next((other for other in kept if _is_dub(*heard, *kept[other])), None):
            log.warning("%s is heard on track %d; track %d is a dub.", track.path, first.number + 1, track.number + 1)
        else:
            kept[track] = heard
    return [track for track in tracks if track in kept]


def _voice_and_spectra(track: Track) -> tuple[np.ndarray, np.ndarray]:
    """For each frame of some excerpts: whether someone speaks, and the magnitudes up to 4 kHz."""
    end, parts = track.segments[-1].end, []
    for start in np.arange(0, end, max(_SECONDS, end / _EXCERPTS)).tolist():
        count = int(min(_SECONDS, end - start) * RATE) // _FRAME * _FRAME
        blocks = (block.mean(0) for block in track.read(start, start + _SECONDS, RATE))
        parts.append(np.concatenate([*blocks, np.zeros(count, np.float32)])[:count])
    frames = audible(np.concatenate(parts)).reshape(-1, _FRAME)
    voice = np.zeros(len(frames), bool)
    for first, stop in voices_in(frames.ravel(), margin=0):
        voice[first // _FRAME : stop // _FRAME] = True
    return voice, np.abs(np.fft.rfft(frames * np.hanning(_FRAME))[:, : _FRAME // 4])


def _is_dub(voice: np.ndarray, spectra: np.ndarray, other_voice: np.ndarray, other_spectra: np.ndarray) -> bool:
    if not (both := voice & other_voice).any():
        return False
    is_in_step = _correlation(voice, other_voice) > _IN_STEP or both.sum() > _THROUGHOUT * (voice | other_voice).sum()
    likeness = (_correlation(spectra[both], np.roll(other_spectra, lag, 0)[both]) for lag in _LAGS)
    return is_in_step and max(likeness) < _SAME_WORDS


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one - one.mean(0), other - other.mean(0)
    return float((one * other).sum() / max(1e-12, np.linalg.norm(one) * np.linalg.norm(other)))
