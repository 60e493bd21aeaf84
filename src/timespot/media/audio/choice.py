"""Which of a file's tracks of sound are used: all that can be decoded, in one language."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from timespot.media.audio.track import SILENCE, Track
from timespot.media.decode.formats import MP4, mp4_codec_tag
from timespot.media.decode.source import Segment, open_container, read_packets

_NO_LANGUAGE = None, "", "und", "unk", "mis", "mul", "zxx"
_COMMENTARY = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions
_SPATIAL = "apac"  # an iPhone records it beside an AAC track of the same sound
_TRIES = 500  # packets of a track that must all fail; about 10 s, so that damage at the start is no verdict
_LOOK_AHEAD = 5000  # packets of any kind to read; a track that starts later is trusted

Tracks = tuple[Track, ...]


class Sound(NamedTuple):
    """`stream_count` is of all the streams of sound, and `channels` of all those that can be decoded, used or not."""

    tracks: Tracks = ()
    stream_count: int = 0
    channels: int = 0
    warnings: tuple[str, ...] = ()

    @property
    def sole_codec(self) -> str | None:
        """None if there are several streams: a browser plays only one, which may not be the one with the voice."""
        return self.tracks[0].codec if self.stream_count == len(self.tracks) == 1 else None


def choose_sound(path: Path, segments: tuple[Segment, ...]) -> Sound:
    """Of joined recordings, the first that has sound decides."""
    for segment in segments:
        with open_container(path, segment) as container:
            if streams := container.streams.audio:
                layouts = _decoded_layouts(container)
                tracks = tuple(_track(path, segments, s, layouts[s.index]) for s in streams if s.index in layouts)
                lost = {n: _codec_name(path, stream) for n, stream in enumerate(streams) if stream.index not in layouts}
                used = _one_version(tracks)
                channels = sum(len(track.channels) for track in tracks)
                return Sound(used, len(streams), channels, _warnings(path, tracks, used, lost))
    return Sound()


def _decoded_layouts(container: InputContainer) -> dict[int, av.AudioLayout]:
    """By stream, of those that can be decoded. Having a decoder is not enough: a tag may name the wrong one."""
    layouts = {stream.index: stream.layout for stream in container.streams.audio if stream.codec_context}
    waiting, failures = set(layouts), Counter[int]()
    for packet in filter(None, islice(read_packets(container, list(container.streams)), _LOOK_AHEAD)):
        if all(failures[index] >= _TRIES for index in waiting):
            break
        if (index := packet.stream.index) in waiting:
            failures[index] += 1
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    assert isinstance(frame, av.AudioFrame)
                    layouts[index] = frame.layout
                    waiting.discard(index)
    return {index: layout for index, layout in layouts.items() if index not in waiting or not failures[index]}


def _track(path: Path, segments: tuple[Segment, ...], stream: av.AudioStream, layout: av.AudioLayout) -> Track:
    number = [each.index for each in stream.container.streams.audio].index(stream.index)
    channels = tuple(channel.name for channel in layout.channels) or ("FL", "FR")  # a late track may not have said
    language = None if stream.language in _NO_LANGUAGE else stream.language
    roles = bool(stream.disposition & _COMMENTARY), bool(stream.disposition & Disposition.default)
    return Track(path, segments, number, stream.codec_context.name, stream.rate, channels, language, *roles)


def _one_version(tracks: Tracks) -> Tracks:
    """Dubs and commentaries are alternatives. The default one is used, or the next if that is silent."""
    leaders = sorted(tracks, key=lambda track: (track.is_commentary, not track.is_default))
    versions = list(dict.fromkeys(_version_of(leader, tracks) for leader in leaders))
    return next(filter(_is_audible, versions), versions[0]) if len(versions) > 1 else tracks


def _version_of(leader: Track, tracks: Tracks) -> Tracks:
    """A track that names no language goes with any."""
    language = next(filter(None, (track.language for track in (leader, *tracks))), None)
    return tuple(t for t in tracks if t.is_commentary == leader.is_commentary and t.language in (None, language))


def _is_audible(version: Tracks) -> bool:
    return any(np.abs(block).max() > SILENCE for track in version for block in track.excerpts())


def _codec_name(path: Path, stream: av.AudioStream) -> str:
    tag = stream.container.format.name == MP4 and mp4_codec_tag(path, stream.index)
    return tag or (stream.codec_context.name if stream.codec_context else "unknown")


def _warnings(path: Path, tracks: Tracks, used: Tracks, lost: dict[int, str]) -> tuple[str, ...]:
    """`lost` has the codecs that cannot be decoded, by the number of their track."""
    if not tracks:
        codecs = ", ".join(dict.fromkeys(lost.values()))
        return (f"{path} has sound in a codec that cannot be decoded ({codecs}), so it is neither heard nor exported.",)
    warnings = [
        f"{path} has a sound track that cannot be decoded (track {number + 1}, {codec}); the rest of its sound is used."
        for number, codec in lost.items()
        if codec != _SPATIAL
    ]
    if rest := tuple(track for track in tracks if track not in used):
        warnings.append(f"{path} has several versions of its sound. It is heard on {_named(used)}, not {_named(rest)}.")
    return tuple(warnings)


def _named(tracks: Tracks) -> str:
    names = (f"{t.number + 1} ({'commentary' if t.is_commentary else t.language or 'no language'})" for t in tracks)
    return f"track{'s' * (len(tracks) > 1)} {', '.join(names)}"
