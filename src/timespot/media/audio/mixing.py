"""Several tracks as one stereo sound, in which a voice on any of them is heard once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import numpy as np

from timespot.media.audio.choice import SILENCE
from timespot.media.audio.decoding import Track, TrackReader
from timespot.media.audio.downmix import SURROUND, as_stereo

_WINDOW = 1.0  # seconds that are compared at once; one word on a track must make it differ from the others
_MAX_LAG = 0.1  # seconds by which codecs' delays may shift two copies of one sound
_SAME = 0.98  # correlation from which a track repeats another; a voice 14 dB below the rest stays under it
_SAME_FOLDED = 0.8  # the same between surround sound and its stereo mix, which is balanced otherwise
_FAINT = 0.25  # share of a track's level below which a copy, such as a safety track, does not stand in for it
_OPPOSED = -0.8  # correlation of left and right from which one is taken to be wired backwards


def mixed(readers: Sequence[TrackReader], start: float, end: float, rate: int) -> Iterator[np.ndarray]:
    """(2, n) blocks. The stretch is read twice: first to find each track's gains."""
    if not readers:
        return
    gains = _gains([reader.track for reader in readers], _side_by_side(readers, start, end, rate), rate)
    used = [reader for reader, own in zip(readers, gains, strict=True) if own.any()]
    for window in _side_by_side(used, start, end, rate):
        yield (window * gains[gains.any(1), :, None]).sum(0)


def _side_by_side(readers: Sequence[TrackReader], start: float, end: float, rate: int) -> Iterator[np.ndarray]:
    """(tracks, 2, n) windows, until the longest track ends."""
    tracks = (_windows(reader.read(start, end, rate, as_stereo), round(_WINDOW * rate)) for reader in readers)
    for parts in zip_longest(*tracks, fillvalue=np.empty((2, 0), np.float32)):
        length = max(part.shape[1] for part in parts)
        yield np.nan_to_num(np.stack([np.pad(part, ((0, 0), (0, length - part.shape[1]))) for part in parts]))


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
    return _SAME if (len(one.channels) >= SURROUND) == (len(other.channels) >= SURROUND) else _SAME_FOLDED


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
