"""A video's sound: mixed for a listener, who hears a voice on any track once; or taken apart to search for speech."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal

import numpy as np

from timespot.core.errors import TimespotError
from timespot.media.audio.dubs import without_dubs
from timespot.media.audio.track import SILENCE, Track
from timespot.media.decode.probe import Video

_SURROUND = 6  # channels from which a track is taken for surround sound
_LEFT = frozenset("FL BL SL FLC TFL TBL TSL DL WL SDL SSL BFL BIL".split())
_RIGHT = frozenset("FR BR SR FRC TFR TBR TSR DR WR SDR SSR BFR BIR".split())
_HALF_POWER = 0.5**0.5  # the gain of all but the front pair, as ITU-R BS.775 gives the centre and the surrounds
_WINDOW = 1.0  # seconds that are compared at once; one word on a track must make it differ from the others
_MAX_LAG = 0.1  # seconds by which codecs' delays may shift two copies of one sound
_SAME = 0.98  # correlation from which a track repeats another; a voice 14 dB below the rest stays under it
_SAME_FOLDED = 0.8  # the same between surround sound and its stereo mix, which is balanced otherwise
_FAINT = 0.25  # share of a track's level below which a copy, such as a safety track, does not stand in for it
_OPPOSED = -0.8  # correlation of left and right from which one is taken to be wired backwards
_ALIKE = 0.3  # correlation from which channels hear the same scene, so that their mean loses no voice
_MOST_APART = 8  # channels of one track that are searched one by one; each holds 19 MB while it is


def check_decodable(video: Video) -> None:
    """Refuse to take sound that cannot be decoded for silence."""
    if video.has_audio and not video.sound.tracks:
        raise TimespotError(video.sound.warnings[0])


def mono_signals(video: Video, rate: int) -> list[Iterator[np.ndarray]]:
    """Each whole track or single channel that may hold a voice, as gapless (n,) blocks from the video's start."""

    def signal(track: Track, channels: slice) -> Iterator[np.ndarray]:
        return (block[channels].mean(0) for block in track.read(0, video.duration, rate))

    return [signal(track, channels) for track in without_dubs(video.sound.tracks) for channels in _worth_hearing(track)]


def _worth_hearing(track: Track) -> list[slice]:
    """The mean of unlike channels can cancel a voice, or bury it under the noise of another microphone."""
    every, each = slice(None), [slice(number, number + 1) for number in range(len(track.channels))]
    if not 1 < len(each) <= _MOST_APART:
        return [every]
    if len(each) >= _SURROUND and "FC" in track.channels:
        return [each[track.channels.index("FC")], every]
    products = np.atleast_2d(sum(block @ block.T for block in map(np.nan_to_num, track.excerpts())))
    levels = np.sqrt(np.diag(products))
    correlations = products / np.maximum(np.outer(levels, levels), 1e-12)
    return [every] if correlations.min() > _ALIKE else each


def samples(
    video: Video, start: float, end: float, *, rate: int, layout: Literal["mono", "stereo"]
) -> Iterator[np.ndarray]:
    """All tracks mixed, as gapless (channels, n) float32 blocks from `start` until the sound or `end` comes.

    The stretch is read twice: first to find each track's gains.
    """
    if tracks := without_dubs(video.sound.tracks):
        gains = _gains(tracks, _side_by_side(tracks, start, end, rate), rate)
        used = [track for track, own in zip(tracks, gains, strict=True) if own.any()]
        for window in _side_by_side(used, start, end, rate):
            block = (window * gains[gains.any(1), :, None]).sum(0)
            yield block if layout == "stereo" else block.mean(0, keepdims=True)


def _side_by_side(tracks: Sequence[Track], start: float, end: float, rate: int) -> Iterator[np.ndarray]:
    """(tracks, 2, n) windows, until the longest track ends."""
    windows = (_windows(_in_stereo(track, start, end, rate), round(_WINDOW * rate)) for track in tracks)
    for parts in zip_longest(*windows, fillvalue=np.empty((2, 0), np.float32)):
        length = max(part.shape[1] for part in parts)
        yield np.nan_to_num(np.stack([np.pad(part, ((0, 0), (0, length - part.shape[1]))) for part in parts]))


def _in_stereo(track: Track, start: float, end: float, rate: int) -> Iterator[np.ndarray]:
    """No channel is dropped: FFmpeg's own downmix loses the fourth, which may be a microphone."""
    sides = np.array([[name not in other for name in track.channels] for other in (_RIGHT, _LEFT)])
    downmix = (sides * [1 if name in ("FL", "FR") else _HALF_POWER for name in track.channels]).astype(np.float32)
    return (downmix @ block if len(block) > 2 else block[[0, -1]] for block in track.read(start, end, rate))


def _windows(blocks: Iterable[np.ndarray], length: int) -> Iterator[np.ndarray]:
    held, count = [], 0
    for block in blocks:
        held.append(block)
        count += block.shape[1]
        while count >= length:
            joined = np.concatenate(held, axis=1)
            yield joined[:, :length]
            held, count = [joined[:, length:]], count - length
    if count:
        yield np.concatenate(held, axis=1)


def _gains(tracks: Sequence[Track], windows: Iterable[np.ndarray], rate: int) -> np.ndarray:
    """(tracks, 2). A repeat gets 0, as it would echo; a backward channel turns round, as a phone would cancel it."""
    repeats = {(later, earlier) for later in range(len(tracks)) for earlier in range(later)}
    peaks, products = [np.zeros(len(tracks))], np.zeros((len(tracks), 2, 2))
    for window in windows:
        peaks.append(np.abs(window).max((1, 2)))
        products += np.einsum("tan,tbn->tab", window, window)
        repeats = {(a, b) for a, b in repeats if _repeats(window[a], window[b], _threshold(tracks[a], tracks[b]), rate)}
    gains = np.ones((len(tracks), 2), np.float32)
    gains[products[:, 0, 1] < _OPPOSED * np.sqrt(products[:, 0, 0] * products[:, 1, 1]), 1] = -1
    gains[[later for later, _ in repeats]] = 0
    loudest = (np.array(peaks) * gains[:, 0]).sum(1).max()
    return gains / np.float32(max(1, loudest))


def _threshold(one: Track, other: Track) -> float:
    return _SAME if (len(one.channels) >= _SURROUND) == (len(other.channels) >= _SURROUND) else _SAME_FOLDED


def _repeats(sound: np.ndarray, original: np.ndarray, threshold: float, rate: int) -> bool:
    """Whether a (2, n) window adds nothing to another: it is silent, or is the other with a small delay."""
    if np.abs(sound).max() < SILENCE:
        return True
    if np.abs(original).max() < _FAINT * np.abs(sound).max():
        return False
    lag, length = min(round(_MAX_LAG * rate), sound.shape[1] // 4), sound.shape[1]
    middle = sound[:, lag : length - lag]
    spectrum = np.fft.rfft(original) * np.fft.rfft(middle, length).conj()
    shift = int(np.fft.irfft(spectrum.sum(0), length)[: 2 * lag + 1].argmax())
    aligned = original[:, shift : shift + middle.shape[1]]
    return bool((middle * aligned).sum() >= threshold * np.linalg.norm(middle) * np.linalg.norm(aligned))
