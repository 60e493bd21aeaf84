"""The stretches of a video in which someone speaks. Whisper invents words for silence and noise."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from timespot.core.spans import Span, covered
from timespot.media.audio.sound import mono_signals
from timespot.media.audio.voices import RATE, audible, voices_in
from timespot.media.decode.probe import Video

MARGIN = 0.4
"""Seconds that are kept on each side of a voice."""
_BLOCK = 300 * RATE  # samples that are searched at once


class Voiced(NamedTuple):
    """A stretch in which someone speaks, with its margins."""

    start: float
    sound: np.ndarray

    @property
    def end(self) -> float:
        return self.start + len(self.sound) / RATE

    @property
    def voice(self) -> Span:
        """Without the margins."""
        margin = min(MARGIN, (self.end - self.start) / 3)
        return Span(self.start + margin, self.end - margin)


def voiced_blocks(video: Video, since: float = 0.0) -> Iterator[tuple[list[Voiced], float]]:
    """The stretches in each few minutes from `since` on, and the time up to which they are complete."""
    position = round(since * RATE)
    sources = [_from(signal, position) for signal in mono_signals(video, RATE)]
    held = [np.empty(0, np.float32) for _ in sources]
    while held := [_topped_up(sound, source) for sound, source in zip(held, sources, strict=True)]:
        found, length = _on_any_track(held, position / RATE), max(map(len, held))
        if length < _BLOCK:
            break
        if found and found[-1].end > (position + length) / RATE - 1:  # it may go on in the next block
            cut = found.pop().start
            length = round(max([cut, *(voiced.voice.end for voiced in found[-1:])]) * RATE) - position
        held, position = [sound[length:] for sound in held], position + length
        yield found, position / RATE
    yield found if held else [], video.duration


def _from(signal: Iterator[np.ndarray], first: int) -> Iterator[np.ndarray]:
    """It decodes from the start, since a seek in some formats, such as MP3, only guesses the time."""
    for block in signal:
        if first < len(block):
            yield block[max(0, first) :]
        first -= len(block)


def _topped_up(sound: np.ndarray, source: Iterator[np.ndarray]) -> np.ndarray:
    parts, length = [sound], len(sound)
    while length < _BLOCK and (block := next(source, None)) is not None:
        parts.append(block)
        length += len(block)
    return np.concatenate(parts)


def _on_any_track(tracks: list[np.ndarray], start: float) -> list[Voiced]:
    """The track with the most speech counts, and each of the others where those before it are mostly quiet."""
    found = list[Voiced]()
    for own in sorted((_stretches(sound, start) for sound in tracks), key=lambda own: -sum(len(v.sound) for v in own)):
        found += [new for new in own if sum(covered(new.voice, old.voice) for old in found) < 0.5]
    return sorted(found, key=lambda voiced: voiced.start)


def _stretches(sound: np.ndarray, start: float) -> list[Voiced]:
    sound = audible(sound)
    return [Voiced(start + first / RATE, sound[first:stop]) for first, stop in voices_in(sound, MARGIN)]
