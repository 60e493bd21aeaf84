"""Recordings in the codecs of cameras and broadcasts, whose frames show their numbers."""

from support.videos import (
    number_of,
    numbered,
    tone,
    write_video,
)
from timespot.media.decode.sample import pictures

FPS = 25
MPEG = {"codec": "mpeg2video", "sound_codec": "mp2", "options": {"qmax": "4"}}
H264 = {"options": {"g": "25", "preset": "superfast"}}
WEBM = {
    "codec": "libvpx",
    "sound_codec": "libopus",
    "options": {"deadline": "realtime", "cpu-used": "8", "threads": "1", "g": "25"},
}


TS = H264 | {"sound_codec": "mp2"}
FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}


def recording(path, first, seconds, hertz=None, **options):
    """Its frames show the numbers from `first` on."""
    frames = numbered(first + FPS * seconds)[first:].repeat(2, 1).repeat(2, 2)
    return write_video(path, frames, fps=FPS, sound=hertz and tone(hertz, seconds), **options).read_bytes()


def shown(video, numbers):
    return [number_of(each) for each in pictures(video, [(number + 0.5) / FPS for number in numbers], (48, 24))]
