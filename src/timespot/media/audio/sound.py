"""A video's sound: mixed for a listener, or taken apart for a search for speech."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from timespot.core.errors import TimespotError
from timespot.media.audio.choice import choose_sound
from timespot.media.audio.decoding import Track, TrackReader
from timespot.media.audio.downmix import CENTRE, SURROUND, as_mono, correlations, one_channel
from timespot.media.audio.mixing import mixed
from timespot.media.decode.source import open_container
from timespot.media.decode.video import Video

_ALIKE = 0.3  # correlation from which channels hear the same scene, so that their mean loses no voice
_MOST_APART = 8  # channels of one track that are searched one by one; each holds 19 MB while it is


class SoundFormat(NamedTuple):
    """The channels of all sound streams together, and the first one's samples a second. Zeros for no sound."""

    channels: int
    rate: int


def samples(
    video: Video, start: float, end: float, *, rate: int, layout: Literal["mono", "stereo"], track: int | None = None
) -> Iterator[np.ndarray]:
    """Gapless (channels, n) float32 blocks from `start` until the sound or `end` comes. Gaps become silence.

    They hold all the video's tracks mixed; or, always in mono, one `track` of those that `sound_tracks` lists.
    """
    if track is not None:
        source, channel = _signals(video)[track]
        fold = as_mono if channel is None else partial(one_channel, channel)
        return _reader(video, source).read(start, end, rate, fold)
    blocks = mixed([_reader(video, each) for each in video.tracks], start, end, rate)
    return blocks if layout == "stereo" else (block.mean(0, keepdims=True) for block in blocks)


def sound_tracks(video: Video) -> list[int]:
    """Numbers for the mono signals that may each hold a voice: a whole track, or one of its channels."""
    signals = _signals(video)
    return [signals.index((track, channel)) for track in video.tracks for channel in _worth_hearing(video, track)]


def check_decodable(video: Video) -> None:
    """Refuse to take sound that cannot be decoded for silence."""
    if video.has_audio and not video.tracks:
        raise TimespotError(choose_sound(video.path, video.segments).warnings[0])


def sound_format(video: Video) -> SoundFormat:
    """Streams that cannot be decoded do not count."""
    with open_container(video.path) as container:
        streams = [stream for stream in container.streams.audio if stream.codec_context]
        return SoundFormat(sum(stream.channels for stream in streams), streams[0].rate if streams else 0)


def _signals(video: Video) -> list[tuple[Track, int | None]]:
    """None stands for the mean of a track's channels."""
    return [(track, channel) for track in video.tracks for channel in (None, *range(len(track.channels)))]


def _reader(video: Video, track: Track) -> TrackReader:
    return TrackReader(video.path, video.segments, track)


def _worth_hearing(video: Video, track: Track) -> Sequence[int | None]:
    """The mean of unlike channels can cancel a voice, or bury it under the noise of another microphone."""
    count = len(track.channels)
    if not 1 < count <= _MOST_APART:
        return [None]
    if count >= SURROUND and CENTRE in track.channels:
        return [track.channels.index(CENTRE), None]
    excerpts = _reader(video, track).excerpts(lambda block, _: block[np.arange(count) % len(block)])
    return [None] if correlations(excerpts).min() > _ALIKE else range(count)
