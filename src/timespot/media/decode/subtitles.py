"""Subtitles that a file holds as text."""

from contextlib import suppress

import av
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from timespot.core.words import Utterance
from timespot.media.decode.probe import Video
from timespot.media.decode.source import open_container, read_packets

_TEXT = frozenset({"mov_text", "srt", "subrip", "ass", "ssa", "webvtt", "text"})
_FLAGS = {"default": Disposition.default, "forced": Disposition.forced, "commentary": Disposition.comment}


def embedded_cues(video: Video) -> list[tuple[str, list[Utterance]]]:
    """Each track's labels, which are its language, title and flags as a file's name would give them; and its cues."""
    with open_container(video.path) as container:
        streams = [s for s in container.streams.subtitles if s.codec_context and s.codec_context.name in _TEXT]
        tracks = {}
        for stream in streams:
            flags = (name for name, flag in _FLAGS.items() if stream.disposition & flag)
            labels = ".".join([stream.language or "", stream.metadata.get("title", ""), *flags])
            tracks[stream.index] = labels, list[Utterance]()
        for packet in read_packets(container, streams):
            if packet is not None and packet.pts is not None and packet.time_base:
                start = float(packet.pts * packet.time_base) - video.segments[0].origin
                end = start + float((packet.duration or 0) * packet.time_base)
                with suppress(av.FFmpegError):  # if much is lost, the sound is transcribed instead
                    text = b"\n".join(part.dialogue for part in packet.decode() if isinstance(part, AssSubtitle))
                    tracks[packet.stream.index][1].append(Utterance(start, end, text.decode(errors="replace")))
        return list(tracks.values())
