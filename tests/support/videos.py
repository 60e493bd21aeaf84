"""Small videos with the quirks of real cameras, written with PyAV."""

from fractions import Fraction

import av
import numpy as np

from support.palette import COLOURS

RATE = 16000


def write_video(
    path,
    pictures,
    times=None,
    *,
    fps=5,
    codec="libx264",
    sound=None,
    options=None,
    tweak=None,
    muxer=None,
    sound_codec="aac",
):
    """`times` gives each picture's seconds, for a variable frame rate. `sound` is mono at RATE."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=muxer) as out:
        defaults = {"crf": "12", "preset": "veryfast"} if codec == "libx264" else {}
        stream = out.add_stream(codec, rate=fps, options=defaults | (options or {}))
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt, stream.thread_count = "yuv420p", 1
        base = stream.codec_context.time_base = Fraction(1, 1000) if times else 1 / Fraction(fps)
        audio = out.add_stream(sound_codec, rate=RATE, layout="mono") if sound is not None else None
        if tweak:
            tweak(out, stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = round(times[number] * 1000) if times else number, base
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
        if audio:
            frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "fltp", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            out.mux(audio.encode(frame) + audio.encode(None))
    return path


def flat(colour, width=64, height=48):
    return np.full((height, width, 3), colour, np.uint8)


def scenes_video(path, scenes, fps=5, **options):
    """One flat colour after another, from (name, seconds) pairs. Any other name is black."""
    pictures = [picture for name, seconds in scenes for picture in [flat(COLOURS.get(name, 0))] * round(seconds * fps)]
    return write_video(path, pictures, fps=fps, **options)


def numbered(count):
    """Pictures that show their own number as 18 black or white blocks."""
    bits = (np.arange(count)[:, None] >> np.arange(18) & 1).astype(np.uint8).reshape(count, 3, 6)
    return (255 * bits).repeat(8, 1).repeat(8, 2)[..., None].repeat(3, 3)


def number_of(picture):
    height, width = picture.shape[:2]
    blocks = picture[height // 6 :: height // 3, width // 12 :: width // 6, 1] > 128
    return int(blocks.ravel() @ (1 << np.arange(18)))


def frames_of(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def write_tracks(path, tracks, *, seconds, rate=RATE, picture="mpeg4"):
    """A black video, or with `picture=None` none, and a stream for each mapping in `tracks`.

    Its keys are `sound`, as (n,) or (channels, n), and any of `codec`, `layout`, `language`, `disposition` and `start`.
    """
    with av.open(str(path), "w") as out:
        video = out.add_stream(picture, rate=25, width=64, height=48, thread_count=1) if picture else None
        streams = []
        for track in tracks:
            layout = track.get("layout") or ("mono", "stereo")[np.ndim(track["sound"]) - 1]
            streams.append(out.add_stream(track.get("codec", "aac"), rate=rate, layout=layout))
            streams[-1].metadata["language"] = track.get("language", "und")
            streams[-1].disposition = track.get("disposition", 0)
        black = av.VideoFrame.from_ndarray(flat(0)).reformat(format="yuv420p")
        packets = []
        for number in range(25 * seconds * bool(video)):
            black.pts, black.time_base = number, Fraction(1, 25)
            packets += video.encode(black)
        packets += video.encode(None) if video else []
        for stream, track in zip(streams, tracks, strict=True):
            sound = np.atleast_2d(track["sound"]).astype(np.float32)
            for first in range(0, sound.shape[1], rate // 25):
                part = sound[:, first : first + rate // 25].T.reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(part), "flt", stream.layout.name)
                frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
                frame.pts = first + round(track.get("start", 0) * rate)
                packets += stream.encode(frame)
            packets += stream.encode(None)
        out.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def tone(hertz, seconds, since=0, rate=RATE):
    time = np.arange(round(seconds * rate)) / rate
    return 0.2 * np.sin(2 * np.pi * hertz * time) * (time >= since)


def tone_level(path, hertz, start=0.2, end=0.8):
    """Its amplitude in the mean of the channels of a file's first stream of sound."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    rate, sound = frames[0].rate, np.concatenate([frame.to_ndarray().mean(0) for frame in frames])
    part = sound[round(start * rate) : round(end * rate)]
    return 2 * abs(np.mean(part * np.exp(2j * np.pi * hertz * np.arange(len(part)) / rate)))
