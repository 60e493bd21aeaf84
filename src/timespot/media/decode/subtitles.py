"""Subtitles that a file holds as text."""

import av
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from timespot.core.words import Utterance
from timespot.media.decode.probe import Video
from timespot.media.decode.source import open_container

_TEXT = frozenset({"mov_text", "srt", "subrip", "ass", "ssa", "webvtt", "text"})


def embedded_cues(video: Video) -> list[Utterance]:
    """Of the track in the sound's language, or else the default one. Forced subtitles cover only a few lines."""
    with open_container(video.path) as container:
        spoken = {stream.language for stream in container.streams.audio} - {None, "und"}
        usable = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context and stream.codec_context.name in _TEXT
            if not stream.disposition & Disposition.forced
        ]
        usable.sort(key=lambda stream: (stream.language not in spoken, not stream.disposition & Disposition.default))
        cues = []
        try:
            for packet in container.demux(usable[0]) if usable else ():
                if packet.pts is not None and packet.time_base:
                    parts = (part.dialogue for part in packet.decode() if isinstance(part, AssSubtitle))
                    start = float(packet.pts * packet.time_base) - video.segments[0].origin
                    end = start + float((packet.duration or 0) * packet.time_base)
                    cues.append(Utterance(start, end, b"\n".join(parts).decode(errors="replace")))
        except av.FFmpegError:  # the sound is transcribed instead
            return []
        return cues
