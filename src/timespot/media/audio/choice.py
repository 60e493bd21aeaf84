"""Which of a file's tracks of sound are used: all that can be decoded, in one language."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from timespot.media.audio.decoding import Track, TrackReader, channel_names
from timespot.media.audio.downmix import as_stereo
from timespot.media.decode.source import MP4, Segment, open_container, read_packets
from timespot.media.decode.structure import mp4_codec_tag

SILENCE = 1e-3
"""The peak, of a full scale of 1, below which a track holds only dither or a codec's noise."""

_NO_LANGUAGE = None, "", "und", "unk", "mis", "mul", "zxx"
_COMMENTARY = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions
_SPATIAL = "apac"  # an iPhone records it beside an AAC track of the same sound
_TRIES = 500  # packets of a track that must all fail; about 10 s, so that damage at the start is no verdict
_LOOK_AHEAD = 5000  # packets of any kind to read; a track that starts later is trusted


class Sound(NamedTuple):
    """`stream_count` is of all the streams of sound, used or not."""

    tracks: tuple[Track, ...]
    stream_count: int
    warnings: tuple[str, ...]


class _Candidate(NamedTuple):
    track: Track
    language: str | None
    is_commentary: bool
    is_default: bool


def choose_sound(path: Path, segments: Sequence[Segment]) -> Sound:
    """Of joined recordings, the first that has sound decides."""
    for segment in segments:
        with open_container(path, segment) as container:
            if streams := container.streams.audio:
                candidates = _decodable(container)
                usable = {each.track.number for each in candidates}
                lost = {n: _codec_name(path, stream) for n, stream in enumerate(streams) if n not in usable}
                used = _one_version(path, segments, candidates)
                warnings = _of_undecodable(path, lost, bool(used)) + _of_other_versions(path, candidates, used)
                return Sound(tuple(each.track for each in used), len(streams), tuple(warnings))
    return Sound((), 0, ())


def _decodable(container: InputContainer) -> list[_Candidate]:
    """Having a decoder is not enough: a track's tag may name the wrong one."""
    streams = {number: stream for number, stream in enumerate(container.streams.audio) if stream.codec_context}
    layouts = {stream.index: stream.layout for stream in streams.values()}
    waiting, failures = set(layouts), Counter[int]()
    for count, packet in enumerate(read_packets(container, list(container.streams))):
        if count > _LOOK_AHEAD or all(failures[index] >= _TRIES for index in waiting):
            break
        if packet is not None and (index := packet.stream.index) in waiting:
            failures[index] += 1
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    assert isinstance(frame, av.AudioFrame)
                    layouts[index] = frame.layout
                    waiting.discard(index)
    return [
        _Candidate(
            Track(number, stream.codec_context.name, channel_names(layouts[stream.index])),
            None if stream.language in _NO_LANGUAGE else stream.language,
            bool(stream.disposition & _COMMENTARY),
            bool(stream.disposition & Disposition.default),
        )
        for number, stream in streams.items()
        if stream.index not in waiting or not failures[stream.index]
    ]


def _one_version(path: Path, segments: Sequence[Segment], candidates: list[_Candidate]) -> list[_Candidate]:
    """Dubs and commentaries are alternatives. The default one is used, or the next if that is silent."""
    versions = []
    for leader in sorted(candidates, key=lambda each: (each.is_commentary, not each.is_default)):
        version = [each for each in candidates if _go_together(leader, each, candidates)]
        versions += [version] * (version not in versions)
    if len(versions) < 2:
        return candidates
    return next((version for version in versions if _is_audible(path, segments, version)), versions[0])


def _go_together(leader: _Candidate, other: _Candidate, candidates: list[_Candidate]) -> bool:
    """A track that names no language goes with any."""
    language = leader.language or next(filter(None, (each.language for each in candidates)), None)
    return other.is_commentary == leader.is_commentary and other.language in (None, language)


def _is_audible(path: Path, segments: Sequence[Segment], version: list[_Candidate]) -> bool:
    blocks = (block for each in version for block in TrackReader(path, segments, each.track).excerpts(as_stereo))
    return any(np.abs(block).max() > SILENCE for block in blocks)


def _codec_name(path: Path, stream: av.AudioStream) -> str:
    if stream.container.format.name == MP4 and (tag := mp4_codec_tag(path, stream.index)):
        return tag
    return stream.codec_context.name if stream.codec_context else "unknown"


def _of_undecodable(path: Path, lost: dict[int, str], has_other: bool) -> list[str]:
    if lost and not has_other:
        codecs = ", ".join(dict.fromkeys(lost.values()))
        return [f"{path} has sound in a codec that cannot be decoded ({codecs}), so it is neither heard nor exported."]
    return [
        f"{path} has a sound track that cannot be decoded (track {number + 1}, {codec}); the rest of its sound is used."
        for number, codec in lost.items()
        if codec != _SPATIAL
    ]


def _of_other_versions(path: Path, candidates: list[_Candidate], used: list[_Candidate]) -> list[str]:
    if others := [each for each in candidates if each not in used]:
        return [f"{path} has several versions of its sound. It is heard on {_named(used)}, not {_named(others)}."]
    return []


def _named(candidates: list[_Candidate]) -> str:
    kinds = ("commentary" if each.is_commentary else each.language for each in candidates)
    names = (f"{each.track.number + 1} ({kind or 'no language'})" for each, kind in zip(candidates, kinds, strict=True))
    return f"track{'s' * (len(candidates) > 1)} {', '.join(names)}"
